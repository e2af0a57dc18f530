"""Phonemes as a person types them, and errors to put into them."""

import random
from collections.abc import Sequence

from asrcore.errors import InputError
from asrcore.language.alphabet import PHONES
from asrcore.language.phones import IPA

MOST_PHONEMES = 300
_FROM_IPA = {IPA[phone]: phone for phone in PHONES} | {"ə": "AH", "ɚ": "ER"}


def read_typed(text: str) -> list[str]:
    """ARPAbet in either case, or IPA. Stress digits, commas and slashes are passed over."""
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
    """One "substitution", "deletion" or "insertion", at a random place."""
    changed = list(phonemes)
    if changed:
        at = rng.randrange(len(changed))
        other = rng.choice([phone for phone in PHONES if phone != changed[at]])
        kept = {"substitution": [other], "deletion": [], "insertion": [other, changed[at]]}
        changed[at : at + 1] = kept[kind]
    return changed
