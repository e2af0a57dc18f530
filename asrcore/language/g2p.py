"""Letter-to-sound rules learnt from the dictionary, for the words that it lacks.

A word is read from its end. A rule maps a window of letters, with the sound that follows, to the
sound of the letter in its middle, and the widest window that has a rule wins.

`python -m asrcore.language.g2p` learns the shipped rules again.
"""

import gzip
from collections.abc import Mapping
from functools import cache
from pathlib import Path

RULES_FILE = Path(__file__).with_name("spelling-rules.txt.gz")
WIDTHS = range(10)  # 0 is the letter alone, whatever sound follows
EDGE = "#" * (max(WIDTHS) // 2)


def sound_out(word: str, rules: Mapping[str, str]) -> tuple[str, ...]:
    """The phones of a lower-case word. A letter that no rule knows is silent."""
    padded, sounds = EDGE + word + EDGE, [""]
    for i in reversed(range(len(word))):
        sounds.append(sound_at(padded, len(EDGE) + i, sounds[-1], rules))
    return tuple(" ".join(reversed(sounds)).split())


@cache
def shipped_rules() -> dict[str, str]:
    lines = gzip.decompress(RULES_FILE.read_bytes()).decode().splitlines()
    return {
        window: sound
        for sound, windows in (line.split("\t") for line in lines)
        for window in windows.split()
    }


def window_at(padded: str, i: int, following: str, width: int) -> str:
    if width == 0:
        return padded[i]
    return f"{padded[i - (width - 1) // 2 : i + width // 2 + 1]}>{following[:2].strip()}"


def sound_at(padded: str, i: int, following: str, rules: Mapping[str, str]) -> str:
    for width in reversed(WIDTHS):
        if (sound := rules.get(window_at(padded, i, following, width))) is not None:
            return sound
    return ""


if __name__ == "__main__":
    from asrcore.language.g2p_training import relearn

    relearn()
