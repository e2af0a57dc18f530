"""How likely each word is to be right: a logistic regression over a few signs of trouble."""

from collections.abc import Sequence

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.decoding.lattice import Timed

SIGNS = (
    "constant",
    "log odds in the lattice",
    "the lower log odds of its neighbours",
    "how far the path strays from each frame's best label",
    "how sure those best labels are",
    "whether the letters' best path has the word too",
    "log probability in the language model",
    "log of its length",
)


def evidence(
    words: Sequence[Timed],
    posteriors: Sequence[float],
    on_path: Floats,
    best: Floats,
    spelled: Sequence[Timed],
    language: Floats,
) -> Floats:
    """(words, SIGNS). `on_path` and `best` are each frame's chosen and top log probabilities."""
    shares = np.clip(posteriors, 1e-3, 1 - 1e-3)
    odds = np.log(shares / (1 - shares))
    padded = np.pad(odds, 1, constant_values=odds.max(initial=0))
    starts, ends = np.array([(w.start, w.end) for w in words], int).reshape(-1, 2).T

    def total(values: Floats) -> Floats:
        sums = np.append([0], values.cumsum())
        return sums[ends] - sums[starts]

    agreed = [
        any(word == s.word and start < s.end and s.start < end for s in spelled)
        for word, start, end in words
    ]
    return np.column_stack(
        [
            np.ones(len(words)),
            odds,
            np.minimum(padded[:-2], padded[2:]),
            -np.log1p(np.maximum(total(best - on_path), 0)),
            total(best) / (ends - starts),
            agreed,
            np.maximum(language[: len(words)], -20),
            np.log([len(timed.word) for timed in words]),
        ]
    )


def confidences(signs: Floats, calibration: Sequence[float]) -> Floats:
    return (1 + np.tanh(signs @ np.array(calibration) / 2)) / 2  # the logistic function


def calibrate(signs: Floats, right: Floats) -> tuple[float, ...]:
    """The weights under which the words that were `right` are likeliest, by Newton's method."""
    weights, ridge = np.zeros(len(SIGNS)), 0.1 * np.eye(len(SIGNS))
    for _ in range(25):
        p = confidences(signs, weights.tolist())
        curvature = (signs.T * p * (1 - p)) @ signs + ridge
        weights += np.linalg.solve(curvature, signs.T @ (right - p) - ridge @ weights)
    return tuple(weights.round(4).tolist())
