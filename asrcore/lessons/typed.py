"""Text that a student types, kept short enough that no click is slow."""

from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.language.normaliser import as_spoken

MAX_LETTERS = 500  # more than anyone says in the longest clip that a lesson shows


def read_text(typed: str) -> str:
    """Normalised text that the networks can spell. Digits become words, so it may grow."""
    if len(typed) > MAX_LETTERS or len(text := as_spoken(typed)) > MAX_LETTERS:
        raise InputError(f"the text is longer than the limit of {MAX_LETTERS} letters")
    return spellable(text)


def spellable(text: str) -> str:
    if foreign := set(text) - set(ENGLISH_LETTERS.labels):
        raise InputError(f"the networks have no output for “{min(foreign)}”: use a to z")
    return text


def units(text: str) -> list[int]:
    return [ENGLISH_LETTERS.labels.index(letter) for letter in text]
