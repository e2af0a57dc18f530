"""Guess a word's phones from its spelling (grapheme to phoneme), by rules learnt from CMUdict.

A word is read from its end. A rule maps a window of letters, with the sound that follows, to the
sound of the letter in its middle, and the widest window that has a rule wins.
"""

from collections.abc import Mapping
from functools import cache

from asrcore.language.dictionary import DATA, Pronunciation, read_lines

RULES_FILE = DATA / "spelling-rules.txt.gz"  # on each line a sound, a tab, and its windows
WIDTHS = range(10)  # 0 is the letter alone, whatever sound follows
EDGE = "#" * (max(WIDTHS) // 2)  # pads a word, so that the widest window fits


def sound_out(word: str, rules: Mapping[str, str]) -> Pronunciation:
    """Return the phones of a lower-case word. A letter that no rule knows is silent."""
    padded = EDGE + word + EDGE
    sounds = [""]
    for i in reversed(range(len(word))):
        sounds.append(sound_at(padded, len(EDGE) + i, sounds[-1], rules))
    return tuple(" ".join(reversed(sounds)).split())


@cache
def shipped_rules() -> dict[str, str]:
    """Return the rules that were learnt from the whole dictionary, from window to sound."""
    rules: dict[str, str] = {}
    for line in read_lines(RULES_FILE):
        sound, windows = line.split("\t")
        rules |= dict.fromkeys(windows.split(), sound)
    return rules


def window_at(padded: str, i: int, following: str, width: int) -> str:
    """Return the key of a rule: `width` letters around letter `i`, and the phone that follows."""
    if width == 0:
        return padded[i]
    letters = padded[i - (width - 1) // 2 : i + width // 2 + 1]
    next_phone = following.partition(" ")[0]
    return f"{letters}>{next_phone}"


def sound_at(padded: str, i: int, following: str, rules: Mapping[str, str]) -> str:
    """Return the sound of letter `i`, by the widest rule that applies."""
    for width in reversed(WIDTHS):
        if (sound := rules.get(window_at(padded, i, following, width))) is not None:
            return sound
    return ""
