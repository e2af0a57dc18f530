"""Read a language code, and notice text that is not English when no code was given."""

import re
from collections.abc import Iterable

from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH
from asrcore.language.dictionary import word_frequencies
from asrcore.language.tags import without_tags
from asrcore.language.writing import fold, split_words, without_accents

_CODE = re.compile(r"([a-z]{2,3})([-_][a-z0-9]+)*")
_SAMPLE_CHARACTERS = 100_000
_LEAST_ENGLISH_SHARE = 0.6  # of the letters, which must lie in words of everyday English
_LEAST_FREQUENCY = 5e-7
# A few unknown words may be names or jargon, unless their letters give them away.
_FEWEST_DIFFERENT_WORDS = 12
_TELLING_ACCENTED_SHARE = 0.1


def language_code(code: str) -> str:
    """Return the language of a code such as "nl" or "pt-BR", without its region or script."""
    match = _CODE.fullmatch(code.strip().lower())
    if not match:
        raise InputError(f"--language {code}: give an ISO 639 code, such as nl, ru or yue")
    return ENGLISH if match[1] == "eng" else match[1]


def require_english(texts: Iterable[str], name: str) -> None:
    """Refuse texts that are plainly not English, since the English rules would mangle them."""
    if not looks_english(texts):
        raise InputError(
            f"{name}: this does not look like English; name its language with --language, "
            "such as --language nl (or --language en, if it is English)"
        )


def looks_english(texts: Iterable[str]) -> bool:
    """Return whether the start of these texts could be English."""
    words: list[str] = []
    room = _SAMPLE_CHARACTERS
    for text in texts:
        words += split_words(fold(without_tags(text[:room]), ENGLISH))
        room -= len(text)
        if room <= 0:
            break
    words = [word for word in words if not any(map(str.isdigit, word))]
    frequencies = word_frequencies()
    others = [
        word
        for word in words
        if frequencies.get(without_accents(word).partition("'")[0], 0) < _LEAST_FREQUENCY
    ]
    if sum(map(len, others)) <= (1 - _LEAST_ENGLISH_SHARE) * sum(map(len, words)):
        return True
    accented = sum(not word.isascii() for word in others)
    few_words = len(set(words)) < _FEWEST_DIFFERENT_WORDS
    return few_words and accented < _TELLING_ACCENTED_SHARE * len(words)
