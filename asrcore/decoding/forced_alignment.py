"""Forced alignment: the likeliest CTC path that spells a given text (Graves et al., 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Trellis:
    """The states of CTC's trellis: the target's symbols, with a blank before and after each.

    A path stays, moves on by one state, or skips a blank that parts two different symbols.
    It starts in one of the first two states and ends in one of the last two.
    """

    labels: NDArray[np.intp]  # (states,) the output unit of each state; the blank is unit 0
    can_skip: NDArray[np.bool_]  # (states,) whether a state can be reached from two states back

    @classmethod
    def of(cls, target: Sequence[int]) -> "Trellis":
        labels = np.zeros(2 * len(target) + 1, dtype=np.intp)
        labels[1::2] = target
        can_skip = np.zeros(len(labels), dtype=bool)
        can_skip[2:] = labels[2:] != labels[:-2]
        return cls(labels, can_skip)

    def arrivals(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return the scores (3, states) that reach each state by staying, moving and skipping."""
        ways = np.full((3, len(scores)), -np.inf)
        ways[0] = scores
        ways[1, 1:] = scores[:-1]
        ways[2, 2:] = np.where(self.can_skip[2:], scores[:-2], -np.inf)
        return ways

    def start(self) -> NDArray[np.float64]:
        """Return scores before the first step, from which `arrivals` reaches two states."""
        return np.where(np.arange(len(self.labels)) == 0, 0.0, -np.inf)


@dataclass(frozen=True, eq=False)
class Alignment:
    states: NDArray[np.intp]  # (steps,) the trellis state at each step
    path: NDArray[np.intp]  # (steps,) its output unit
    log_prob: float

    def spans(self) -> list[tuple[int, int]]:
        """Return, for each symbol of the target, its first step and the step after its last."""
        symbols = np.arange(1, self.states.max(initial=0) + 1, 2)
        starts, ends = (np.searchsorted(self.states, symbols, side) for side in ("left", "right"))
        return list(zip(starts.tolist(), ends.tolist(), strict=True))


def force_align(log_probs: NDArray[np.float32], target: Sequence[int]) -> Alignment | None:
    """Return the Viterbi path, or None if the target needs more steps than there are."""
    if len(target) > len(log_probs):
        return None
    trellis = Trellis.of(target)
    scores = trellis.start()
    moves = np.zeros((len(log_probs), len(scores)), dtype=np.int8)
    for t, frame in enumerate(log_probs):
        ways = trellis.arrivals(scores)
        moves[t] = ways.argmax(0)
        scores = ways.max(0) + frame[trellis.labels]

    final_states = range(len(scores))[-2:]
    state = last = max(final_states, key=lambda state: scores[state])
    if scores[last] == -np.inf:
        return None
    states = np.zeros(len(log_probs), dtype=np.intp)
    for t in reversed(range(len(log_probs))):
        states[t] = state
        state -= int(moves[t, state])
    return Alignment(states, trellis.labels[states], float(scores[last]))
