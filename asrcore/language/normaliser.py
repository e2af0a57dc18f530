"""One spelling for what was said, applied to every reference, hypothesis and training text."""

import re
import unicodedata

from num2words import num2words

# Score files record this. Change it whenever a change of the rules can change a score.
NORMALISER = "asrcore 2"

_IGNORE_MARKER = "ignore_time_segment_in_scoring"

# Spelled as LibriSpeech spells them.
_ABBREVIATIONS = {"mr": "mister", "mrs": "missus", "dr": "doctor", "etc": "et cetera"}
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_REPLACEMENTS = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc`\u00b4", "'")
    | {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "ß": "ss", "&": " and ", "%": " percent "}
)
_NUMBER = re.compile(
    r"(?P<currency>[$£€])?(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)"
    r"(?:\.(?P<fraction>[0-9]+)|(?P<suffix>st|nd|rd|th|'?s)\b)?"
)
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def normalise(text: str) -> str:
    """Lower-case words with single spaces: no accents, digits or punctuation but inner apostrophes.

    Letters of other scripts stay, so that they count as errors instead of vanishing.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.lower().translate(_REPLACEMENTS))
        text = "".join(c for c in text if unicodedata.category(c) not in ("Mn", "Cf"))
    text = _NUMBER.sub(_say_number, text.lower().translate(_REPLACEMENTS))
    return " ".join(_ABBREVIATIONS.get(word, word) for word in _WORD.findall(text))


def as_spoken(text: str) -> str:
    """Return the words that were spoken, for training, alignment and the language model."""
    return normalise(text)


def is_ignored(text: str) -> bool:
    """Return whether a transcript marks its utterance as one not to score or to learn from.

    NIST's STM files, TED-LIUM's among them, put this marker on speech that nobody transcribed.
    """
    return _IGNORE_MARKER in text.lower()


def _say_number(match: re.Match[str]) -> str:
    currency, whole, fraction, suffix = match.group("currency", "whole", "fraction", "suffix")
    digits = whole.replace(",", "")
    if len(digits) > 15 or (len(digits) > 1 and digits[0] == "0"):
        words = _say_digits(digits)
    elif suffix in ("st", "nd", "rd", "th"):
        words = _say(digits, "ordinal")
    elif len(whole) == 4 and 1100 <= int(digits) <= 2099 and not (currency or fraction):
        words = _say(digits, "year")
    else:
        words = _say(digits)

    if suffix in ("s", "'s"):
        words = re.sub("y$", "ie", words) + "s"
    cents = fraction if currency and fraction and len(fraction) == 2 else None
    if fraction and not cents:
        words += " point " + _say_digits(fraction)
    if currency:
        words += " " + _CURRENCIES[currency] + ("" if words == "one" else "s")
    if cents and int(cents):
        words += " " + _say(cents)
    return f" {words} "


def _say(digits: str, kind: str = "cardinal") -> str:
    return str(num2words(int(digits), to=kind)).replace(" and ", " ")


def _say_digits(digits: str) -> str:
    return " ".join(map(_say, digits))
