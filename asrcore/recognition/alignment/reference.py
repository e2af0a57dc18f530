"""Give times to the words of a reference, from a network's posteriors or from its transcript."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.forced_alignment import force_align
from asrcore.decoding.greedy import runs, spell
from asrcore.errors import InputError
from asrcore.language.error_rates import align
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.results import Emissions, Transcript, Word


@dataclass(frozen=True, eq=False)
class AlignedText:
    """A forced alignment of a text with a CTC network's posteriors."""

    path: NDArray[np.intp]  # the output unit at each step
    words: tuple[Word, ...]


def align_text(emissions: Emissions, text: str) -> AlignedText:
    """Return the likeliest path that spells the text, and the times that it gives the words."""
    alphabet = emissions.alphabet
    labels = alphabet.encode(as_spoken(text, alphabet.language))
    alignment = force_align(emissions.log_probs, labels)
    if alignment is None:
        raise InputError("the text has more letters than fit into the recording")
    return AlignedText(alignment.path, words_on_path(alignment.path, emissions))


def words_on_path(
    path: NDArray[np.intp], emissions: Emissions, cuts: Sequence[int] = ()
) -> tuple[Word, ...]:
    """Return the words that a CTC path spells, with their times. A word also ends at each cut."""
    words = []
    for span in spell(runs(path, emissions.log_probs, emissions.labels), cuts):
        # The alphabet joins the labels, since a subword may be only a part of a character.
        labels = (label for label, _ in groupby(path[span.start : span.end].tolist()))
        span = span._replace(label=emissions.alphabet.decode(labels))
        words.append(Word.of(span, emissions.hop).within(emissions.duration))
    return tuple(words)


def time_reference(text: str, transcript: Transcript) -> list[tuple[float, str]]:
    """Return each word of a reference, with the start of the hypothesis word aligned with it.

    That is rough, but enough to share a lecture's text out among its windows.
    """
    hypothesis, starts = [], []
    for word in transcript.words:
        parts = as_spoken(word.word, transcript.language).split()
        hypothesis += parts
        starts += [word.start] * len(parts)

    timed = []
    now = starts[0] if starts else 0.0
    remaining_starts = iter(starts)
    for edit in align(as_spoken(text, transcript.language).split(), hypothesis):
        if edit.hypothesis:
            now = next(remaining_starts)
        if edit.reference:
            timed.append((now, edit.reference))
    return timed
