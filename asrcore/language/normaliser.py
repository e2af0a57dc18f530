"""Turn written text into words: as they were spoken, or as they are scored.

Training, alignment and the language model use `as_spoken`. Scoring uses `normalise` and
`normalise_pair`. docs/text.md lists the rules.
"""

import re

from asrcore.language.english import words as english
from asrcore.language.english.detection import english_share
from asrcore.language.reading_lattice import Lattice, closest_reading
from asrcore.language.readings import either, loosely
from asrcore.language.tags import IGNORE_MARKER, without_tags
from asrcore.language.writing import (
    fold,
    respace,
    split_words,
    split_words_and_numerals,
    without_accents,
    without_optional_marks,
)

# Score files record this. Change it whenever a change of the rules can change a score.
NORMALISER = "asrcore 2"

# Names can make up much of an English sentence, but only plain English may lose its accents.
_SHARE_FOR_ENGLISH_RULES = 0.34
_SHARE_FOR_DROPPING_ACCENTS = 0.66

_NEEDS_ITS_NEIGHBOURS = re.compile(r"[\d\[<{(*=+]| '")
_EMERGENCY_ROOM = re.compile(r"\bER\b")


def as_spoken(text: str, language: str = "en") -> str:
    """Return the words that were spoken, in lower case and parted by single spaces.

    Tags go and fillers stay. In English, numerals become words and Latin letters lose accents.
    """
    language = _primary(language)
    if language == "en":
        return " ".join(split_words(_spoken_english(text)))
    return " ".join(split_words_and_numerals(fold(without_tags(text), language)))


def spoken_tokens(text: str) -> list[str]:
    """Split English text into tokens that `as_spoken` can take one by one. Punctuation stays.

    Books repeat their tokens, so a caller that remembers each one's words saves most of the work.
    """
    if _NEEDS_ITS_NEIGHBOURS.search(text):  # as the parts of "$5 million" do
        text = _spoken_english(text)
    return text.split()


def normalise(text: str, language: str = "en") -> str:
    """Return the words of a reference as they are scored: those that were spoken, less fillers.

    A text that is plainly not English is spared the English rules, whatever `language` says.
    """
    return normalise_pair(text, "", language)[0]


def normalise_pair(reference: str, hypothesis: str, language: str = "en") -> tuple[str, str]:
    """Return both texts as they are scored.

    Where the hypothesis says the same in another way, it is given the reference's words.
    """
    language = _primary(language)
    texts = (reference, hypothesis)
    folded = [fold(without_tags(text), language) for text in texts]
    share = english_share(*folded) if language == "en" else 0
    if share >= _SHARE_FOR_DROPPING_ACCENTS:
        folded = [without_accents(text) for text in folded]
    is_english = share >= _SHARE_FOR_ENGLISH_RULES
    if is_english:
        lattices = list(map(english.scored_words, folded, map(_filler_that_is_a_word, texts)))
    else:
        lattices = list(map(_words_of_any_language, folded))

    reference_lattice, hypothesis_lattice = lattices
    words = hypothesis_lattice.words
    if words != reference_lattice.words and hypothesis:
        if is_english:
            for lattice, text in zip(lattices, folded, strict=True):
                english.add_variants(lattice, text)
        words = closest_reading(hypothesis_lattice, reference_lattice)
    reference = " ".join(reference_lattice.words)
    return reference, respace(" ".join(words), reference)


def is_ignored(text: str) -> bool:
    """Return whether a transcript marks its utterance as one not to score or to learn from.

    NIST's STM files, TED-LIUM's among them, put this marker on speech that nobody transcribed.
    """
    return IGNORE_MARKER in text.lower()


def _primary(language: str) -> str:
    """Return the language of a code such as "en-GB" or "pt_BR"."""
    return language.lower().replace("_", "-").partition("-")[0]


def _spoken_english(text: str) -> str:
    return english.spelled_out(without_accents(fold(without_tags(text), "en")))


def _filler_that_is_a_word(text: str) -> str | None:
    """Return "er" if the text's capitals show that it means the emergency room."""
    return "er" if "ER" in text and _EMERGENCY_ROOM.search(text) and not text.isupper() else None


def _words_of_any_language(text: str) -> Lattice:
    lattice = Lattice()
    for word in split_words_and_numerals(text):
        bare = without_optional_marks(word)
        if bare == word:
            lattice.words.append(word)
        else:
            lattice.append(either(word, loosely(bare)))
    return lattice
