"""Phones with their times, read from a TextGrid or from a TIMIT .PHN file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray
from praatio import textgrid
from praatio.utilities.errors import PraatioException

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.timit import fold_timit
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_PHONES, SILENCE
from asrcore.language.normaliser import as_spoken

NO_LABELS = "no phone labels; run `asrcore align CORPUS --out DIR`, then set task.alignments=DIR"
UNLABELLED = -100  # a frame that neither training nor scoring counts
_ROUNDING = 0.02  # seconds by which another aligner may round the end of a recording
_UNKNOWN_SPEECH = "SPN"  # the Montreal Forced Aligner's label for a word that it cannot say
_NUMBERS = {phone: i for i, phone in enumerate(FRAME_PHONES)} | {_UNKNOWN_SPEECH: UNLABELLED}


class Interval(NamedTuple):
    start: float
    end: float
    label: str


def textgrid_path(folder: Path, utterance_id: str) -> Path:
    """Return the path of an utterance's TextGrid. Slashes in its id cannot leave the folder."""
    return folder / f"{quote(utterance_id, safe=' ')}.TextGrid"


def find_labels(utterance: Utterance, folder: str | Path | None = None) -> Path | None:
    """Return the utterance's label file: in the folder, or else beside its audio."""
    places = [textgrid_path(Path(folder), utterance.id)] if folder else []
    if not utterance.is_segment:
        places += [utterance.audio.with_suffix(end) for end in (".TextGrid", ".PHN", ".phn")]
    return next((place for place in places if place.is_file()), None)


def read_phones(path: Path) -> list[Interval]:
    """Return the intervals in seconds, labelled with our phones and silence."""
    rows = _timit_rows(path) if path.suffix.lower() == ".phn" else _tier(path, "phones")
    phones = [Interval(start, end, _plain(label)) for start, end, label in rows]
    for phone in phones:
        if phone.label not in _NUMBERS:
            raise InputError(f"{path}: {phone.label!r} at {phone.start:.2f} s is not ARPAbet")
    return phones


def check_textgrid(path: Path, utterance: Utterance) -> None:
    """Raise `InputError` if a TextGrid has other words than the utterance, or another length."""
    words = as_spoken(" ".join(label for *_, label in _tier(path, "words")))
    end = max((end for _, end, _ in _tier(path, "phones", with_gaps=True)), default=0)
    if words != as_spoken(utterance.text) or abs(end - utterance.read().duration) > _ROUNDING:
        raise InputError(f"{path} is of other words or sound; remove it, or choose another --out")


def frame_labels(phones: Sequence[Interval], hop: float, frames: int) -> NDArray[np.int8]:
    """Return the number in `FRAME_PHONES` of each frame's middle phone. Gaps are silence."""
    labels = np.zeros(frames, np.int8)
    middles = (np.arange(frames) + 0.5) * hop + 1e-6  # a boundary right there has been passed
    edges = np.searchsorted(middles, [(phone.start, phone.end) for phone in phones])
    for (first, stop), phone in zip(edges.tolist(), phones, strict=True):
        labels[first:stop] = _NUMBERS[phone.label]
    return labels


def _timit_rows(path: Path) -> list[tuple[float, float, str]]:
    if rows := fold_timit(Files(path.parent).text(path), path):
        return rows
    raise InputError(f"{path}: found no phones with times (it is empty)")


def _tier(path: Path, name: str, with_gaps: bool = False) -> list[tuple[float, float, str]]:
    try:
        grid = textgrid.openTextgrid(str(path), with_gaps, reportingMode="silence")
        return list(grid.getTier(name).entries)
    except (PraatioException, ValueError, LookupError) as error:
        raise InputError(f"{path}: found no {name} with times ({error!r:.80})") from error


def _plain(label: str) -> str:
    label = label.upper().rstrip("012")
    return SILENCE if label == "SP" else label
