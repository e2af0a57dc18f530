"""Whisper's tokens in the letters that CTC writes, which have no digits or signs."""

import re
from functools import lru_cache

from asrcore.decoding.attention.ctc_prefix import ANY, ANY_OR_NONE, Choices
from asrcore.language.normaliser import as_spoken

# How a digit sounds depends on tokens that are yet to come, so any of its names may match.
# The stems are for endings that are written: "3rd" is "thi" and "rd".
_DIGIT_NAMES = {
    "0": ("", "zero", "oh", "o"),
    "1": ("one", "ten", "eleven", "fir"),
    "2": ("two", "twelve", "twenty", "seco"),
    "3": ("three", "thirteen", "thirty", "thi"),
    "4": ("four", "fourteen", "forty"),
    "5": ("five", "fifteen", "fifty", "fif"),
    "6": ("six", "sixteen", "sixty"),
    "7": ("seven", "seventeen", "seventy"),
    "8": ("eight", "eighteen", "eighty"),
    "9": ("nine", "nineteen", "ninety"),
}
# Zeros that make a number round are said, or "100 100" would fit "one hundred" too well.
_ROUND = ("hundred", "thousand", "million", "zero zero", "oh oh", "double oh", "double zero")
# What may be said after a digit without being written there, in this order.
_AFTER_A_DIGIT = (
    ("", " hundred"),
    ("", " thousand", " million"),
    ("", " dollars", " pounds", " euros", " cents", " o'clock"),
    ("", " and", " point"),
)
_SIGN_NAMES = {"%": " percent", "&": " and", "$": "", "£": "", "€": ""}
# A 1 has no name of its own in "fifteen" or "a hundred", nor in "41" if the next token is "5".
_SILENT_ONE = re.compile(r"1[1-9]|10[0-9]|(?<=[0-9])1$")


@lru_cache(maxsize=20_000)
def spellings_of(token: str) -> tuple[Choices, ...]:
    """Return the parts of a token, each with the ways in which it may be spoken."""
    text = _plain(token)
    parts: list[Choices] = []
    for part in re.finditer(r"[a-z' ]+|(?<=[1-9])00+|.", text):
        if part[0].isdigit():
            names = _DIGIT_NAMES.get(part[0], _ROUND)
            silent = ("",) if _SILENT_ONE.match(text, part.start()) else ()
            parts += [("", " "), names + silent, *_AFTER_A_DIGIT]
        else:
            parts.append((_SIGN_NAMES.get(part[0], part[0]),))
    return tuple(parts)


@lru_cache(maxsize=20_000)
def letters_of(text: str) -> str:
    """Return one spelling, with numbers as wildcards. It is enough to find the text's place."""

    def wildcards(number: re.Match[str]) -> str:
        spoken = as_spoken(number[0]) if number[0].isdigit() else " dollars"
        spare = 2 * len(number[0])  # for an "and", or a longer way to say it
        return 2 * ANY + ANY_OR_NONE * (len(spoken) - 2 + spare)

    return re.sub(r"[0-9]+|[%&$£€]", wildcards, _plain(text))


def _plain(text: str) -> str:
    """Return the text without capitals or punctuation."""
    return re.sub(r"[^a-z0-9' %&$£€]", "", text.lower().replace("é", "e").replace("-", " "))
