"""The readings of each kind of numeral: amounts, money, fractions, times and dates.

Every function takes the parts of a numeral as they were written. `phrases.py` finds them.
"""

import math
import unicodedata
from decimal import Decimal

from asrcore.language.english.number_names import (
    MOST_DIGITS,
    SCALES,
    cardinal,
    digit_by_digit,
    ordinal,
    plural,
    two_digits,
    year,
)
from asrcore.language.readings import Part, Readings, either, loosely, sequence

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
SHORT_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion", "tn": "trillion"}

# The usual reading comes first. A letter that can mean several things is usually just the letter.
UNITS = {
    "%": ("percent",),
    "°c": ("degrees celsius", "degree celsius", "degrees centigrade", "degrees c"),
    "°f": ("degrees fahrenheit", "degree fahrenheit", "degrees f"),
    "°": ("degrees", "degree"),
    "¢": ("cents", "cent"),
    "km/h": ("kilometers per hour", "kilometers an hour"),
    "mph": ("miles per hour", "miles an hour", "mile an hour", "mph"),
    **{
        short: (f"{name}s", name, short)
        for short, name in {
            **{"km": "kilometer", "cm": "centimeter", "mm": "millimeter", "ml": "milliliter"},
            **{"kg": "kilogram", "mg": "milligram", "lb": "pound", "lbs": "pound", "oz": "ounce"},
            **{"kb": "kilobyte", "mb": "megabyte", "gb": "gigabyte", "tb": "terabyte"},
            **{"min": "minute", "mins": "minute", "hr": "hour", "hrs": "hour"},
            **{"sec": "second", "ms": "millisecond", "kw": "kilowatt", "db": "decibel"},
        }.items()
    },
    **{f"{name[:1]}hz": (f"{name}hertz", f"{name[:1]}hz") for name in ("", "kilo", "mega", "giga")},
    "ft": ("feet", "foot", "ft"),
    "m": ("m", "meters", "meter", "million"),
    "g": ("g", "grams", "gram"),
    "l": ("l", "liters", "liter"),
    "k": ("k", "thousand"),
    "p": ("p", "pence"),
    "x": ("x", "times"),
}

_FIRST_YEAR, _LAST_YEAR = 1100, 2099
_USUAL_DENOMINATORS = (*range(2, 11), 16, 32, 64, 100, 1000)
_IDIOMS = {("24", "7"), ("9", "11"), ("50", "50"), ("20", "20")}
_MOST_READINGS = 500


def integer(written: str) -> Readings:
    """Return the readings of a whole number, which may be a year or a string of digits."""
    if not written.isdigit():
        return amount(written)
    if len(written) > MOST_DIGITS:
        return either(digit_by_digit(written))
    number = int(written)
    if written == "0":
        return either("zero", loosely("oh", "nil"))
    if written.startswith("0"):
        return either(digit_by_digit(written), _in_groups(written))
    # "1 2" must not match "12", but "1 2 3" is one way to write the digits "123".
    digits = digit_by_digit(written) if len(written) > 2 else loosely(digit_by_digit(written))
    is_code = len(written) >= 7 and not written.endswith("000")
    if _FIRST_YEAR <= number <= _LAST_YEAR:
        usual = year(number)
    else:
        usual = digit_by_digit(written) if is_code else cardinal(number)
    return either(usual, amount(written), digits, _in_groups(written))


def amount(written: str, scale: str | None = None) -> Readings:
    """Return the readings of a quantity such as "1,500" or "2.5", with a scale like "million"."""
    whole, decimals = _split_at_point(written)
    if len(whole) > MOST_DIGITS:
        point = f"point {digit_by_digit(decimals)}" if decimals else ""
        return sequence(digit_by_digit(whole), point, scale or "")
    count = int(whole or 0)
    readings = _decimal(whole, decimals) if decimals else _quantity(count)
    if not scale:
        return readings
    choices = [sequence(readings, scale)]
    total = Decimal(f"{count}.{decimals or 0}") * SCALES[scale]
    if total < 10**MOST_DIGITS and total == int(total):
        choices.append(_quantity(int(total)))
    return either(*choices)


def number(written: str, scale: str | None) -> Readings:
    """Return the readings of any number in digits."""
    if scale:
        return amount(written, scale)
    whole, decimals = _split_at_point(written)
    if len(decimals) == 2 and len(whole) in (1, 2) and int(decimals):  # a price, or a British time
        return either(amount(written), loosely(f"{cardinal(int(whole))} {_pair(decimals)}"))
    return integer(written)


def with_suffix(written: str, suffix: str) -> Readings:
    """Return the readings of an ordinal such as "21st", or of a plural such as "1960s"."""
    if suffix in ("s", "'s"):
        return either(*map(plural, integer(written).exact))
    return either(ordinal(amount(written).usual))


def with_unit(quantity: Readings, unit: str, optional: bool) -> Readings:
    """Return the readings of "5 km" or "5%". In "5% to 10%" the first unit is optional."""
    names = either(*UNITS[unit])
    return sequence(quantity, either(names, "") if optional else names)


def money(
    sign: str, written: str, up_to: str | None, scale: str | None, optional: bool
) -> Readings:
    """Return the readings of "$2.50" or "$5-10 million". In "$5 to $10" a unit is optional."""
    name = unicodedata.name(sign).lower().removesuffix(" sign").split()[-1]
    many = name if name in ("yen", "won") else f"{name}s"
    whole, decimals = _split_at_point(written)
    is_one = whole == "1" and not (scale or up_to)
    unit = either(name) if is_one else either(many, name)  # "a five dollar bill"
    if optional:
        unit = either(unit, "")
    if up_to:
        return sequence(amount(written), "to", amount(up_to, scale), unit)

    plain = amount(written, scale)
    if scale or len(whole) > MOST_DIGITS or len(decimals) not in (0, 2):
        return sequence(plain, many if decimals else unit)
    count, cents = int(whole or 0), int(decimals or 0)
    units = sequence(either(_quantity(count), "a") if count == 1 else _quantity(count), unit)
    if not cents:
        return either(units, sequence(_in_groups(whole), unit), sequence(plain, unit))

    one, several = ("penny", "pence") if name == "pound" else ("cent", "cents")
    small_change = sequence(cardinal(cents), one if cents == 1 else either(several, one))
    choices = [
        sequence(units, either("and", ""), small_change),
        sequence(units, cardinal(cents)),
        sequence(plain, many),
    ]
    if count == 0:
        choices.insert(0, small_change)
    elif count < 100:  # "one hundred fifty" is not $100.50
        choices.append(loosely(f"{cardinal(count)} {_pair(decimals)}"))
    return either(*choices)


def fraction(whole: str | None, numerator: str, denominator: str) -> Readings:
    """Return the readings of "3/4" or "1 1/2", and of others with a slash, such as "120/80"."""
    top, bottom = integer(numerator), integer(denominator)
    over = sequence(top, either("over", "out of", "slash", "divided by", loosely("")), bottom)
    count, parts = int(numerator), int(denominator)
    if not 0 < count < parts:
        return sequence(integer(whole) if whole else "", over)

    names = {2: ["half"], 4: ["quarter", "fourth"]}.get(parts)
    names = names or [ordinal(cardinal(parts)).removeprefix("one ")]
    if count == 1:
        article = "an" if names[0].startswith("e") else "a"
        articles = [article, "one"] if whole else ["one", article]
        named = sequence(either(*articles), either(*names))
    else:
        named = sequence(cardinal(count), either(*(f"{name}s" for name in names)))
    if whole:
        return sequence(integer(whole), "and", either(named, over))
    if parts == 2:
        named = either(named, "half", "half a", "half an")
    elif parts == 4 and count == 1:
        named = either(named, "quarter")
    return either(named, over) if parts in _USUAL_DENOMINATORS else either(over, named)


def idiom(first: str, second: str) -> Readings | None:
    """Return the readings of a pair that is said as two bare numbers, such as "24/7"."""
    if (first, second) not in _IDIOMS:
        return None
    return sequence(cardinal(int(first)), either("", "to", "over"), cardinal(int(second)))


def clock_time(hours: str, minutes: str | None, half_of_day: str | None) -> Readings:
    """Return the readings of "10:30", "14:05" or "10 a.m.". `half_of_day` is "a", "p" or None."""
    hour, minute = int(hours), int(minutes or 0)
    if half_of_day:
        return sequence(_on_the_dial(hour, minute, bare=True), _half_of_day(half_of_day))

    choices = [_on_the_dial(hour, minute, bare=False)]
    choices.append(either(f"{cardinal(hour)} point {digit_by_digit(f'{minute:02}')}"))
    if hours.startswith("0") or hour > 12:  # only the 24-hour clock writes these
        in_figures = sequence(_pair(f"{hour:02}"), _pair(f"{minute:02}") if minute else "hundred")
        on_dial = _on_the_dial(hour % 12 or 12, minute, bare=True)
        choices.append(loosely(on_dial, sequence(in_figures, either("", "hours"))))
        choices.append(sequence(on_dial, _half_of_day("p" if 12 < hour < 24 else "a")))
    return either(*choices)


def day_of_month(day: str, month_first: bool) -> Readings:
    """Return the readings of the 5 in "May 5" or in "5 May"."""
    name = cardinal(int(day))
    nth = sequence(either("", "the"), ordinal(name))
    return either(nth, name) if month_first else either(name, sequence(nth, either("", "of")))


def date(first: str, second: str, third: str) -> Readings | None:
    """Return the readings of "2020-03-04" or "3/4/2020", or None if it can be no date."""
    numbers = sequence(*(either(integer(n).usual, amount(n).usual) for n in (first, second, third)))
    if len(first) == 4:
        written_year, orders = first, [(second, third)]
    else:
        written_year, orders = third, [(first, second), (second, first)]
    years = either(*integer(written_year).exact[:2])
    choices: list[Part] = []
    for month, day in orders:
        if 1 <= int(month) <= 12 and 1 <= int(day) <= 31:
            name = MONTHS[int(month) - 1]
            american = sequence(name, day_of_month(day, month_first=True))
            british = sequence(day_of_month(day, month_first=False), name)
            named = sequence(either(american, british), years)
            choices.append(loosely(named) if choices else named)  # 3/4 must not match 4/3
    return either(*choices, numbers) if choices else None


def digit_groups(written: str) -> Readings:
    """Return the readings of a telephone number or a code, such as "555-1234"."""
    groups = written.replace(".", "-").split("-")
    each = [integer(group) for group in groups]
    digits = digit_by_digit("".join(groups))
    if math.prod(len(readings.all) for readings in each) > _MOST_READINGS:
        each = [either(readings.usual) for readings in each]
    as_range = [sequence(each[0], "to", each[1])] if len(groups) == 2 else []
    return either(digits, sequence(*each), *as_range)


def _split_at_point(written: str) -> tuple[str, str]:
    """Return the digits before and after the point, without what parts the thousands."""
    whole, _, decimals = written.replace(",", "").replace(" ", "").partition(".")
    return whole, decimals


def _quantity(count: int) -> Readings:
    choices: list[Part] = [cardinal(count)]
    hundreds, rest = divmod(count, 100)
    if 10 < hundreds < 100:  # "fifteen hundred"
        choices.append(sequence(cardinal(hundreds), "hundred", cardinal(rest) if rest else ""))
    for scale in ("thousand", "million", "billion", "trillion"):  # "one point five million"
        whole, rest = divmod(count, SCALES[scale])
        decimals = str(SCALES[scale] + rest)[1:].rstrip("0")
        if (0 < whole < 1000 and 0 < len(decimals) <= 2) or (whole == 0 and decimals == "5"):
            choices.append(sequence(_decimal(str(whole), decimals), scale))
    return either(*choices)


def _decimal(whole: str, decimals: str) -> Readings:
    count = int(whole or 0)
    front = cardinal(count) if count else either(*(("zero", "") if whole else ("", "zero")))
    significant = decimals.rstrip("0")
    ends = [digit_by_digit(decimals)]
    if significant:
        ends.append(digit_by_digit(significant))
    if len(decimals) in (2, 3) and not decimals.startswith("0"):  # "point twenty five"
        ends.append(cardinal(int(decimals)))
    choices: list[Part] = [sequence(front, either("point", loosely("dot")), either(*ends))]
    if not significant:
        choices.append(cardinal(count))
    elif significant == "5":
        choices.append(f"{front} and a half" if count else either("a half", "half a", "half"))
    return either(*choices)


def _in_groups(digits: str) -> Readings:
    """Return the readings that end in pairs of digits: "one twenty", "nine oh two ten"."""
    choices = []
    for singles in range(len(digits) - 2, -1, -2) if len(digits) > 2 else ():
        pairs = [_pair(digits[i : i + 2]) for i in range(singles, len(digits), 2)]
        if digits.endswith("00"):
            pairs[-1] = "hundred"
        choices.append(sequence(digit_by_digit(digits[:singles]), *pairs))
    return loosely(*choices)


def _pair(digits: str) -> str:
    return digit_by_digit(digits) if digits.startswith("0") else cardinal(int(digits))


def _on_the_dial(hour: int, minute: int, bare: bool) -> Readings:
    """Return the ways to say a time. With `bare`, a full hour is usually said without "o'clock"."""
    name = cardinal(hour)
    if minute == 0:
        return either(name, f"{name} o'clock") if bare else either(f"{name} o'clock", name)
    choices: list[Part] = [
        f"{name} {two_digits(minute)}",
        loosely(f"{name} {_pair(f'{minute:02}')}"),
    ]
    distance = min(minute, 60 - minute)
    shares = {15: either("quarter", "a quarter"), 30: either("half")}.get(distance, either())
    minutes = sequence(cardinal(distance), "minute" if distance == 1 else "minutes")
    if minute <= 30:
        gap = either(shares, minutes, cardinal(distance))
        choices.append(sequence(gap, either("past", "after"), name))
    else:
        gap = either(shares, minutes, loosely(cardinal(distance)))  # "ten to eleven" is a range too
        choices.append(sequence(gap, "to", cardinal(hour % 12 + 1 if hour <= 12 else hour + 1)))
    return either(*choices)


def _half_of_day(letter: str) -> Readings:
    return either(f"{letter} m", f"{letter}m")
