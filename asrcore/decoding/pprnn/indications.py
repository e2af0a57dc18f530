"""What the talk draws from a network that predicts the next phoneme: word starts and errors.

With z the prediction, y the phoneme that came and m the likeliest one, both one-hot:

S_e = Σ (y_i - z_i)²    S_e,mostlikely = Σ (m_i - z_i)²    E_indication = S_e / S_e,mostlikely
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats, Ints

START = 0  # silence: what a predictor reads before the first phoneme and after the last
LOOK_AHEAD = 4  # phonemes that the boundary output hears after the one that it judges
WITNESSES = 4  # phonemes after a suspect that decide between its repairs
_TINY = 1e-12


class Predicts(Protocol):
    memory_size: int

    def step(self, labels: Ints, memory: Floats) -> tuple[Floats, Floats]:
        """Read one label a row. Gives the next label's log probabilities and the new memory."""


@dataclass(frozen=True, eq=False)
class Reading:
    """A stream of phonemes as a predictor met it. Every array has a row per phoneme."""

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
        """The talk's parser: a word starts where S_e is high, and has just grown by `rise`."""
        s_e = self.s_e
        return _first_too((s_e > threshold) & (np.diff(s_e, prepend=0) > rise))

    def starts_by_output(self, threshold: float = 0.5) -> NDArray[np.bool_]:
        return _first_too(self.boundary > threshold)


def squared_error(predictions: Floats, labels: Ints) -> Floats:
    return ((np.eye(predictions.shape[1])[labels] - predictions) ** 2).sum(axis=1)


def error_indication(predictions: Floats, labels: Ints) -> Floats:
    """1 for the phoneme that was expected; large where the network was sure of another."""
    most_likely = squared_error(predictions, predictions.argmax(axis=1))
    return (squared_error(predictions, labels) + _TINY) / (most_likely + _TINY)


class Repair(NamedTuple):
    position: int  # of the suspect, in the stream as it was heard
    kind: Literal["substitution", "deletion"]  # the error that it undoes
    label: int  # goes in the suspect's place, or before it


def find_repairs(
    predictor: Predicts, labels: Sequence[int], threshold: float, gain: float
) -> list[Repair]:
    """Our reconstruction of the talk's rule, from left to right.

    A phoneme whose E_indication passes `threshold` is a suspect. The phoneme that was expected is
    tried in its place, and before it. The better trial stands if it makes the stream around the
    suspect likelier by more than `gain` nats.
    """
    repairs = []
    log_probs, memory = predictor.step(np.array([START]), empty_memory(predictor))
    for position, label in enumerate(labels):
        kept = [label]
        if error_indication(np.exp(log_probs), np.array(kept))[0] > threshold:
            expected = int(log_probs.argmax())
            trials = [[label], [expected], [expected, label]]
            following = labels[position + 1 : position + 1 + WITNESSES]
            scores = _score(predictor, [[*t, *following] for t in trials], log_probs, memory)
            best = int((scores - [0, gain, gain]).argmax())
            if best:
                kept = trials[best]
                repairs.append(
                    Repair(position, "substitution" if best == 1 else "deletion", expected)
                )
        for read in kept:
            log_probs, memory = predictor.step(np.array([read]), memory)
    return repairs


def empty_memory(predictor: Predicts) -> Floats:
    return np.zeros((1, predictor.memory_size), np.float32)


def _score(predictor: Predicts, rows: list[list[int]], log_probs: Floats, memory: Floats) -> Floats:
    """The log probability of each row, as what comes next."""
    longest = max(map(len, rows))
    columns = np.array([row + [START] * (longest - len(row)) for row in rows]).T
    scores, memory = log_probs[0, columns[0]], memory.repeat(len(rows), axis=0)
    for read, coming in pairwise(columns):
        log_probs, memory = predictor.step(read, memory)
        scores = scores + np.where(coming == START, 0, log_probs[np.arange(len(rows)), coming])
    return scores


def _first_too(starts: NDArray[np.bool_]) -> NDArray[np.bool_]:
    starts[:1] = True
    return starts
