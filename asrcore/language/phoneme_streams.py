"""Text as the PPRNN meets it: one stream of phonemes, with the word breaks kept aside."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from asrcore.language.alphabet import FRAME_PHONES
from asrcore.language.lexicon import pronunciations
from asrcore.language.normaliser import as_spoken

_LABELS = {phone: label for label, phone in enumerate(FRAME_PHONES)}
_WORDS_AT_ONCE = 1_000_000  # bounds the memory that a library of books needs


@dataclass(frozen=True, eq=False)
class Stream:
    labels: NDArray[np.uint8]  # positions in FRAME_PHONES, never silence
    starts_word: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Text:
    vocabulary: list[str]
    words: NDArray[np.int32]  # positions in the vocabulary

    @classmethod
    def of(cls, lines: Iterable[str]) -> "Text":
        numbers: dict[str, int] = defaultdict(count().__next__)

        @cache  # books repeat their tokens, and normalising is the slow part
        def number(token: str) -> list[int]:
            return [numbers[word] for word in as_spoken(token).split()]

        tokens = chain.from_iterable(map(str.split, lines))
        words = np.fromiter(chain.from_iterable(map(number, tokens)), np.int32)
        return cls(list(numbers), words)

    @classmethod
    def drawn_from(cls, vocabulary: Sequence[str], length: int, rng: np.random.Generator) -> "Text":
        """Words picked at random, each as likely as another."""
        return cls(list(vocabulary), rng.integers(len(vocabulary), size=length, dtype=np.int32))

    def commonest(self, size: int) -> list[str]:
        order = np.argsort(-np.bincount(self.words), kind="stable")
        return [self.vocabulary[i] for i in order[:size]]

    def stream(self, rng: np.random.Generator) -> Stream:
        """Say each word in one of its ways, the usual way at least half of the time."""
        ways = [pronunciations(word) for word in self.vocabulary]
        counts = np.array([len(found) for found in ways], int)
        first = counts.cumsum() - counts
        spoken = [bytes(map(_LABELS.__getitem__, way)) for found in ways for way in found]
        marked = [b"\1".ljust(len(way), b"\0") if way else b"" for way in spoken]
        labels, starts = bytearray(), bytearray()
        for at in range(0, len(self.words), _WORDS_AT_ONCE):
            words = self.words[at : at + _WORDS_AT_ONCE]
            variant = rng.integers(counts[words]) * rng.integers(2, size=len(words))
            chosen = (first[words] + variant).tolist()
            labels += b"".join(map(spoken.__getitem__, chosen))
            starts += b"".join(map(marked.__getitem__, chosen))
        return Stream(np.frombuffer(labels, np.uint8), np.frombuffer(starts, np.bool_))
