"""Text to learn a language from: a file, a folder of files, or a corpus's transcripts."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from asrcore.corpora.columns import Columns
from asrcore.corpora.files import Files
from asrcore.corpora.layouts import LAYOUTS, TABLE_SUFFIXES, read_corpus
from asrcore.corpora.names import is_recording
from asrcore.errors import InputError

_OPENERS: dict[str, Callable[..., TextIO]] = {
    ".txt": open,
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_UTTERANCE_ID = re.compile(r"^\d+-\d+-\d+ ")  # as in LibriSpeech's transcripts


def read_lines(path: Path, columns: Columns | None = None) -> Iterator[str]:
    """Return the lines as they are written, not yet normalised, but without utterance ids."""
    if path.is_file() and path.suffix.lower() in _OPENERS:
        return _file_lines(path)
    files = Files(path)
    texts = [file for file in files.paths if file.suffix.lower() == ".txt"]
    is_speech = any(map(is_recording, files.paths)) or any(it.find(files) for it in LAYOUTS)
    has_table = any(file.suffix.lower() in (*TABLE_SUFFIXES, ".json") for file in files.paths)
    if is_speech or has_table or not texts:
        try:
            return (utterance.text for utterance in read_corpus(path, "train", columns).utterances)
        except InputError:
            if is_speech or not texts:  # or else the table is only a list of the books
                raise
    return (line for file in texts for line in _file_lines(file))


def _file_lines(file: Path) -> Iterator[str]:
    try:
        with _OPENERS[file.suffix.lower()](file, "rt", encoding="utf-8-sig") as lines:
            yield from (_UTTERANCE_ID.sub("", line) for line in lines)
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: not UTF-8 text; save it again as UTF-8") from error
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise InputError(f"{file}: {error}") from error
