"""The word search in scripts without spaces, such as Chinese, Japanese and Thai.

There the language model holds each letter as a word, and one may follow another without a gap.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.language.alphabet import SILENCE, SPACE, Alphabet
from asrcore.language.sentences import is_unspaced
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.results import Word

_NO_UNKNOWN_WORDS = 1000.0  # nats; with no gap to end it, one would swallow the whole sentence


@lru_cache(maxsize=8)
def has_unspaced_letters(alphabet: Alphabet) -> bool:
    return alphabet.unit == "letters" and is_unspaced("".join(alphabet.labels[2:]))


def for_search(alphabet: Alphabet, settings: BeamSettings) -> tuple[Alphabet, BeamSettings]:
    """Return an alphabet whose space is optional, as a frame network's silence is, and settings."""
    labels = tuple(SILENCE if label == SPACE else label for label in alphabet.labels)
    return replace(alphabet, labels=labels), replace(settings, unknown_penalty=_NO_UNKNOWN_WORDS)


def join_letters(
    letters: Sequence[Word], log_probs: Floats, alphabet: Alphabet, hop: float
) -> list[Word]:
    """Return the letters joined into phrases, which end where the network writes a space."""
    spaces = hop * np.flatnonzero(log_probs.argmax(axis=1) == alphabet.labels.index(SPACE))
    phrases = []
    for _, group in groupby(letters, lambda w: spaces.searchsorted((w.start + w.end) / 2)):
        parts = list(group)
        text = "".join(part.word for part in parts)
        confidence = min(part.confidence for part in parts)
        phrases.append(Word(text, parts[0].start, parts[-1].end, confidence))
    return phrases
