"""Learn the letter-to-sound rules of `spelling.py` from a dictionary."""

import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from asrcore.language.alphabet import PHONES
from asrcore.language.error_rates import ErrorCounts, count_errors
from asrcore.language.g2p import EDGE, RULES_FILE, WIDTHS, sound_at, sound_out, window_at
from asrcore.language.lexicon import known_words, pronunciations

# One letter sounds as nothing (the e of "axe"), one phone, or two (its x).
_SOUNDS = ("", *PHONES, *map(" ".join, product(PHONES, PHONES)))


def learn_rules(entries: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """Widen the window step by step, and keep a rule only where it overturns a narrower one."""
    doubtful = [
        (EDGE + word + EDGE, len(EDGE) + i, following, sound)
        for word, sounds in _align_letters(entries)
        for i, (sound, following) in enumerate(pairwise([*sounds, ""]))
    ]
    rules: dict[str, str] = {}
    for width in WIDTHS:
        groups = defaultdict(list)
        for letter in doubtful:
            groups[window_at(*letter[:3], width)].append(letter)
        doubtful = []
        for window, letters in groups.items():
            votes = Counter(letter[3] for letter in letters)
            [(winner, most)] = votes.most_common(1)
            if most > votes[sound_at(*letters[0][:3], rules)]:
                rules[window] = winner
            if len(votes) > 1:
                doubtful += letters
    return rules


def _align_letters(entries: Mapping[str, tuple[str, ...]]) -> Iterator[tuple[str, list[str]]]:
    """Share each word's phones out among its letters: align, count, and align again."""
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
    for _ in range(4):
        counts = np.full((128, len(_SOUNDS)), 0.1)
        counts[:, 0] = 100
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
    """Viterbi over words of one shape. State j: the letters so far have used j phones."""
    words, states = np.arange(len(phones)), phones.shape[1] + 1
    sound = np.zeros((3, len(words), states), int)  # what reaches state j with 0, 1 or 2 phones
    sound[1, :, 1:] = 1 + phones
    sound[2, :, 2:] = 1 + len(PHONES) * (1 + phones[:, :-1]) + phones[:, 1:]
    best = np.full((len(words), 2 + states), -np.inf)
    best[:, 2] = 0
    steps = []
    for letter in letters.T:
        options = np.stack([best[:, 2:], best[:, 1:-1], best[:, :-2]])
        options += scores[letter[:, None], sound]
        best[:, 2:] = options.max(0)
        steps.append(options.argmax(0))
    state, path = np.full(len(words), states - 1), []
    for step in reversed(steps):
        path.append(sound[step[words, state], words, state])
        state = state - step[words, state]
    return np.stack(path[::-1], axis=1)


def relearn() -> None:
    """Print the error rate on held-out words, then write the rules of the whole dictionary."""
    entries = {word: pronunciations(word)[0] for word in known_words()}
    held_out = set(list(entries)[::20])
    rules = learn_rules({word: entries[word] for word in entries if word not in held_out})
    errors = sum((count_errors(entries[w], sound_out(w, rules)) for w in held_out), ErrorCounts())
    print(f"{errors.rate:.1%} phone errors on {len(held_out)} held-out words")

    windows = defaultdict(list)
    for window, sound in sorted(learn_rules(entries).items()):
        windows[sound].append(window)
    text = "".join(f"{sound}\t{' '.join(windows[sound])}\n" for sound in sorted(windows))
    RULES_FILE.write_bytes(gzip.compress(text.encode(), mtime=0))
