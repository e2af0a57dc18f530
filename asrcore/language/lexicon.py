"""Pronunciations: CMUdict without stress, as pocketsphinx ships it, and a guess for other words."""

import re
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from asrcore.language.g2p import shipped_rules, sound_out
from asrcore.language.normaliser import as_spoken

Pronunciation = tuple[str, ...]

_SIBILANTS = ("S", "Z", "SH", "ZH", "CH", "JH")
_VOICELESS = ("P", "T", "K", "F", "TH", "S", "SH", "CH")


def pronunciations(word: str) -> list[Pronunciation]:
    """Every way to say a normalised word, the usual one first. Never an empty list.

    A word in another script has one pronunciation, with no phones.
    """
    entries = _dictionary()
    if word not in entries:
        return [_guess(word)]
    found = [entries[word]]
    while variant := entries.get(f"{word}({len(found) + 1})"):
        found.append(variant)
    return [tuple(phones.split()) for phones in found]


def pronounce(text: str) -> list[Pronunciation]:
    """The usual pronunciation of each word of `as_spoken(text)`."""
    return [pronunciations(word)[0] for word in as_spoken(text).split()]


def is_known(word: str) -> bool:
    return word in _dictionary()


def known_words() -> list[str]:
    """The dictionary's words that the normaliser can produce."""
    return list(filter(re.compile(r"[a-z]+('[a-z]+)*").fullmatch, _dictionary()))


@cache
def _dictionary() -> dict[str, str]:
    """Word to phones. Further pronunciations are under "word(2)", "word(3)" and so on."""
    package = find_spec("pocketsphinx")
    assert package and package.origin
    file = Path(package.origin).parent / "model" / "en-us" / "cmudict-en-us.dict"
    return dict(line.split(" ", 1) for line in file.read_text(encoding="utf-8").splitlines())


@lru_cache(maxsize=100_000)
def _guess(word: str) -> Pronunciation:
    """A known stem with a regular ending, or else the spelling rules."""
    for ending in ("'s", "s", "ed", "'d", "ing", "ly", "ness", "less", "ful"):
        stem = word.removesuffix(ending)
        if stem == word or len(stem) < 3:
            continue
        for spelling in (stem + "e", stem) if ending in ("ed", "'d", "ing") else (stem,):
            if is_known(spelling):
                return _inflect(pronunciations(spelling)[0], ending)
    phones = sound_out(word, shipped_rules())
    # The rules can silence every letter of a word like "hh", which is then spelled out.
    return phones or tuple(p for c in word if is_known(c) for p in pronunciations(c)[0])


def _inflect(stem: Pronunciation, ending: str) -> Pronunciation:
    last = stem[-1]
    if ending in ("'s", "s"):
        sound = "IH Z" if last in _SIBILANTS else "S" if last in _VOICELESS else "Z"
    elif ending in ("ed", "'d"):
        sound = "IH D" if last in ("T", "D") else "T" if last in _VOICELESS else "D"
    elif ending == "ly":
        sound = "IY" if last == "L" else "L IY"
    else:
        sound = {"ing": "IH NG", "ness": "N AH S", "less": "L AH S", "ful": "F AH L"}[ending]
    return (*stem, *sound.split())
