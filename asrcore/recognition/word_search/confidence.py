"""Estimate the chance that each word is right, by logistic regression over a few features."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.decoding.lattice import TimedWord


def confidence_features(
    words: Sequence[TimedWord],
    posteriors: Sequence[float],
    on_path: Floats,
    best: Floats,
    greedy: Sequence[TimedWord],
    language: Floats,
) -> Floats:
    """Return (words, features), in the order of the weights in `BeamSettings.calibration`.

    `on_path` and `best` are the log probabilities of each frame's chosen and likeliest label.
    """
    clipped = np.clip(posteriors, 1e-3, 1 - 1e-3)
    odds = np.log(clipped / (1 - clipped))
    padded = np.pad(odds, 1, constant_values=odds.max(initial=0))
    frames = [slice(word.start, word.end) for word in words]
    straying = [max((best[span] - on_path[span]).sum(), 0) for span in frames]
    return np.column_stack(
        [
            np.ones(len(words)),
            odds,  # in the lattice
            np.minimum(padded[:-2], padded[2:]),  # those of its less certain neighbour
            -np.log1p(straying),  # how closely its path keeps to the likeliest labels
            [best[span].mean() for span in frames],  # how certain those labels are
            [any(map(word.matches, greedy)) for word in words],
            np.maximum(language[: len(words)], -20),  # its log probability in the language model
            np.log([len(word.word) for word in words]),
        ]
    )


def confidences(features: Floats, calibration: Sequence[float]) -> Floats:
    return (1 + np.tanh(features @ np.array(calibration) / 2)) / 2  # the logistic function


def calibrate(features: Floats, right: NDArray[np.bool_]) -> tuple[float, ...]:
    """Return the weights that best predict which words were `right`, by Newton's method."""
    weights, ridge = np.zeros(features.shape[1]), 0.1 * np.eye(features.shape[1])
    for _ in range(25):
        p = confidences(features, weights.tolist())
        gradient = features.T @ (right - p) - ridge @ weights
        curvature = (features.T * p * (1 - p)) @ features + ridge
        weights += np.linalg.solve(curvature, gradient)
    return tuple(weights.round(4).tolist())


def cross_calibrate(
    clips: Sequence[Floats], verdicts: Sequence[NDArray[np.bool_]]
) -> tuple[tuple[float, ...], Floats, NDArray[np.bool_]]:
    """Take each clip's features and verdicts. Return the calibration, confidences and verdicts.

    So that they can be judged fairly, each half's confidences use a calibration of the other half.
    """
    features, right = np.concatenate(clips), np.concatenate(verdicts)
    in_even_clip = (np.arange(len(clips)) % 2 == 0).repeat([len(clip) for clip in clips])
    held_out = np.empty(len(right))
    for half in (in_even_clip, ~in_even_clip):
        held_out[half] = confidences(features[half], calibrate(features[~half], right[~half]))
    return calibrate(features, right), held_out, right
