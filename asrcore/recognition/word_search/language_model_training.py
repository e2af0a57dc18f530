"""From text to a language model: choose the vocabulary, estimate the n-gram, pronounce it."""

from collections.abc import Iterable

import numpy as np
import pocketsphinx

from asrcore.decoding.ngram.kneser_ney import estimate
from asrcore.decoding.ngram.model import UNKNOWN
from asrcore.errors import InputError
from asrcore.language.lexicon import is_known, known_words
from asrcore.language.sentences import number_words
from asrcore.recognition.word_search.language_model import LanguageModel, can_spell

MAX_NGRAMS = 4_500_000
MAX_NEW_WORDS = 50_000
EVERYDAY_WEIGHT = 0.3
_UNKNOWN_SHARE = 0.02


def build_language_model(
    lines: Iterable[str],
    order: int = 3,
    max_ngrams: int = MAX_NGRAMS,
    max_new_words: int = MAX_NEW_WORDS,
    everyday: bool = True,
) -> LanguageModel:
    """The vocabulary is the text's dictionary words and their commonest `max_new_words` others.

    With `everyday`, the words of present-day English join them: no old book says "website".
    """
    seen, text = number_words(lines)
    counts = np.bincount(text)
    common_first = [w for i in np.argsort(-counts, kind="stable") if i and can_spell(w := seen[i])]
    if not common_first:
        raise InputError("the text holds no English words")
    too_rare = set([word for word in common_first if not is_known(word)][max_new_words:])
    frequencies = _everyday_frequencies() if everyday else {}
    chosen = dict.fromkeys([*(w for w in common_first if w not in too_rare), *frequencies])
    words = ["", "<unknown>", *chosen]

    background = np.array([frequencies.get(word, 0.0) for word in words]) + 0.01 / len(words)
    background[UNKNOWN] += _UNKNOWN_SHARE * background.sum()
    number = {word: i for i, word in enumerate(words)}
    text = np.array([number.get(word, UNKNOWN) for word in seen], np.int32)[text]
    weight = EVERYDAY_WEIGHT if everyday else 0.0
    background = (background / background.sum()).astype(np.float32)
    return LanguageModel.of(estimate(text, background, order, max_ngrams, weight), words)


def _everyday_frequencies() -> dict[str, float]:
    """The unigrams of the general English model that comes with pocketsphinx."""
    model = pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))
    exp = pocketsphinx.LogMath().exp
    return {w: p for w in known_words() if can_spell(w) and (p := exp(model.prob([w]))) > 0}
