"""From text to a language model: choose the vocabulary, estimate the n-gram, pronounce it."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.ngram.kneser_ney import estimate
from asrcore.decoding.ngram.model import UNKNOWN
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH
from asrcore.language.dictionary import is_known, word_frequencies
from asrcore.language.sentences import number_words
from asrcore.recognition.word_search.language_model import LanguageModel, can_spell

MAX_NGRAMS = 4_500_000
MAX_NEW_WORDS = 50_000
MAX_WORDS = 250_000  # in a language other than English, which has no dictionary here
EVERYDAY_WEIGHT = 0.3  # of everyday English among the unigrams
_UNKNOWN_SHARE = 0.02  # of everyday English, kept for words outside the vocabulary
# With no list of everyday words to fall back on, all that smoothing sets aside is for unseen words.
_UNKNOWN_SHARE_WITHOUT_LIST = 10.0


def build_language_model(
    lines: Iterable[str],
    order: int = 3,
    max_ngrams: int = MAX_NGRAMS,
    max_new_words: int = MAX_NEW_WORDS,
    everyday: bool = True,
    language: str = ENGLISH,
) -> LanguageModel:
    """Estimate a Kneser-Ney model of the text.

    Its vocabulary is the text's dictionary words, and the commonest `max_new_words` of its others.
    With `everyday`, the words of present-day English join them: no old book says "website".
    Another `language` has only the text's words, and `everyday` leaves more room for unknown ones.
    """
    is_english = language == ENGLISH
    text_words, text = number_words(lines, language)
    frequencies = word_frequencies() if everyday and is_english else {}
    own_vocabulary = _choose_vocabulary(text_words, np.bincount(text), max_new_words, language)
    words = ["", "<unknown>", *dict.fromkeys([*own_vocabulary, *sorted(frequencies)])]

    number = {word: i for i, word in enumerate(words)}
    renumbered = np.array([number.get(word, UNKNOWN) for word in text_words], np.int32)
    is_open_ended = everyday and not is_english
    unknown_share = _UNKNOWN_SHARE_WITHOUT_LIST if is_open_ended else _UNKNOWN_SHARE
    background = _background(words, frequencies, unknown_share)
    weight = EVERYDAY_WEIGHT if frequencies else 0.0
    ngram = estimate(renumbered[text], background, order, max_ngrams, weight)
    return LanguageModel.of(ngram, words, language)


def _choose_vocabulary(
    words: list[str], counts: NDArray[np.intp], max_new_words: int, language: str
) -> list[str]:
    """Return the text's words that the model keeps, the commonest first."""
    by_count = (words[i] for i in np.argsort(-counts, kind="stable"))
    spellable = [word for word in by_count if word and can_spell(word, language)]
    if not spellable:
        raise InputError(f"the text holds no {'English ' * (language == ENGLISH)}words")
    if language != ENGLISH:
        return spellable[:MAX_WORDS]
    new_words = [word for word in spellable if not is_known(word)]
    too_rare = set(new_words[max_new_words:])
    return [word for word in spellable if word not in too_rare]


def _background(
    words: list[str], frequencies: dict[str, float], unknown_share: float
) -> NDArray[np.float32]:
    """Return the distribution over the words that the text's unigrams are smoothed towards."""
    background = np.array([frequencies.get(word, 0.0) for word in words])
    background += 0.01 / len(words)  # so that no word is impossible
    background[UNKNOWN] += unknown_share * background.sum()
    return (background / background.sum()).astype(np.float32)
