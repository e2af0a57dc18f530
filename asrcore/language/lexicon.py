"""Pronounce any English word: from the dictionary, or else by a guess."""

from functools import lru_cache

from asrcore.language.dictionary import Pronunciation, look_up
from asrcore.language.g2p import shipped_rules, sound_out
from asrcore.language.normaliser import as_spoken

_SIBILANTS = ("S", "Z", "SH", "ZH", "CH", "JH")
_VOICELESS = ("P", "T", "K", "F", "TH", "S", "SH", "CH")
_FIXED_ENDINGS = {"ing": "IH NG", "ly": "L IY", "ness": "N AH S", "less": "L AH S", "ful": "F AH L"}
_ENDINGS = ("'s", "s", "ed", "'d", *_FIXED_ENDINGS)
_SHORTEST_STEM = 3


def pronunciations(word: str) -> list[Pronunciation]:
    """Return every way to say a normalised word, the usual one first. There is always one.

    A word in another script has one pronunciation, with no phones.
    """
    return look_up(word) or [_guess(word)]


def pronounce(text: str) -> list[Pronunciation]:
    """Return the usual pronunciation of each word of `as_spoken(text)`."""
    return [pronunciations(word)[0] for word in as_spoken(text).split()]


@lru_cache(maxsize=100_000)
def _guess(word: str) -> Pronunciation:
    # The spelling rules can silence every letter of a word like "hh", which is then spelled out.
    return _from_stem(word) or sound_out(word, shipped_rules()) or _letter_by_letter(word)


def _from_stem(word: str) -> Pronunciation:
    """Return the phones of a known stem with a regular ending, or none if the word is not one."""
    for ending in _ENDINGS:
        stem = word.removesuffix(ending)
        if stem == word or len(stem) < _SHORTEST_STEM:
            continue
        may_drop_e = ending in ("ed", "'d", "ing")  # as "hope" does in "hoping"
        for spelling in (stem + "e", stem) if may_drop_e else (stem,):
            if found := look_up(spelling):
                return (*found[0], *_ending_sound(ending, after=found[0][-1]).split())
    return ()


def _ending_sound(ending: str, after: str) -> str:
    if ending in ("'s", "s"):
        if after in _SIBILANTS:
            return "IH Z"
        return "S" if after in _VOICELESS else "Z"
    if ending in ("ed", "'d"):
        if after in ("T", "D"):
            return "IH D"
        return "T" if after in _VOICELESS else "D"
    if ending == "ly" and after == "L":
        return "IY"
    return _FIXED_ENDINGS[ending]


def _letter_by_letter(word: str) -> Pronunciation:
    phones: list[str] = []
    for letter in word:
        if found := look_up(letter):
            phones += found[0]
    return tuple(phones)
