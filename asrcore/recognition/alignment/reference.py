"""Set what a person says was said against what a network heard."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.forced_alignment import force_align
from asrcore.decoding.greedy import runs, spell
from asrcore.errors import InputError
from asrcore.language.error_rates import align
from asrcore.language.normaliser import as_spoken, normalise
from asrcore.recognition.results import Emissions, Transcript, Word


@dataclass(frozen=True, eq=False)
class AlignedText:
    path: NDArray[np.intp]  # the output unit at each step
    words: tuple[Word, ...]


def align_text(emissions: Emissions, text: str) -> AlignedText:
    """When each word was said, if these are the words: the best path that spells them."""
    alignment = force_align(emissions.log_probs, emissions.alphabet.encode(as_spoken(text)))
    if alignment is None:
        raise InputError("the text has more letters than fit into the recording")
    spans = spell(runs(alignment.path, emissions.log_probs, emissions.labels))
    words = tuple(Word.of(span, emissions.hop).within(emissions.duration) for span in spans)
    return AlignedText(alignment.path, words)


def time_reference(text: str, transcript: Transcript) -> list[tuple[float, str]]:
    """Each typed word, with the start of the heard word that it is set against.

    Rough, but enough to share a lecture's text out among its windows.
    """
    heard = [(w.start, part) for w in transcript.words for part in normalise(w.word).split()]
    starts = (start for start, _ in heard)
    timed, now = [], heard[0][0] if heard else 0.0
    for edit in align(normalise(text).split(), [word for _, word in heard]):
        if edit.hypothesis:
            now = next(starts)
        if edit.reference:
            timed.append((now, edit.reference))
    return timed
