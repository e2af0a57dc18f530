"""A word lattice: the search's best sentence, and arcs that offer other words for parts of it.

Arcs that leave a word between them can be taken together, so a hundred of them stand for millions
of sentences. Word posteriors come from the forward-backward algorithm (Wessel et al., 2001).
"""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

import numpy as np


class TimedWord(NamedTuple):
    word: str
    start: int  # its first frame
    end: int  # one past its last

    def matches(self, other: "TimedWord") -> bool:
        """Return whether this is the same word at an overlapping time."""
        return self.word == other.word and self.start < other.end and other.start < self.end


class LatticeArc(NamedTuple):
    """Puts `words` in place of `sentence[first:last]`, which adds `gain` to the score."""

    first: int
    last: int
    words: tuple[TimedWord, ...]
    gain: float = 0.0


class LatticePath(NamedTuple):
    gain: float  # over the search's best sentence
    words: tuple[TimedWord, ...]


class WordLattice:
    """Node i lies before word i of the sentence, and one more node lies after its end."""

    def __init__(self, sentence: Sequence[TimedWord], arcs: Sequence[LatticeArc]) -> None:
        unchanged = [LatticeArc(i, i, ()) for i in range(len(sentence) + 1)]
        # Each arc takes in the word after it, so that no path takes two arcs side by side.
        self.arcs = sorted(
            LatticeArc(first, last + 1, (*words, *sentence[last : last + 1]), gain)
            for first, last, words, gain in (*unchanged, *arcs)
        )
        self.nodes = len(sentence) + 2

    def best(self, n: int) -> list[LatticePath]:
        """Return the n best paths that have different texts."""
        paths_to: dict[int, list[LatticePath]] = defaultdict(list, {0: [LatticePath(0.0, ())]})
        node = 0
        for arc in self.arcs:
            if arc.first != node:  # arcs are sorted, so all paths to this node are known
                node = arc.first
                paths_to[node] = _best_texts(paths_to[node], n)
            for gain, words in paths_to[node]:
                paths_to[arc.last].append(LatticePath(gain + arc.gain, words + arc.words))
        return _best_texts(paths_to[self.nodes - 1], n)

    def posteriors(self, words: Sequence[TimedWord], temperature: float) -> list[float]:
        """Return, for each word, the probability of the paths that have it at that time."""
        forward, backward = np.full((2, self.nodes), -np.inf)
        forward[0] = backward[-1] = 0
        for first, last, _, gain in self.arcs:
            forward[last] = np.logaddexp(forward[last], forward[first] + gain / temperature)
        for first, last, _, gain in reversed(self.arcs):
            backward[first] = np.logaddexp(backward[first], backward[last] + gain / temperature)

        occurrences = defaultdict(list)
        for first, last, on_arc, gain in self.arcs:
            posterior = np.exp(forward[first] + gain / temperature + backward[last] - forward[-1])
            for word in on_arc:
                occurrences[word.word].append((word, posterior))
        return [
            min(1.0, sum(p for other, p in occurrences[word.word] if word.matches(other)))
            for word in words
        ]


def _best_texts(paths: list[LatticePath], n: int) -> list[LatticePath]:
    by_text: dict[tuple[str, ...], LatticePath] = {}
    for path in nlargest(3 * n, paths, key=lambda path: path.gain):
        by_text.setdefault(tuple(word.word for word in path.words), path)
    return list(by_text.values())[:n]
