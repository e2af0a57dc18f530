"""Greedy CTC decoding: take each step's best label, merge repeats, then drop blanks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrcore.language.alphabet import BLANK, SPACE, Alphabet


class Span(NamedTuple):
    """A symbol or word over steps `start` up to, but not including, `end`."""

    label: str
    start: int
    end: int
    confidence: float


def runs(
    path: NDArray[np.integer], log_probs: NDArray[np.float32], labels: Sequence[str]
) -> list[Span]:
    """Return a path of labels with its repeats merged. A run's confidence is its best posterior."""
    if not len(path):
        return []
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    ends = [*starts[1:].tolist(), len(path)]
    best = np.exp(np.maximum.reduceat(log_probs[np.arange(len(path)), path], starts))
    names = [labels[index] for index in path[starts]]
    return list(map(Span, names, starts.tolist(), ends, best.tolist()))


def best_path(log_probs: NDArray[np.float32], labels: Sequence[str]) -> list[Span]:
    """Return the runs of the most likely path, blanks included."""
    return runs(log_probs.argmax(axis=1), log_probs, labels)


def spell(path: Sequence[Span], cuts: Sequence[int] = ()) -> list[Span]:
    """Return the words on a path of letters or subwords. A word also ends at each of `cuts`.

    Its confidence is the product of its labels' confidences.
    """
    gaps = (Span(SPACE, cut, cut, 1.0) for cut in cuts)
    words: list[list[Span]] = [[]]
    for span in sorted([*gaps, *path], key=lambda span: span.start):
        if span.label.startswith(SPACE):
            words.append([])
        if span.label not in (BLANK, SPACE):
            words[-1].append(span)
    return [
        Span(
            "".join(piece.label for piece in word).strip(),
            word[0].start,
            word[-1].end,
            float(np.prod([piece.confidence for piece in word])),
        )
        for word in words
        if word
    ]


def greedy_text(log_probs: NDArray[np.float32], alphabet: Alphabet) -> str:
    path = log_probs.argmax(axis=1)
    return alphabet.decode(path[np.diff(path, prepend=-1) != 0].tolist())
