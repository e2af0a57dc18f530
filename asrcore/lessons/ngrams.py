"""An n-gram's answers taken apart: where each probability comes from, and what they add up to."""

from collections.abc import Sequence
from functools import lru_cache
from math import exp
from typing import NamedTuple

import numpy as np

from asrcore.decoding.ngram.model import BOUNDARY, UNKNOWN
from asrcore.decoding.ngram.scorer import LONGEST_WORD, SPELLING_COST
from asrcore.errors import InputError
from asrcore.recognition.word_search.language_model import LanguageModel
from asrcore.recognition.word_search.language_model_training import build_language_model

START, END = "⟨start⟩", "⟨end⟩"
MAX_PASTED = 200_000  # characters, which are counted in about a second


class Lookup(NamedTuple):
    """One try at finding a word after a context."""

    context: tuple[str, ...]
    is_stored: bool
    factor: float  # the stored probability, or else the context's back-off weight


class Estimate(NamedTuple):
    """A word's probability, as the lookups that lead to it, from the longest context down."""

    word: str
    is_known: bool
    lookups: tuple[Lookup, ...]

    @property
    def spelling(self) -> float:
        """The chance of these very letters. All unknown words share one entry in the model."""
        return 1.0 if self.is_known else exp(-SPELLING_COST * min(len(self.word), LONGEST_WORD))

    @property
    def probability(self) -> float:
        return float(np.prod([lookup.factor for lookup in self.lookups])) * self.spelling

    @property
    def bits(self) -> float:
        return float(-np.log2(self.probability))

    @property
    def order(self) -> int:
        """The length of the n-gram in which the word was found."""
        return len(self.lookups[-1].context) + 1


def context_of(words: Sequence[str], place: int, length: int) -> tuple[str, ...]:
    """Return the `length` words before a place in a sentence, or fewer near its start."""
    before = (START, *words[:place])
    return before[max(len(before) - length, 0) :]


def estimate(model: LanguageModel, context: tuple[str, ...], word: str) -> Estimate:
    """Look the word up after ever shorter contexts, until the model has stored it."""
    ngram, number = model.ngram, _number(model, word)
    lookups = []
    for dropped in range(len(context) + 1):
        numbers = [_number(model, before) for before in context[dropped:]]
        if (row := ngram.find([*numbers, number])) is not None:
            lookups.append(Lookup(context[dropped:], True, exp(ngram.log_probs[row])))
            break
        history = ngram.find(numbers)  # a context that was never seen keeps nothing for itself
        weight = 1.0 if history is None else exp(ngram.backoffs[history])
        lookups.append(Lookup(context[dropped:], False, weight))
    return Estimate(word, number != UNKNOWN, tuple(lookups))


def estimates(model: LanguageModel, words: Sequence[str], length: int) -> list[Estimate]:
    """Return the estimate of each word, and of the sentence's end, from `length` words each."""
    return [
        estimate(model, context_of(words, place, length), word)
        for place, word in enumerate([*words, END])
    ]


def likeliest(model: LanguageModel, context: tuple[str, ...], count: int) -> list[Estimate]:
    """Return the words that the model expects most after a context."""
    ngram, numbers = model.ngram, [_number(model, word) for word in context]
    rows = (ngram.find(numbers[dropped:]) for dropped in range(len(numbers) + 1))
    history = next(row for row in rows if row is not None)
    every_word = np.arange(ngram.vocabulary)
    log_probs, _ = ngram.step(np.full_like(every_word, history), every_word)
    best = [number for number in np.argsort(-log_probs)[: count + 1] if number != UNKNOWN]
    return [estimate(model, context, model.words[number] or END) for number in best[:count]]


def perplexity(found: Sequence[Estimate]) -> float:
    return float(2 ** np.mean([each.bits for each in found]))


@lru_cache(maxsize=2)  # each holds a tree of all its words, of some 30 MB
def from_pasted(text: str, order: int) -> LanguageModel:
    """Return the model that `asrcore lm` would build from this text. Nothing goes to disk."""
    if not text.strip():
        raise InputError("paste some text to build a language model from")
    return build_language_model(text.splitlines(), order)


def _number(model: LanguageModel, word: str) -> int:
    return BOUNDARY if word in (START, END) else model.numbers.get(word, UNKNOWN)
