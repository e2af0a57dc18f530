"""Other ways to write words that are already spelled out: "it's" as "it is", "colour" as "color".

Each variant leads towards one common form, so that two texts can meet there.
"""

from collections.abc import Iterator, Sequence, Set
from functools import cache, lru_cache

from asrcore.language.english.number_names import (
    DIGIT_NAMES,
    ONES,
    SCALES,
    TENS,
    cardinal,
    ordinal,
)
from asrcore.language.english.numerals import MONTHS, UNITS

Variant = tuple[int, int, str]  # the words from `start` to before `end` may be said as this

_WORDS = {
    **{"can't": "can not", "cannot": "can not", "won't": "will not", "shan't": "shall not"},
    **{"let's": "let us", "y'all": "you all", "gonna": "going to", "wanna": "want to"},
    **{"gotta": "got to", "kinda": "kind of", "sorta": "sort of", "dunno": "do not know"},
    **{"woulda": "would have", "coulda": "could have", "shoulda": "should have"},
    **{"cause": "because", "cuz": "because", "til": "till", "alright": "all right"},
    **{"o": "oh", "ok": "okay", "oclock": "o'clock", "etcetera": "et cetera"},
    **{"st": "saint|street", "ms": "miss|miz", "prof": "professor", "jr": "junior"},
    **{"sr": "senior", "capt": "captain", "col": "colonel", "gen": "general", "gov": "governor"},
    **{"lt": "lieutenant", "sgt": "sergeant", "rev": "reverend", "sen": "senator"},
    **{"rep": "representative", "pres": "president", "hon": "honorable", "esq": "esquire"},
    **{"mt": "mount", "ft": "fort|feet|foot", "ave": "avenue", "rd": "road", "blvd": "boulevard"},
    **{"co": "company", "corp": "corporation", "inc": "incorporated", "ltd": "limited"},
    **{"dept": "department", "vs": "versus", "approx": "approximately", "sept": "september"},
    **{"nought": "zero", "usd": "dollars", "eur": "euros", "gbp": "pounds"},
    **{month[:3]: month for month in MONTHS if len(month) > 4},
    **{unit: "|".join(names) for unit, names in UNITS.items() if len(unit) > 1 and unit != "ms"},
}
_PAIRS = {
    **{"o k": "okay", "o clock": "o'clock", "e g": "for example", "i e": "that is"},
    **{
        pair: pair.replace(" ", "")
        for pair in (
            *("to day", "to morrow", "to night", "good bye", "per cent", "e mail"),
            *("any one", "every one", "some one"),
        )
    },
}
_CONTRACTIONS = {
    "n't": ("not",),
    "'re": ("are",),
    "'ve": ("have",),
    "'ll": ("will",),
    "'m": ("am",),
    "'s": ("is", "has"),
    "'d": ("would", "had"),
}
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {"x" * (n // 10) + _ROMAN_ONES[n % 10]: n for n in range(1, 40)}
# Only after these is "i", "v" or "x" a Roman numeral.
_NUMBERED = {"war", "chapter", "part", "act", "book", "volume", "type", "phase", "stage", "class"}
_NUMBERED |= {"henry", "george", "charles", "james", "elizabeth", "edward", "richard", "william"}

_SMALL_NUMBERS = {name for small in (*ONES[1:], *TENS) for name in (small, ordinal(small))}
_SCALE_WORDS = {name for scale in SCALES for name in (scale, ordinal(scale))}
_ZEROS = {"oh", "o"}
_NUMBER_WORDS = _SMALL_NUMBERS | _SCALE_WORDS | _ZEROS | {"zero", "point", "double", "triple"}
_COUNTED = _SCALE_WORDS | {"half", "third", "quarter", "fifth", "tenth", "percent"}
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_NEEDS_CONTEXT = {"a", "and", "am", "pm", "i", "v", "x", *_ZEROS, *_SCALE_WORDS, *_REPEATS}
_STARTS_A_PAIR = {pair.split()[0] for pair in _PAIRS}
_LONGEST_ACRONYM = 6


def find_variants(words: Sequence[str], hyphenated: Set[str]) -> Iterator[Variant]:
    """Yield the variants of a text's words. `hyphenated` holds its compounds, such as "e-mail"."""
    for i, word in enumerate(words):
        for reading in _word_variants(word):
            yield i, i + 1, reading
        if word in _NEEDS_CONTEXT:
            yield from _number_variants(words, i)
        if word in _STARTS_A_PAIR and (reading := _PAIRS.get(" ".join(words[i : i + 2]), "")):
            yield i, i + 2, reading
        if len(word) == 1:
            yield from _acronyms(words, i)
        if hyphenated and "-".join(words[i : i + 2]) in hyphenated:
            yield i, i + 2, "".join(words[i : i + 2])


@lru_cache(maxsize=100_000)
def _word_variants(word: str) -> tuple[str, ...]:
    """Return the variants that a word has wherever it stands."""
    if word in _WORDS:
        return tuple(_WORDS[word].split("|"))
    if len(word) > 1 and word in _ROMAN:
        return _roman_numeral(word)
    variants = []
    for ending, meanings in _CONTRACTIONS.items():
        if word.endswith(ending):
            variants += [f"{word.removesuffix(ending)} {meaning}" for meaning in meanings]
    stem, apostrophe, ending = word.partition("'")
    if american := _american_spellings().get(stem):
        variants.append(american + apostrophe + ending)
    return tuple(variants)


def _number_variants(words: Sequence[str], i: int) -> Iterator[Variant]:
    """Yield the form that `number_names.py` gives to the part of a number that starts here."""
    word = words[i]
    previous = words[i - 1] if i else ""
    following, after_that = (*words[i + 1 : i + 3], "", "")[:2]
    if word == "a" and following in _COUNTED:
        yield i, i + 1, "one"
    elif word in _SCALE_WORDS and previous not in _SMALL_NUMBERS | _SCALE_WORDS:
        yield i, i + 1, f"one {word}"
    elif word == "and" and previous in SCALES and following in _SMALL_NUMBERS:
        if after_that != previous:  # "between one hundred and two hundred" is two numbers
            yield i, i + 2, following
    elif word in _ZEROS and (previous in _NUMBER_WORDS or following in _NUMBER_WORDS):
        yield i, i + 1, "zero"
    elif word in _REPEATS and (following in DIGIT_NAMES or following in _ZEROS):
        digit = "zero" if following in _ZEROS else following
        yield i, i + 2, " ".join([digit] * _REPEATS[word])
    elif word in ("am", "pm") and (previous in _SMALL_NUMBERS or previous == "o'clock"):
        yield i, i + 1, f"{word[0]} m"
    elif word in _ROMAN and previous in _NUMBERED:
        yield from ((i, i + 1, reading) for reading in _roman_numeral(word))


def _roman_numeral(word: str) -> tuple[str, ...]:
    name = cardinal(_ROMAN[word])
    return name, ordinal(name), f"the {ordinal(name)}"


def _acronyms(words: Sequence[str], start: int) -> Iterator[Variant]:
    """Yield "us" and "usa" for the single letters "u s a"."""
    for end in range(start + 2, min(start + _LONGEST_ACRONYM, len(words)) + 1):
        if len(words[end - 1]) > 1:
            return
        yield start, end, "".join(words[start:end])


@cache
def _american_spellings() -> dict[str, str]:
    """Return the list of British and American spellings that Whisper's normaliser uses."""
    from whisper_normalizer.english import EnglishSpellingNormalizer

    listed = EnglishSpellingNormalizer().mapping
    return listed | {"archaeology": "archeology"}  # its own entry ends in a stray HTML tag
