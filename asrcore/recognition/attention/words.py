"""From the joint search's tokens to words, each with its steps and the evidence for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asrcore.decoding.attention.ctc_prefix import ANY, ANY_OR_NONE, PrefixScorer, trace_back
from asrcore.decoding.beam import Floats
from asrcore.decoding.greedy import Span
from asrcore.recognition.attention.spelling import letters_of

CONFIDENCE_FEATURES = (
    "constant",
    "log odds by the attention decoder",
    "the lower log odds of its neighbours",
    "log of one more than the nats that its letters cost under CTC",
    "whether CTC's greedy text has the word too",
    "whether it is a number",
    "log of its length",
)


@dataclass(frozen=True)
class WrittenWord:
    text: str  # with its capitals and punctuation
    log_prob: float  # by the attention decoder, without the punctuation


@dataclass(frozen=True)
class PlacedWord:
    word: str
    start: int  # first step
    end: int  # one past the last
    log_prob: float
    ctc_cost: float  # nats


def join_tokens(texts: Sequence[str], log_probs: Sequence[float]) -> list[WrittenWord]:
    """Return the words that these tokens make. Punctuation stays with the word before it.

    Whisper marks a new speaker with a dash after a space. That is dropped, unless it is a minus.
    """
    words: list[WrittenWord] = []
    sign = ""  # punctuation after a space, which belongs to no word yet
    for text, log_prob in zip(texts, log_probs, strict=True):
        spoken = bool(letters_of(text).strip(" '"))
        if not spoken and (text.startswith(" ") or not words):
            sign = text.strip()
        elif spoken and (text.startswith(" ") or sign or not words):
            words.append(WrittenWord(sign * text[0].isdigit() + text.strip(), log_prob))
            sign = ""
        else:
            words[-1] = WrittenWord(words[-1].text + text, words[-1].log_prob + spoken * log_prob)
    return words


def place_words(words: Sequence[WrittenWord], scorer: PrefixScorer) -> list[PlacedWord]:
    """Align the words with the posteriors."""
    spellings = [letters_of(word.text).strip() for word in words]
    steps, costs = trace_back(scorer.extend(scorer.empty, " ".join(spellings)))
    placed, first = [], 0
    for word, spelling in zip(words, spellings, strict=True):
        own = slice(first, first + len(spelling))
        times = int(steps[own][0]), int(steps[own][-1]) + 1
        placed.append(PlacedWord(word.text, *times, word.log_prob, float(costs[own].sum())))
        first = own.stop + 1
    return placed


def confidence_features(words: Sequence[PlacedWord], greedy: Sequence[Span]) -> Floats:
    """Return (words, CONFIDENCE_FEATURES)."""
    chances = np.exp([word.log_prob for word in words]).clip(1e-3, 1 - 1e-3)
    odds = np.log(chances / (1 - chances))
    padded = np.pad(odds, 1, constant_values=odds.max(initial=0))
    spellings = [letters_of(word.word).strip() for word in words]
    agreed = [
        any(s.label == spelling and word.start <= s.end and s.start <= word.end for s in greedy)
        for word, spelling in zip(words, spellings, strict=True)
    ]
    return np.column_stack(
        [
            np.ones(len(words)),
            odds,
            np.minimum(padded[:-2], padded[2:]),
            np.log1p([word.ctc_cost for word in words]),
            agreed,
            [ANY in spelling for spelling in spellings],
            np.log([len(spelling.replace(ANY_OR_NONE, "")) for spelling in spellings]),
        ]
    )
