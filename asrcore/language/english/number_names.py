"""The English names of whole numbers, in the American way: "one hundred one"."""

ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}
DIGIT_NAMES = ONES[:10]
MOST_DIGITS = 15  # a longer number has no name here

_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}


def cardinal(number: int) -> str:
    """Return a number's name, such as "two hundred twenty one"."""
    if number < 20:
        return ONES[number]
    if number < 100:
        tens, rest = divmod(number, 10)
        name = TENS[tens - 2]
    else:
        scale = next(scale for scale, size in SCALES.items() if size <= number)
        count, rest = divmod(number, SCALES[scale])
        name = f"{cardinal(count)} {scale}"
    return f"{name} {cardinal(rest)}" if rest else name


def ordinal(name: str) -> str:
    """Turn a cardinal's name into the ordinal's: "twenty one" into "twenty first"."""
    *others, last = name.split()
    regular = last[:-1] + "ieth" if last.endswith("y") else last + "th"
    return " ".join([*others, _IRREGULAR_ORDINALS.get(last, regular)])


def plural(name: str) -> str:
    """Turn a cardinal's name into its plural: "nineteen sixty" into "nineteen sixties"."""
    if name.endswith("y"):
        return name[:-1] + "ies"
    return name + ("es" if name.endswith("x") else "s")


def year(number: int) -> str:
    """Return a number of four digits as a year is said: "nineteen oh five"."""
    century, rest = divmod(number, 100)
    if century % 10 == 0 and rest < 10:
        return cardinal(number)
    return f"{cardinal(century)} {two_digits(rest) if rest else 'hundred'}"


def two_digits(number: int) -> str:
    """Return the end of a year or a clock time: "oh five" or "fifteen"."""
    return f"oh {cardinal(number)}" if number < 10 else cardinal(number)


def digit_by_digit(digits: str) -> str:
    return " ".join(DIGIT_NAMES[int(digit)] for digit in digits)
