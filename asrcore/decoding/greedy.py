"""The CTC rule: take each step's best label, merge repeats, then drop blanks."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrcore.language.alphabet import BLANK, SPACE


class Span(NamedTuple):
    """A symbol or word over steps `start` up to, but not including, `end`."""

    label: str
    start: int
    end: int
    confidence: float


def runs(
    path: NDArray[np.integer], log_probs: NDArray[np.float32], labels: Sequence[str]
) -> list[Span]:
    """A path of label indices with its repeats merged. Confidence is the run's best posterior."""
    if not len(path):
        return []
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    ends = [*starts[1:].tolist(), len(path)]
    best = np.exp(np.maximum.reduceat(log_probs[np.arange(len(path)), path], starts))
    names = [labels[index] for index in path[starts]]
    return list(map(Span, names, starts.tolist(), ends, best.tolist()))


def best_path(log_probs: NDArray[np.float32], labels: Sequence[str]) -> list[Span]:
    """The runs of the most likely path, blanks included."""
    return runs(log_probs.argmax(axis=1), log_probs, labels)


def spell(path: Sequence[Span], cuts: Sequence[int] = ()) -> list[Span]:
    """The words on a path of letters. A word is as sure as the product of its letters.

    A word also ends at each of `cuts`, since a network writes no space at the edge of a piece.
    """
    path = sorted([*(Span(SPACE, cut, cut, 1.0) for cut in cuts), *path], key=lambda s: s.start)
    letters = (span for span in path if span.label != BLANK)
    words = (list(word) for gap, word in groupby(letters, lambda s: s.label == SPACE) if not gap)
    return [
        Span(
            "".join(letter.label for letter in word),
            word[0].start,
            word[-1].end,
            float(np.prod([letter.confidence for letter in word])),
        )
        for word in words
    ]


def greedy_text(log_probs: NDArray[np.float32], labels: Sequence[str]) -> str:
    path = log_probs.argmax(axis=1)
    merged = path[np.diff(path, prepend=-1) != 0]
    return " ".join("".join(labels[i] for i in merged.tolist()).replace(BLANK, "").split())
