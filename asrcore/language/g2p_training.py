"""Learn the letter-to-sound rules of `g2p.py` from a dictionary."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrcore.language.alphabet import PHONES
from asrcore.language.dictionary import Pronunciation
from asrcore.language.g2p import EDGE, WIDTHS, sound_at, window_at

# One letter sounds as nothing (the e of "axe"), one phone, or two (its x).
_SOUNDS = ("", *PHONES, *map(" ".join, product(PHONES, PHONES)))
_ALIGNMENT_PASSES = 4


class _Letter(NamedTuple):
    """One letter of one word, as an example to learn from."""

    padded: str
    position: int
    following: str  # the sound of the next letter
    sound: str


def learn_rules(entries: Mapping[str, Pronunciation]) -> dict[str, str]:
    """Widen the window step by step, and keep a rule only where it overturns a narrower one."""
    ambiguous = [
        _Letter(EDGE + word + EDGE, len(EDGE) + i, following, sound)
        for word, sounds in _align_letters(entries)
        for i, (sound, following) in enumerate(pairwise([*sounds, ""]))
    ]
    rules: dict[str, str] = {}
    for width in WIDTHS:
        by_window = defaultdict(list)
        for letter in ambiguous:
            window = window_at(letter.padded, letter.position, letter.following, width)
            by_window[window].append(letter)
        ambiguous = []
        for window, letters in by_window.items():
            votes = Counter(letter.sound for letter in letters)
            [(winner, most_votes)] = votes.most_common(1)
            first = letters[0]
            sound_so_far = sound_at(first.padded, first.position, first.following, rules)
            if most_votes > votes[sound_so_far]:
                rules[window] = winner
            if len(votes) > 1:
                ambiguous += letters
    return rules


def _align_letters(entries: Mapping[str, Pronunciation]) -> Iterator[tuple[str, list[str]]]:
    """Yield each word with the sound of each of its letters, found by Viterbi training."""
    by_shape = defaultdict(list)
    for word, phones in entries.items():
        if len(phones) <= len(word) + 1:  # longer ones are spelled out, like "bbc"
            by_shape[len(word), len(phones)].append(word)
    number = {phone: i for i, phone in enumerate(PHONES)}
    batches = [
        (
            np.array([list(word.encode()) for word in words]),
            np.array([[number[phone] for phone in entries[word]] for word in words]),
        )
        for words in by_shape.values()
    ]
    # Words with as many phones as letters give the first counts.
    pairs = [(letters, 1 + phones) for letters, phones in batches if letters.shape == phones.shape]
    for _ in range(_ALIGNMENT_PASSES):
        counts = np.full((128, len(_SOUNDS)), 0.1)  # (ASCII letter, sound)
        counts[:, 0] = 100  # any letter may be silent
        for letters, sounds in pairs:
            np.add.at(counts, (letters, sounds), 1)
        # Whole numbers make ties exact, so that "ll" is always shared out the same way.
        scores = np.rint(100 * np.log(counts / counts.sum(1, keepdims=True)))
        pairs = [(letters, _best_sounds(letters, phones, scores)) for letters, phones in batches]
    for words, (_, sounds) in zip(by_shape.values(), pairs, strict=True):
        for word, row in zip(words, sounds.tolist(), strict=True):
            yield word, [_SOUNDS[i] for i in row]


def _best_sounds(
    letters: NDArray[np.int_], phones: NDArray[np.int_], scores: NDArray[np.float64]
) -> NDArray[np.int_]:
    """Return the likeliest sound of each letter, by Viterbi search over words of one shape.

    In state j, the letters so far have used j phones.
    """
    words = np.arange(len(phones))
    states = phones.shape[1] + 1
    sound = np.zeros((3, len(words), states), int)  # what reaches state j with 0, 1 or 2 phones
    sound[1, :, 1:] = 1 + phones
    sound[2, :, 2:] = 1 + len(PHONES) * (1 + phones[:, :-1]) + phones[:, 1:]

    best = np.full((len(words), 2 + states), -np.inf)  # two impossible states pad the front
    best[:, 2] = 0
    phones_used = []
    for letter in letters.T:
        options = np.stack([best[:, 2:], best[:, 1:-1], best[:, :-2]])
        options += scores[letter[:, None], sound]
        best[:, 2:] = options.max(0)
        phones_used.append(options.argmax(0))

    state = np.full(len(words), states - 1)
    path = []
    for used in reversed(phones_used):
        path.append(sound[used[words, state], words, state])
        state = state - used[words, state]
    return np.stack(path[::-1], axis=1)
