"""Phonemes as a person types them, and errors to put into them."""

import random
from collections.abc import Sequence

from asrcore.errors import InputError
from asrcore.language.alphabet import PHONES
from asrcore.language.phones import IPA

MOST_PHONEMES = 300
_FROM_IPA = {IPA[phone]: phone for phone in PHONES} | {"ə": "AH", "ɚ": "ER"}


def read_typed(text: str) -> list[str]:
    """Parse ARPAbet in either case, or IPA. Stress digits, commas and slashes are ignored."""
    tokens = text.replace(",", " ").replace("/", " ").split()
    if len(tokens) > MOST_PHONEMES:
        raise InputError(f"more than the limit of {MOST_PHONEMES} phonemes")
    phonemes = [_FROM_IPA.get(token) or token.upper().rstrip("012") for token in tokens]
    for token, phoneme in zip(tokens, phonemes, strict=True):
        if phoneme not in PHONES:
            known = ", ".join(f"{phone} {IPA[phone]}" for phone in PHONES)
            raise InputError(f"{token[:20]} is not a phoneme; put spaces between these: {known}")
    return phonemes


def with_error(phonemes: Sequence[str], kind: str, rng: random.Random) -> list[str]:
    """Return the phonemes with one "substitution", "deletion" or "insertion" at a random place."""
    if not phonemes:
        return []
    position = rng.randrange(len(phonemes))
    right = phonemes[position]
    wrong = rng.choice([phone for phone in PHONES if phone != right])
    replacement = {"substitution": [wrong], "deletion": [], "insertion": [wrong, right]}[kind]
    return [*phonemes[:position], *replacement, *phonemes[position + 1 :]]
