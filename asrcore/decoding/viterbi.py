"""The HMM smoother: a state per phone, transitions counted from true labels, and Viterbi.

δ_j(0) = log π_j
δ_j(t) = max_i (δ_i(t-1) + log a_ij) + log b_j(t)
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats


def count_transitions(paths: Iterable[NDArray[np.integer]], states: int) -> NDArray[np.int64]:
    """How often a frame of label i is followed by one of label j. Negative labels are skipped."""
    counts = np.zeros((states, states), np.int64)
    for path in paths:
        known = (path[:-1] >= 0) & (path[1:] >= 0)
        np.add.at(counts, (path[:-1][known], path[1:][known]), 1)
    return counts


def transition_probabilities(counts: NDArray[np.number], self_loop_weight: float = 1.0) -> Floats:
    """Rows that sum to one, with staying counted `self_loop_weight` times over."""
    weighted = counts.astype(np.float64) + 0.5  # a move that was never seen stays possible
    weighted[np.diag_indices_from(weighted)] *= self_loop_weight
    return weighted / weighted.sum(axis=1, keepdims=True)


def viterbi(
    log_emissions: Floats, log_transitions: Floats, log_start: Floats
) -> tuple[NDArray[np.int64], float]:
    """The likeliest state of each frame, and that path's log probability.

    `log_start` is where the model stands before the first frame. A tie goes to the lower state,
    deciding from the last frame backwards.
    """
    frames, states = log_emissions.shape
    into, everywhere = np.ascontiguousarray(log_transitions.T), np.arange(states)
    came_from = np.empty((frames, states), np.min_scalar_type(states))
    delta = log_start.astype(np.float64)
    for t in range(frames):
        moves = into + delta  # (to, from)
        came_from[t] = best = moves.argmax(axis=1)
        delta = moves[everywhere, best] + log_emissions[t]

    path, state = np.empty(frames, np.int64), delta.argmax()
    for t in reversed(range(frames)):
        path[t], state = state, came_from[t, state]
    return path, float(delta.max())
