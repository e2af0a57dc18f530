"""Recordings that each have a text file of the same name, beside them or in a parallel folder."""

import re
from collections import Counter
from pathlib import Path

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.listing import Listing
from asrcore.corpora.names import bare, folded, is_notice, is_recording
from asrcore.corpora.text_files import read_text_file
from asrcore.errors import InputError

_SUFFIXES = (".txt", ".lab")  # if a recording has both, the first is read
_PARALLEL_FOLDER = re.compile(
    r"wavs?|flacs?|mp3s?|audios?|clips|recordings|txts?|texts?|transcripts?|transcriptions?"
)


def find_pairs(files: Files, only_beside: bool) -> list[Path]:
    """Return the recordings that have a text file, or only those that have one in their folder."""
    partners = _partners(files).items()
    return [
        audio for audio, texts in partners if not only_beside or texts[0].parent == audio.parent
    ]


def read_pairs(listing: Listing, recordings: list[Path]) -> None:
    files, partners = listing.files, _partners(listing.files)
    for text, count in Counter(partners[audio][0] for audio in recordings).items():
        if count > 1:
            raise InputError(f"{text}: fits {count} recordings; keep one, or list them in a table")
    for audio in recordings:
        text, *spares = partners[audio]
        key = bare(files.name(audio))
        listing.add(Utterance(key, audio, read_text_file(files, text), origin=str(text)))
        for path in (text, *spares):
            listing.account_for(path)
    transcripts = [path for path in _text_files(files) if not is_notice(path)]
    listing.leave_out_unpartnered(transcripts, "no recording")


def _text_files(files: Files) -> list[Path]:
    return [path for suffix in _SUFFIXES for path in files.paths if path.suffix.lower() == suffix]


def _partners(files: Files) -> dict[Path, list[Path]]:
    """Return the text files of each recording that has any."""
    beside: dict[str, list[Path]] = {}
    parallel: dict[tuple[str, ...], list[Path]] = {}
    for text in _text_files(files):
        beside.setdefault(folded(text.with_suffix("")), []).append(text)
        parallel.setdefault(_without_parallel_folders(text), []).append(text)

    partners = {}
    for audio in filter(is_recording, files.paths):
        texts = beside.get(folded(audio.with_suffix("")))
        # Where case counts, A.wav goes with A.txt before a.txt.
        if texts := texts or parallel.get(_without_parallel_folders(audio)):
            partners[audio] = [text for text in texts if text.stem == audio.stem] or texts
    return partners


def _without_parallel_folders(path: Path) -> tuple[str, ...]:
    """Return the same value for `wav/anna/1.wav` and `txt/anna/1.txt`."""
    folders = (
        name for name in map(folded, path.parent.parts) if not _PARALLEL_FOLDER.fullmatch(name)
    )
    return *folders, folded(path.stem)
