"""Lesson 5: Viterbi and forward-backward, on the talk's two states and on real frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.forward_backward import PathSums, forward_backward
from asrcore.decoding.viterbi import Floats, viterbi
from asrcore.lessons.ties import leaders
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
    sums: PathSums

    def ways_in(self, frame: int, state: int) -> list[int]:
        """Return the state before this one on the best path into it, or both if they tie."""
        return leaders(enumerate(self.delta[frame - 1] * self.transitions[:, state]))

    def best_paths(self, frames: int) -> list[list[int]]:
        """Trace back from this frame, and return the best path, or all that tie for best."""
        paths = [[state] for state in leaders(enumerate(self.delta[frames]))]
        for t in range(frames, 0, -1):
            paths = [[before, *path] for path in paths for before in self.ways_in(t, path[0])]
        return paths

    def every_path(self, frames: int) -> list[tuple[list[int], float]]:
        """List every path through the first frames with its probability, the likeliest first."""
        paths = np.array([(0, *rest) for rest in product((0, 1), repeat=frames)])
        moves = self.transitions[paths[:, :-1], paths[:, 1:]]
        scores = (moves * self.emissions[np.arange(frames), paths[:, 1:]]).prod(axis=1)
        return [(paths[i].tolist(), float(scores[i])) for i in np.argsort(-scores, kind="stable")]

    def likeliest_states(self) -> list[list[int]]:
        """Return the state with the highest γ at the start and in each frame, or both in a tie."""
        return [leaders(enumerate(shares)) for shares in self.sums.gamma]


def two_states(stay_a: float, stay_b: float, chances_of_a: Sequence[float]) -> Trellis:
    """Fill the trellis of the talk's example. All numbers lie strictly between 0 and 1."""
    transitions = np.array([[stay_a, 1 - stay_a], [1 - stay_b, stay_b]])
    emissions = np.array([[chance, 1 - chance] for chance in chances_of_a])
    log_delta = [_START.tolist()]
    for frames in range(1, len(emissions) + 1):
        log_delta.append([_best_into(state, emissions[:frames], transitions) for state in (0, 1)])
    sums = forward_backward(np.log(emissions), np.log(transitions), _START)
    return Trellis(transitions, emissions, np.exp(log_delta), sums)


def _best_into(state: int, emissions: Floats, transitions: Floats) -> float:
    """Return log δ of `state` after these frames, by barring the other state in the last."""
    scores = np.log(emissions)
    scores[-1, 1 - state] = -np.inf
    return viterbi(scores, np.log(transitions), _START)[1]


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


class PhoneSums(NamedTuple):
    """Forward-backward over real frames, beside Viterbi. A phone's states are added together."""

    alpha: Floats  # (frames, phones); each frame's row is scaled to sum to one
    gamma: Floats
    best_path: NDArray[np.int64]
    log_best_share: float  # of the total, in the best path alone

    @property
    def gamma_on_path(self) -> Floats:
        return self.gamma[np.arange(len(self.gamma)), self.best_path]


def sum_real_paths(model: FrameRecogniser, emissions: Emissions, hmm: HmmSettings) -> PhoneSums:
    """Sum the paths of the HMM through which `model.smooth` finds the best one."""
    inputs = model.hmm_inputs(emissions, hmm)
    sums, (path, log_best) = forward_backward(*inputs), viterbi(*inputs)

    def by_phone(shares: Floats) -> Floats:
        return shares[1:].reshape(len(path), -1, hmm.states).sum(axis=2).astype(np.float32)

    alpha = np.exp(sums.log_alpha - np.logaddexp.reduce(sums.log_alpha, axis=1, keepdims=True))
    return PhoneSums(
        by_phone(alpha), by_phone(sums.gamma), path // hmm.states, log_best - sums.log_total
    )
