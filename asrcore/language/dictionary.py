"""The English word lists that ship with asrcore. data/LICENSE says where they come from."""

import gzip
import math
import re
from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("data")
PRONUNCIATIONS_FILE = DATA / "pronunciations.txt.gz"  # on each line a word, then its phones
FREQUENCIES_FILE = DATA / "word-frequencies.txt.gz"  # a log probability, then the words with it

Pronunciation = tuple[str, ...]

_PLAIN_WORD = re.compile(r"[a-z]+('[a-z]+)*")


def look_up(word: str) -> list[Pronunciation]:
    """Return CMUdict's pronunciations of a lower-case word, the usual one first, or none."""
    entries = _entries()
    found = []
    key = word
    while key in entries:
        found.append(tuple(entries[key].split()))
        key = f"{word}({len(found) + 1})"
    return found


def is_known(word: str) -> bool:
    """Return whether CMUdict has this lower-case word."""
    return word in _entries()


def known_words() -> list[str]:
    """Return CMUdict's words that hold nothing but letters and inner apostrophes."""
    return [word for word in _entries() if _PLAIN_WORD.fullmatch(word)]


@cache
def word_frequencies() -> dict[str, float]:
    """Return the probability of each word of present-day English."""
    frequencies: dict[str, float] = {}
    for line in read_lines(FREQUENCIES_FILE):
        log_probability, *words = line.split()
        frequencies |= dict.fromkeys(words, math.exp(float(log_probability)))
    return frequencies


def read_lines(file: Path) -> list[str]:
    return gzip.decompress(file.read_bytes()).decode().splitlines()


@cache
def _entries() -> dict[str, str]:
    """Return each word's phones. Further pronunciations are under "word(2)", "word(3)" and on."""
    return dict(line.split(" ", 1) for line in read_lines(PRONUNCIATIONS_FILE))
