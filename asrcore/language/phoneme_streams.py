"""Text as the PPRNN reads it: one stream of phonemes, with the word breaks kept aside."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from asrcore.language.alphabet import FRAME_PHONES
from asrcore.language.lexicon import pronunciations
from asrcore.language.normaliser import as_spoken, spoken_tokens

_LABELS = {phone: label for label, phone in enumerate(FRAME_PHONES)}
_WORDS_AT_ONCE = 1_000_000  # bounds the memory that a library of books needs


@dataclass(frozen=True, eq=False)
class Stream:
    """The phonemes of a text, one after another."""

    labels: NDArray[np.uint8]  # positions in FRAME_PHONES, never silence
    starts_word: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Text:
    """A text as numbered words."""

    vocabulary: list[str]
    words: NDArray[np.int32]  # positions in the vocabulary

    @classmethod
    def of(cls, lines: Iterable[str]) -> "Text":
        """Return the spoken words of these lines."""
        numbers: dict[str, int] = defaultdict(count().__next__)

        @cache  # books repeat their tokens, and normalising is the slow part
        def number(token: str) -> list[int]:
            return [numbers[word] for word in as_spoken(token).split()]

        tokens = chain.from_iterable(map(spoken_tokens, lines))
        words = np.fromiter(chain.from_iterable(map(number, tokens)), np.int32)
        return cls(list(numbers), words)

    @classmethod
    def drawn_from(cls, vocabulary: Sequence[str], length: int, rng: np.random.Generator) -> "Text":
        """Return a text of words picked at random, each as likely as another."""
        return cls(list(vocabulary), rng.integers(len(vocabulary), size=length, dtype=np.int32))

    def commonest(self, size: int) -> list[str]:
        """Return the `size` commonest words, the commonest first."""
        order = np.argsort(-np.bincount(self.words), kind="stable")
        return [self.vocabulary[i] for i in order[:size]]

    def stream(self, rng: np.random.Generator) -> Stream:
        """Pronounce each word in one of its ways, the usual way at least half of the time."""
        by_word = [pronunciations(word) for word in self.vocabulary]
        counts = np.array([len(variants) for variants in by_word], int)
        first_variant = counts.cumsum() - counts

        # Each pronunciation is kept as bytes, since millions of those can be joined quickly.
        variant_labels, variant_starts = [], []
        for phones in chain.from_iterable(by_word):
            variant_labels.append(bytes(_LABELS[phone] for phone in phones))
            variant_starts.append(bytes(position == 0 for position in range(len(phones))))

        labels, starts = bytearray(), bytearray()
        for offset in range(0, len(self.words), _WORDS_AT_ONCE):
            words = self.words[offset : offset + _WORDS_AT_ONCE]
            any_variant = rng.integers(counts[words])
            may_vary = rng.integers(2, size=len(words))
            chosen = (first_variant[words] + any_variant * may_vary).tolist()
            labels += b"".join([variant_labels[i] for i in chosen])
            starts += b"".join([variant_starts[i] for i in chosen])
        return Stream(np.frombuffer(labels, np.uint8), np.frombuffer(starts, np.bool_))
