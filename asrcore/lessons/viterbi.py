"""Lesson 5: Viterbi on the talk's two states, and on real frames that are still arriving."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.viterbi import Floats, viterbi
from asrcore.recognition.delft.recnet import FrameRecogniser, HmmSettings
from asrcore.recognition.results import Emissions

STATES = ("/a/", "/b/")
TALK_STAY = 0.8
TALK_FRAMES = (0.1, 0.9)  # the chance of /a/
_START = np.array([0.0, -np.inf])  # in /a/


@dataclass(frozen=True, eq=False)
class Trellis:
    transitions: Floats  # (from, to)
    emissions: Floats  # (frames, states)
    delta: Floats  # (frames + 1, states); row 0 is the start
    survivors: list[list[list[int]]]  # the best path into each of those, its start included

    def best(self, frame: int) -> list[int]:
        return self.survivors[frame][int(self.delta[frame].argmax())]

    def every_path(self, frames: int) -> list[tuple[list[int], float]]:
        """List every path through the first frames with its probability, the likeliest first."""
        paths = np.array([(0, *rest) for rest in product((0, 1), repeat=frames)])
        moves = self.transitions[paths[:, :-1], paths[:, 1:]]
        scores = (moves * self.emissions[np.arange(frames), paths[:, 1:]]).prod(axis=1)
        return [(paths[i].tolist(), float(scores[i])) for i in np.argsort(-scores, kind="stable")]


def two_states(stay_a: float, stay_b: float, chances_of_a: Sequence[float]) -> Trellis:
    """Fill the trellis of the talk's example. All numbers lie strictly between 0 and 1."""
    transitions = np.array([[stay_a, 1 - stay_a], [1 - stay_b, stay_b]])
    emissions = np.array([[chance, 1 - chance] for chance in chances_of_a])
    delta, survivors = [np.exp(_START).tolist()], [[[0], [1]]]
    for frames in range(1, len(emissions) + 1):
        found = [_best_into(state, emissions[:frames], transitions) for state in (0, 1)]
        delta.append([float(np.exp(score)) for _, score in found])
        survivors.append([[0, *path.tolist()] for path, _ in found])
    return Trellis(transitions, emissions, np.array(delta), survivors)


def _best_into(
    state: int, emissions: Floats, transitions: Floats
) -> tuple[NDArray[np.int64], float]:
    """Return the best path that ends in `state`, and log δ, by barring the other state."""
    scores = np.log(emissions)
    scores[-1, 1 - state] = -np.inf
    return viterbi(scores, np.log(transitions), _START)


def path_so_far(
    model: FrameRecogniser, emissions: Emissions, frames: int, hmm: HmmSettings
) -> NDArray[np.int64]:
    """Return what Viterbi would answer if the recording ended after these frames."""
    return model.smooth(replace(emissions, log_probs=emissions.log_probs[:frames]), hmm)


def most_revised_frame(model: FrameRecogniser, emissions: Emissions) -> int:
    """Return a number of frames after which later sound changes much of the best path."""
    final, log_probs = model.smooth(emissions), emissions.log_probs
    gap = log_probs.max(axis=1) - log_probs[np.arange(len(final)), final]

    def revised(frames: int) -> int:
        return int((path_so_far(model, emissions, frames, model.hmm) != final[:frames]).sum())

    # Only the frames where the network most disagrees with the final path are tried.
    return max((np.argsort(-gap)[:6] + 1).tolist(), key=revised)
