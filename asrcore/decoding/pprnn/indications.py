"""The Delft talk's signs of word starts and errors, from a network that predicts phonemes.

With z the prediction, y the phoneme that came and m the likeliest one, both one-hot:

S_e = Σ (y_i - z_i)²    S_e,mostlikely = Σ (m_i - z_i)²    E_indication = S_e / S_e,mostlikely
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats, Ints

START = 0  # silence: what a predictor reads before the first phoneme and after the last
LOOK_AHEAD = 4  # phonemes that the boundary output reads after the one that it judges
_TINY = 1e-12


class Predicts(Protocol):
    memory_size: int

    def step(self, labels: Ints, memory: Floats) -> tuple[Floats, Floats]:
        """Read one label a row. Return the next label's log probabilities, and the new memory."""


@dataclass(frozen=True, eq=False)
class Reading:
    """A predictor's outputs for a stream of phonemes. Every array has a row per phoneme."""

    labels: Ints
    predictions: Floats  # (phonemes, labels), each made before its phoneme was read
    boundary: Floats  # the trained output's probability that a word starts here

    @property
    def expected(self) -> Ints:
        return self.predictions.argmax(axis=1)

    @property
    def s_e(self) -> Floats:
        return squared_error(self.predictions, self.labels)

    @property
    def e_indication(self) -> Floats:
        return error_indication(self.predictions, self.labels)

    def starts_at_peaks(self, threshold: float, rise: float) -> NDArray[np.bool_]:
        """Parse as the talk does: a word starts where S_e is high, and has grown by `rise`."""
        s_e = self.s_e
        return _with_first((s_e > threshold) & (np.diff(s_e, prepend=0) > rise))

    def starts_by_output(self, threshold: float = 0.5) -> NDArray[np.bool_]:
        return _with_first(self.boundary > threshold)


def squared_error(predictions: Floats, labels: Ints) -> Floats:
    return ((np.eye(predictions.shape[1])[labels] - predictions) ** 2).sum(axis=1)


def error_indication(predictions: Floats, labels: Ints) -> Floats:
    """Return E_indication: 1 for the expected phoneme, and large if another seemed certain."""
    most_likely = squared_error(predictions, predictions.argmax(axis=1))
    return (squared_error(predictions, labels) + _TINY) / (most_likely + _TINY)


def empty_memory(predictor: Predicts) -> Floats:
    return np.zeros((1, predictor.memory_size), np.float32)


def _with_first(starts: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Mark the first phoneme too, which always starts a word."""
    starts[:1] = True
    return starts
