"""Letter-to-sound rules learnt from the dictionary, for the words that it lacks.

A word is read from its end. A rule maps a window of letters, with the sound that follows, to the
sound of the letter in its middle, and the widest window that has a rule wins.

`python -m asrcore.language.spelling` learns the shipped rules again.
"""

import gzip
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from asrcore.language.alphabets import PHONES

RULES_FILE = Path(__file__).with_name("spelling-rules.txt.gz")
_WIDTHS = range(10)  # 0 is the letter alone, whatever sound follows
_EDGE = "#" * (max(_WIDTHS) // 2)
# One letter sounds as nothing (the e of "axe"), one phone, or two (its x).
_SOUNDS = ("", *PHONES, *map(" ".join, product(PHONES, PHONES)))


def sound_out(word: str, rules: Mapping[str, str]) -> tuple[str, ...]:
    """The phones of a lower-case word. A letter that no rule knows is silent."""
    padded, sounds = _EDGE + word + _EDGE, [""]
    for i in reversed(range(len(word))):
        sounds.append(_sound(padded, len(_EDGE) + i, sounds[-1], rules))
    return tuple(" ".join(reversed(sounds)).split())


@cache
def shipped_rules() -> dict[str, str]:
    lines = gzip.decompress(RULES_FILE.read_bytes()).decode().splitlines()
    return {
        window: sound
        for sound, windows in (line.split("\t") for line in lines)
        for window in windows.split()
    }


def learn_rules(entries: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    """Widen the window step by step, and keep a rule only where it overturns a narrower one."""
    doubtful = [
        (_EDGE + word + _EDGE, len(_EDGE) + i, following, sound)
        for word, sounds in _align_letters(entries)
        for i, (sound, following) in enumerate(pairwise([*sounds, ""]))
    ]
    rules: dict[str, str] = {}
    for width in _WIDTHS:
        groups = defaultdict(list)
        for letter in doubtful:
            groups[_window(*letter[:3], width)].append(letter)
        doubtful = []
        for window, letters in groups.items():
            votes = Counter(letter[3] for letter in letters)
            [(winner, most)] = votes.most_common(1)
            if most > votes[_sound(*letters[0][:3], rules)]:
                rules[window] = winner
            if len(votes) > 1:
                doubtful += letters
    return rules


def _window(padded: str, i: int, following: str, width: int) -> str:
    if width == 0:
        return padded[i]
    return f"{padded[i - (width - 1) // 2 : i + width // 2 + 1]}>{following[:2].strip()}"


def _sound(padded: str, i: int, following: str, rules: Mapping[str, str]) -> str:
    for width in reversed(_WIDTHS):
        if (sound := rules.get(_window(padded, i, following, width))) is not None:
            return sound
    return ""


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


def _relearn() -> None:
    from asrcore.language.edits import ErrorCounts, count_errors
    from asrcore.language.lexicon import known_words, pronunciations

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


if __name__ == "__main__":
    _relearn()
