"""A first guess at a sentence and detours from it: together, a small word lattice.

Each detour replaces a few words and changes the score by its gain. Any detours that leave a word
between them can be taken together, so a hundred of them stand for millions of sentences.
"""

from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

import numpy as np


class Timed(NamedTuple):
    word: str
    start: int  # first frame
    end: int  # one past the last


class Detour(NamedTuple):
    """Say `words` in place of `guess[first:last]`."""

    first: int
    last: int
    words: tuple[Timed, ...]
    gain: float = 0.0


def differing(a: Sequence[object], b: Sequence[object]) -> tuple[int, int]:
    """How many items two sequences share at their start, and how many more at their end."""
    shortest = min(len(a), len(b))
    head = next((i for i in range(shortest) if a[i] != b[i]), shortest)
    tail = next((i for i in range(shortest - head) if a[~i] != b[~i]), shortest - head)
    return head, tail


class Lattice:
    """Node i lies before word i of the guess. An arc ends with a word of the guess, or the end."""

    def __init__(self, guess: Sequence[Timed], detours: Sequence[Detour]) -> None:
        plain = [Detour(i, i, ()) for i in range(len(guess) + 1)]
        self.arcs = sorted(
            Detour(first, last + 1, (*words, *guess[last : last + 1]), gain)
            for first, last, words, gain in (*plain, *detours)
        )
        self.nodes = len(guess) + 2

    def best(self, n: int) -> list[tuple[float, tuple[Timed, ...]]]:
        """The n best different sentences, each with its gain over the guess."""
        reaching: list[list[tuple[float, tuple[Timed, ...]]]] = [[] for _ in range(self.nodes)]
        reaching[0], node = [(0.0, ())], 0
        for arc in self.arcs:
            if arc.first != node:
                node = arc.first
                reaching[node] = _best_different(reaching[node], n)
            reaching[arc.last] += [(g + arc.gain, ws + arc.words) for g, ws in reaching[node]]
        return _best_different(reaching[-1], n)

    def posteriors(self, words: Sequence[Timed], temperature: float) -> list[float]:
        """For each word, the share of all sentences' probability that has it at that time."""
        forward, backward = np.full((2, self.nodes), -np.inf)
        forward[0] = backward[-1] = 0
        for first, last, _, gain in self.arcs:
            forward[last] = np.logaddexp(forward[last], forward[first] + gain / temperature)
        for first, last, _, gain in reversed(self.arcs):
            backward[first] = np.logaddexp(backward[first], backward[last] + gain / temperature)

        shares: dict[str, list[tuple[Timed, float]]] = {timed.word: [] for timed in words}
        for first, last, said, gain in self.arcs:
            share = np.exp(forward[first] + gain / temperature + backward[last] - forward[-1])
            for timed in said:
                if timed.word in shares:
                    shares[timed.word].append((timed, share))
        return [
            min(1.0, sum(p for t, p in shares[word] if t.start < end and start < t.end))
            for word, start, end in words
        ]


def _best_different(
    paths: list[tuple[float, tuple[Timed, ...]]], n: int
) -> list[tuple[float, tuple[Timed, ...]]]:
    found: dict[tuple[str, ...], tuple[float, tuple[Timed, ...]]] = {}
    for path in nlargest(3 * n, paths, key=lambda path: path[0]):
        found.setdefault(tuple(timed.word for timed in path[1]), path)
    return list(found.values())[:n]
