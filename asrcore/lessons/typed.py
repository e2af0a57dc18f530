"""Text that a student types, kept short enough that no click is slow."""

from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_LETTERS, Alphabet
from asrcore.language.normaliser import as_spoken

MAX_LETTERS = 500  # more than anyone says in the longest clip that a lesson shows


def read_text(typed: str, alphabet: Alphabet = ENGLISH_LETTERS) -> str:
    """Return the text as the alphabet spells it. Digits become words, so it may grow."""
    if len(typed) > MAX_LETTERS or len(text := as_spoken(typed, alphabet.language)) > MAX_LETTERS:
        raise InputError(f"the text is longer than the limit of {MAX_LETTERS} letters")
    if unknown := alphabet.unknown(text):
        raise InputError(
            f"the model of this page has no letter “{min(unknown)}”; it is for another language"
        )
    alphabet.encode(text)  # subwords can lack a spelling even for letters that they have
    return text
