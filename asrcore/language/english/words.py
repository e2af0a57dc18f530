"""Turn folded English text into words: as it was spoken, or with all its readings for scoring."""

import re
from collections.abc import Iterator

from asrcore.language.english.number_names import DIGIT_NAMES, SCALES, TENS, digit_by_digit
from asrcore.language.english.phrases import Phrase, split_phrases
from asrcore.language.english.variants import find_variants
from asrcore.language.reading_lattice import Arc, Form, Lattice
from asrcore.language.readings import either, loosely
from asrcore.language.writing import split_words

# "uh-huh" and "mm-hmm" are two of these each.
FILLERS = frozenset(
    {
        *("uh", "uhh", "uhhh", "um", "umm", "ummm", "uhm", "er", "erm", "ah", "ahh", "eh", "huh"),
        *("hm", "hmm", "hmmm", "mm", "mmm", "mmmm", "mhm", "mhmm", "mmhm", "mmhmm", "uhhuh"),
        *("ehm", "ehh", "ahm", "ahhh", "uhmm", "hmmmm", "ummmm"),
    }
)
_ALSO_WORDS = ("er", "mm")  # the emergency room, and millimetres

_DETACHED_ENDING = re.compile(r" (?<=\w )(?='(?:s|t|d|m|re|ve|ll)\b(?!'))")  # TED-LIUM's "it 's"
_HYPHENATED = re.compile(r"\b(?=([a-z]+-[a-z]+))")
_DIGITS_IN_A_STRING = range(4, 25)


def spelled_out(text: str) -> str:
    """Return the text with each numeral and sign in its usual words. Punctuation stays."""
    return " ".join(
        piece if isinstance(piece, str) else piece.readings.usual for piece in _pieces(text)
    )


def scored_words(text: str, keep: str | None = None) -> Lattice:
    """Return the words that are scored, with each numeral's readings. The filler `keep` stays."""
    lattice = Lattice()
    adjacent: list[Phrase] = []  # the phrases since the last ordinary word
    adjacent_start = 0
    for piece in _pieces(text):
        if isinstance(piece, Phrase):
            if not adjacent:
                adjacent_start = len(lattice.words)
            if adjacent and _could_be_one_number(adjacent[-1], piece):
                # Left in digits, it keeps "20 1" from being scored as 21.
                lattice.append(either(piece.written, loosely(piece.readings)))
            else:
                lattice.append(piece.readings)
            adjacent.append(piece)
        elif words := split_words(piece):
            _add_digit_string(lattice, adjacent, adjacent_start)
            adjacent = []
            _add_words(lattice, words, keep)
    _add_digit_string(lattice, adjacent, adjacent_start)
    return lattice


def add_variants(lattice: Lattice, text: str) -> None:
    """Add the other ways to write the lattice's spelled words. `text` is what it was made from."""
    hyphenated = set(_HYPHENATED.findall(text)) if "-" in text else set()
    for start, end, reading in find_variants(lattice.words, hyphenated):
        if lattice.explicit.isdisjoint(range(start, end)):
            lattice.arcs.append(Arc(start, end, reading.split(), Form.SPELLED))


def _pieces(text: str) -> Iterator[str | Phrase]:
    return split_phrases(_DETACHED_ENDING.sub("", text))


def _add_words(lattice: Lattice, words: list[str], keep: str | None) -> None:
    if FILLERS.isdisjoint(words):
        lattice.words += words
        return
    for word in words:
        if word not in FILLERS or word == keep:
            lattice.words.append(word)
        elif word in _ALSO_WORDS:  # it is left out, unless the other text has it as a word
            here = len(lattice.words)
            lattice.arcs.append(Arc(here, here, [word], Form.SPELLED))


def _could_be_one_number(first: Phrase, second: Phrase) -> bool:
    """Return whether the words of two numerals would run together, as those of "20 1" do."""
    if not (first.written[-1].isdigit() and second.written.isdigit()):
        return False
    last_word = first.readings.usual.split()[-1]
    next_word = second.readings.usual.split()[0]
    return last_word in SCALES or (last_word in TENS and next_word in DIGIT_NAMES[1:])


def _add_digit_string(lattice: Lattice, phrases: list[Phrase], start: int) -> None:
    """Let the lattice's last numerals, such as "555 12 34", also be read as one row of digits."""
    if len(phrases) > 1:
        digits = "".join(phrase.written for phrase in phrases).replace("-", "")
        if digits.isdigit() and len(digits) in _DIGITS_IN_A_STRING:
            words = digit_by_digit(digits).split()
            lattice.arcs.append(Arc(start, len(lattice.words), words, Form.EXACT))
