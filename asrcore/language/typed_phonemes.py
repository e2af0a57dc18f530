"""Phonemes as a person types them, and errors to put into them."""

import random
from collections.abc import Sequence

from asrcore.errors import InputError
from asrcore.language.alphabets import PHONES

MOST_PHONEMES = 300


def read_typed(text: str) -> list[str]:
    """ARPAbet in either case. Stress digits, commas and slashes are passed over."""
    tokens = text.upper().replace(",", " ").replace("/", " ").split()
    if len(tokens) > MOST_PHONEMES:
        raise InputError(f"more than the limit of {MOST_PHONEMES} phonemes")
    for token in tokens:
        if token.rstrip("012") not in PHONES:
            raise InputError(f"{token[:20]} is not a phoneme; choose from {' '.join(PHONES)}")
    return [token.rstrip("012") for token in tokens]


def with_error(phonemes: Sequence[str], kind: str, rng: random.Random) -> list[str]:
    """One "substitution", "deletion" or "insertion", at a random place."""
    changed = list(phonemes)
    if changed:
        at = rng.randrange(len(changed))
        other = rng.choice([phone for phone in PHONES if phone != changed[at]])
        kept = {"substitution": [other], "deletion": [], "insertion": [other, changed[at]]}
        changed[at : at + 1] = kept[kind]
    return changed
