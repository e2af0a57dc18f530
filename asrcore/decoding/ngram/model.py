"""A back-off word n-gram, held in a few flat arrays.

Row 0 is the empty history, and every other row is one n-gram: the row of its first n - 1 words,
followed by a word. The key `row * vocabulary + word` names it, and keys are sorted, so looking
up many n-grams is one binary search. With h' the history h less its oldest word,

    P(w | h) = the stored value          if h w is stored,
               backoff(h) * P(w | h')    otherwise.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats, Ints

BOUNDARY = 0  # word 0 stands before a sentence and after it
UNKNOWN = 1  # word 1 stands for every word outside the vocabulary


class NGram:
    def __init__(self, children: Ints, words: Ints, log_probs: Floats, backoffs: Floats) -> None:
        """Take the `children[0]` words that follow row 0 from `words`, then row 1's, and so on."""
        self.log_probs, self.backoffs, self.vocabulary = log_probs, backoffs, int(children[0])
        vocabulary, histories = self.vocabulary, children.nonzero()[0]
        self.keys = keys = np.append([-1], histories * vocabulary).repeat(
            np.append([1], children[histories])
        )
        keys[1:] += words
        edges = [1]  # the first row of each order
        while edges[-1] < len(keys):
            edges.append(int(np.searchsorted(keys, edges[-1] * vocabulary)))
        self.sizes = np.diff(edges).tolist()

        self._is_history: NDArray[np.bool_] = np.zeros(len(keys), bool)
        self._is_history[histories] = True
        self._shorter = np.zeros(edges[-2], np.int64)  # from h to h'
        for first, end in pairwise(edges[1:-1]):
            rows = first + self._is_history[first:end].nonzero()[0]
            before, words = np.divmod(keys[rows], vocabulary)
            self._shorter[rows] = np.searchsorted(keys, self._shorter[before] * vocabulary + words)
        self.start = int(self.step(np.array([0]), np.array([BOUNDARY]))[1][0])

    @property
    def order(self) -> int:
        return len(self.sizes)

    @property
    def unigrams(self) -> Floats:
        return self.log_probs[1 : self.vocabulary + 1]

    def find(self, words: Sequence[int]) -> int | None:
        """Return the row of an n-gram, or None if it is not stored."""
        row = 0
        for word in words:
            key = row * self.vocabulary + word
            row = int(self.keys[:-1].searchsorted(key))
            if self.keys[row] != key:
                return None
        return row

    def step(self, histories: Ints, words: Ints) -> tuple[Floats, Ints]:
        """Return log P(word | history) in nats, and the history that follows.

        That history is only as long as the model can use, which lets the search merge more tokens.
        """
        chain = [histories]
        for _ in range(self.order - 2):
            chain.append(self._shorter[chain[-1]])
        rows = words + 1
        log_probs, after = self.log_probs[rows], rows * self._is_history[rows]
        for history in reversed(chain):
            keys = history * self.vocabulary + words
            rows = self.keys[:-1].searchsorted(keys)
            stored = self.keys[rows] == keys
            log_probs = np.where(stored, self.log_probs[rows], self.backoffs[history] + log_probs)
            after = np.where(stored & self._is_history[rows], rows, after)
        return log_probs, after

    def sentence(self, words: Ints) -> Floats:
        """Return the log probability of each word in turn, and then of the end."""
        following = np.append(words, [BOUNDARY])
        histories = np.full(len(following), self.start)
        for _ in range(self.order - 1):  # each round lets every history see one word further back
            histories[1:] = self.step(histories, following)[1][:-1]
        return self.step(histories, following)[0]
