"""Find what English text does not spell out: numerals, signs and a few abbreviations."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from asrcore.language.english import numerals
from asrcore.language.english.number_names import SCALES
from asrcore.language.readings import Readings, either, loosely, sequence


class Phrase(NamedTuple):
    written: str
    readings: Readings


# The usual readings are spelled as LibriSpeech spells them.
_SIGNS = {
    "mr": either("mister"),
    "mrs": either("missus"),
    "dr": either("doctor", "drive"),
    "etc": either("et cetera"),
    "&": either("and"),
    "%": either("percent"),
    "°": either("degrees", "degree"),
    "@": either("at"),
    ".": either("dot"),
    "/": either("per", "a", "an"),
    "+": either("plus"),
    "=": either("equals", "is", "is equal to"),
    "×": either("times", "by"),
    "÷": either("divided by"),
    "±": either("plus or minus", "plus minus"),
    "<": either("less than", "is less than"),
    ">": either("greater than", "is greater than", "more than"),
    "≤": either("less than or equal to", "is less than or equal to", "at most"),
    "≥": either("greater than or equal to", "is greater than or equal to", "at least"),
}

# What stands between two numerals.
_DASH = either("to", "through", "minus", "dash", loosely(""))
_TIMES = either("by", "times", "x")
_LINKS = {
    **dict.fromkeys(["-", " - ", "- "], _DASH),
    **dict.fromkeys(["x", " x ", "*", " * "], _TIMES),
    ":": either("to", loosely("")),
    ".": either("point", "dot"),
    "'": either("foot", "feet", loosely("")),
}

# What stands before one numeral.
_PREFIX = re.compile(r"(?P<minus>(?<![^\s(\[=~\"',;:])-)$|(?P<hash># ?)$|\bno\. ?$")
_MINUS = either("minus", "negative")

_CURRENCY = "[$£¥\u20a0-\u20bf]"
_START = re.compile(  # the lookahead at its head only makes the search quick
    rf"(?=[^a-ce-ln-z\s,']|mr|dr|etc)(?:(?P<numeral>(?:{_CURRENCY} ?-?)?(?:(?<![\w.])\.)?[0-9])"
    r"|\b(?:mrs?|dr)\b\.?|\betc\b|[&%°@×÷±≤≥]|(?<=\w)\.(?=(?:com|org|net|edu|gov)\b)"
    r"|(?<=[\d ])[+=<>](?=[\d ])|(?<=\d)\+|\+(?=\d)|(?<=\d)/(?=[a-z]))"
)

_WHOLE = r"(?:\d{1,3}(?:,\d\d\d?){0,5},\d{3}(?!\d)|[1-9]\d{0,2}(?: 000)+(?!\d)|\d+)"
_NUMBER = rf"(?:{_WHOLE}(?:\.\d+)?|\.\d+)"
_SCALE = "|".join(SCALES)
_UNIT = "|".join(map(re.escape, sorted(numerals.UNITS, key=len, reverse=True)))
# The letters of a unit end a word, and are not the start of "3 x 4" or "2 x-rays".
_A_UNIT = rf"[ -]?(?P<unit>{_UNIT})(?!(?<=[a-z])(?:[\w']|[.-][a-z])|(?<=x) \d)"
_MONTH = rf"\b(?:{'|'.join(f'{name}|{name[:3]}' for name in numerals.MONTHS)}|sept)\b"
_DAY = r"(?P<day>0?[1-9]|[12]\d|3[01])(?P<suffix>st|nd|rd|th)?(?!\w|[.,:/]\d)"
_HALF_OF_DAY = r" ?(?P<half_of_day>[ap])(?:\. ?m\b\.?|m\b)"
_RANGE_GOES_ON = r"(?: ?- ?| (?:to|and|or) )"


def _money(
    sign: str,
    written: str,
    minus: str | None = None,
    up_to: str | None = None,
    scale: str | None = None,
    optional: str | None = None,
) -> Readings:
    scale = numerals.SHORT_SCALES.get(scale, scale) if scale else None
    readings = numerals.money(sign, written, up_to, scale, optional is not None)
    return sequence(_MINUS, readings) if minus else readings


def _day_after_month(day: str, suffix: str | None) -> Readings:
    return numerals.day_of_month(day, month_first=True)


def _day_before_month(day: str, suffix: str | None) -> Readings:
    readings = numerals.day_of_month(day, month_first=False)
    return either(numerals.with_suffix(day, suffix), readings) if suffix else readings


def _fraction(whole: str | None, numerator: str, denominator: str, unit: str | None) -> Readings:
    readings = numerals.fraction(whole, numerator, denominator)
    return numerals.with_unit(readings, unit, optional=False) if unit else readings


def _number(written: str, scale: str | None, unit: str | None, optional: str | None) -> Readings:
    readings = numerals.number(written, scale)
    if not unit:
        return readings
    quantity = either(numerals.amount(written, scale), readings)  # "1500 km" is no year
    return numerals.with_unit(quantity, unit, optional is not None)


# Each kind of numeral: its pattern, and the function that takes the pattern's named groups.
# The first to give readings wins, and the last fits any digit.
_KINDS: dict[str, Callable[..., Readings | None]] = {
    rf"(?P<sign>{_CURRENCY}) ?(?P<minus>-)?(?P<written>{_NUMBER})(?:-(?P<up_to>{_NUMBER}))?"
    rf"(?:(?:[ -](?={_SCALE}|bn))?(?P<scale>{_SCALE}|{'|'.join(numerals.SHORT_SCALES)})\b)?"
    rf"(?: (?:dollar|pound|euro)s\b)?(?P<optional>(?={_RANGE_GOES_ON}(?P=sign)))?": _money,
    rf"(?P<written>{_NUMBER}) ?(?P<sign>{_CURRENCY})(?! ?\d)": _money,
    r"(?P<first>\d{4})-(?P<second>\d\d)-(?P<third>\d\d)(?!\d|-\d)": numerals.date,
    r"(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<third>\d{4}|\d\d)(?!\d)": numerals.date,
    rf"(?P<hours>[01]?\d)(?:[:.]?(?P<minutes>[0-5]\d))?{_HALF_OF_DAY}": numerals.clock_time,
    r"(?P<hours>[01]?\d|2[0-4]):(?P<minutes>[0-5]\d)(?!\d)"
    rf"(?:{_HALF_OF_DAY})?": numerals.clock_time,
    r"(?P<first>\d\d?)[-/](?P<second>\d\d?)(?![-/.,:]?\d)": numerals.idiom,
    r"(?:(?P<whole>\d{1,6})[ -])?(?P<numerator>\d{1,6})/(?P<denominator>\d{1,6})"
    rf"(?:(?:st|nd|rd|th)s?\b)?(?![.,]?\d)(?:{_A_UNIT})?": _fraction,
    r"(?P<written>\d+(?:-\d+){2,}|\d{3}\.\d{3}\.\d{4}|\d{3}-\d{4}(?<!00))(?!\d)": (
        numerals.digit_groups
    ),
    rf"(?<={_MONTH}\.? ){_DAY}(?! ?(?:%|{_SCALE}))": _day_after_month,
    rf"{_DAY}(?= (?:of )?{_MONTH})": _day_before_month,
    rf"(?P<written>{_WHOLE})(?P<suffix>st|nd|rd|th|'?s)\b": numerals.with_suffix,
    rf"(?P<written>{_NUMBER})(?:[ -](?P<scale>{_SCALE})\b)?"
    rf"(?:{_A_UNIT}(?P<optional>(?={_RANGE_GOES_ON}{_NUMBER} ?(?P=unit)))?)?": _number,
}
_READERS = [(regex.compile(pattern), lru_cache(10_000)(read)) for pattern, read in _KINDS.items()]


def split_phrases(text: str) -> Iterator[str | Phrase]:
    """Yield a folded text piece by piece: stretches of ordinary text, and phrases between them."""
    position, after_numeral = 0, False
    while start := _START.search(text, position):
        before = text[position : start.start()]
        is_numeral = start["numeral"] is not None
        if not is_numeral:
            written = start[0]
            readings = _SIGNS[written.removesuffix(".") or written]
            position = start.end()
        else:
            written, readings = _read_numeral(text, start.start())
            position = start.start() + len(written)
            before, prefix = _take_prefix(before, after_numeral)
            if prefix:
                written = prefix.written + written
                readings = sequence(prefix.readings, readings)
        yield before
        yield Phrase(written, readings)
        after_numeral = is_numeral
    yield text[position:]


def _read_numeral(text: str, start: int) -> Phrase:
    for pattern, read in _READERS:
        if (match := pattern.match(text, start)) and (readings := read(**match.groupdict())):
            return Phrase(match[0], readings)
    raise AssertionError("the last kind of numeral fits any digit")


def _take_prefix(before: str, after_numeral: bool) -> tuple[str, Phrase | None]:
    """Split the text before a numeral into the ordinary part, and what is said with the numeral."""
    if after_numeral and before in _LINKS:
        return "", Phrase(before, _LINKS[before])
    match = _PREFIX.search(before, max(len(before) - 4, 0))
    if not match:
        return before, None
    readings = _MINUS if match["minus"] else either("number", "" if match["hash"] else "no")
    return before[: match.start()], Phrase(match[0], readings)
