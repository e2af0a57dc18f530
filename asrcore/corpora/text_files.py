"""Read a file that holds the transcript of one recording."""

import re
from pathlib import Path

from asrcore.corpora.files import Files
from asrcore.errors import InputError

# Other things that are saved as .txt or .lab. Their times and markup would count as words.
_NOT_PLAIN = {
    "subtitles": re.compile(r"\d:\d\d[.,]\d+ --> "),
    "labels with times": re.compile(  # Audacity's seconds, or HTK's and TIMIT's counts
        r"\A(?:\d+[.,]\d+\t\d+[.,]\d+\t|\d+\.\d{3,} +\d+\.\d{3,} |0\s+\d{4,}\s+[^\d\s])"
    ),
    "rich text": re.compile(r"\A\{\\rtf"),
}


def read_text_file(files: Files, path: Path) -> str:
    """Return the file's text, or raise `InputError` if it holds more than the words."""
    text = files.text(path).strip()
    for kind, pattern in _NOT_PLAIN.items():
        if pattern.search(text):
            raise InputError(
                f"{path}: holds {kind}; save only the words, as plain text, or list them in a "
                "table of file, start, end and text"
            )
    return text
