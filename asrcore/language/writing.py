"""Case, marks and word boundaries, in any script."""

import re
import unicodedata
from itertools import accumulate

import regex
from rapidfuzz.distance import Levenshtein

_LOOK_ALIKES = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc`\u00b4\u2032", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | {"\u2044": "/", "\u066b": ".", "\u066a": "%", "™": " "}
)
_TURKISH_CAPITALS = str.maketrans({"I": "ı", "İ": "i"})
_LIGATURES = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "ß": "ss"})

_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}\u0640]")  # the last stretches Arabic
_SMALL_NUMBERS = regex.compile(r"\p{No}+")  # such as ½ and ², which must not join the digits before
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_LATIN_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{Mn}+")

_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")
_LETTERS = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
_WORD = regex.compile(rf"{_LETTERS}(?:'{_LETTERS})*")
_WORD_OR_NUMERAL = regex.compile(
    rf"(?:(?<![\p{{Latin}}\p{{Cyrillic}}\d-])-(?=\d))?{_LETTERS}(?:(?:'|(?<=\d)[.,:/](?=\d)){_LETTERS})*"
    r"|[\p{Sc}%&+=°]"
)

# Writers may leave these out: Arabic and Hebrew vowel points, and the stress marks of Russian.
_OPTIONAL_MARKS = regex.compile(r"[\u064b-\u0652\u0670\u0591-\u05c7]|(?<=\p{Cyrillic})\u0301")
# They may also write "е" for "ё" and "ss" for "ß", but in these words that gives another word.
_NEEDS_ITS_LETTER = {
    *("всё", "нём", "чём", "нёбо", "осёл", "мёл", "сёл", "слёз", "лёт", "шлём", "поём", "съём"),
    *("берёт", "падёж", "узнаём", "узнаёт", "признаём", "признаёт", "совершённый", "жёны"),
    *("сёстры", "звёзды", "вёсны", "озёра", "maße", "maßen", "buße"),
}

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
UNSPACED_LETTER = regex.compile(_UNSPACED)
_OPTIONAL_SPACE = regex.compile(rf"(?<={_UNSPACED}) | (?={_UNSPACED})")


def fold(text: str, language: str) -> str:
    """Return the text in lower case, with one form for characters that are the same to a reader."""
    if not text.isascii() or "`" in text:
        text = _SMALL_NUMBERS.sub(r" \g<0> ", _INVISIBLE.sub("", text).translate(_LOOK_ALIKES))
        text = unicodedata.normalize("NFKC", text).translate(_LOOK_ALIKES)
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    if language in ("tr", "az"):
        text = text.translate(_TURKISH_CAPITALS)
    return " ".join(text.replace("İ", "i").lower().split())


def without_accents(text: str) -> str:
    """Return a folded text with its Latin letters bare. The marks of other scripts stay."""
    if text.isascii():
        return text
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare).translate(_LIGATURES)


def split_words(text: str) -> list[str]:
    """Return the words of a folded text, without punctuation but for inner apostrophes."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def split_words_and_numerals(text: str) -> list[str]:
    """Return the words of a folded text, with numerals such as "-1.5" whole, and signs as words."""
    return _WORD_OR_NUMERAL.findall(text)


def without_optional_marks(word: str) -> str:
    """Return a word as everyday writing has it, without the marks that only help a reader."""
    if word.isascii() or word in _NEEDS_ITS_LETTER:
        return word
    return _OPTIONAL_MARKS.sub("", word).replace("ё", "е").replace("ß", "ss")


def respace(hypothesis: str, reference: str) -> str:
    """Give the hypothesis the reference's word breaks, in scripts that are written without spaces.

    There a space or a comma is the transcriber's choice, and nothing that could be misheard.
    """
    if reference.isascii() or not UNSPACED_LETTER.search(reference):
        return hypothesis
    parts = _OPTIONAL_SPACE.split(reference)
    breaks = set(accumulate(map(len, parts[:-1])))
    letters = _OPTIONAL_SPACE.sub("", hypothesis)
    spaced = list(letters)
    for block in Levenshtein.opcodes("".join(parts), letters):
        for i in breaks.intersection(range(block.src_start, block.src_end)):
            j = min(block.dest_start + i - block.src_start, block.dest_end)
            if j < len(letters):
                spaced[j] = " " + letters[j]
    return " ".join("".join(spaced).split())
