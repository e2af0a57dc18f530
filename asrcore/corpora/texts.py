"""Text to learn a language from: a file, a folder of files, or a corpus's transcripts."""

import bz2
import gzip
import lzma
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError

_OPENERS: dict[str, Any] = {".txt": open, ".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UTTERANCE_ID = re.compile(r"^\d+-\d+-\d+ ")  # as in LibriSpeech's transcripts


def read_lines(path: Path) -> Iterator[str]:
    """Lines as they are written, not yet normalised, but without utterance ids."""
    if path.is_file() and path.suffix.lower() in _OPENERS:
        return _file_lines(path)
    try:
        return (utterance.text for utterance in read_corpus(path).utterances)
    except InputError:
        files = [file for file in sorted(path.rglob("*")) if file.suffix.lower() == ".txt"]
        if not files or any(file.name.endswith(".trans.txt") for file in files):
            raise
        return (line for file in files for line in _file_lines(file))


def _file_lines(file: Path) -> Iterator[str]:
    try:
        with _OPENERS[file.suffix.lower()](file, "rt", encoding="utf-8-sig") as lines:
            yield from (_UTTERANCE_ID.sub("", line) for line in lines)
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: not UTF-8 text; save it again as UTF-8") from error
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise InputError(f"{file}: {error}") from error
