"""The HMM smoother: transitions counted from true labels, and the algorithm of Viterbi (1967).

δ_j(0) = log π_j
δ_j(t) = max_i (δ_i(t-1) + log a_ij) + log b_j(t)
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats

_MOST_LEAVING = 0.95  # even a state of the shortest phone may last another frame


def count_transitions(paths: Iterable[NDArray[np.integer]], states: int) -> NDArray[np.int64]:
    """Count the frames of label i that label j follows. Negative labels are skipped."""
    counts = np.zeros((states, states), np.int64)
    for path in paths:
        known = (path[:-1] >= 0) & (path[1:] >= 0)
        np.add.at(counts, (path[:-1][known], path[1:][known]), 1)
    return counts


def transition_probabilities(counts: NDArray[np.number], self_loop_weight: float = 1.0) -> Floats:
    """Return rows that sum to one, with staying counted `self_loop_weight` times over."""
    weighted = counts.astype(np.float64) + 0.5  # a move that was never seen stays possible
    weighted[np.diag_indices_from(weighted)] *= self_loop_weight
    return weighted / weighted.sum(axis=1, keepdims=True)


def split_states(transitions: Floats, states: int) -> Floats:
    """Return the transitions of an HMM in which each phone is a left-to-right row of `states`.

    State k of phone p is number `p * states + k`. A phone then lasts at least `states` frames.
    Each state is left `states` times as readily as the phone was, which keeps its mean duration.
    """
    if states == 1:
        return transitions
    phones = np.arange(len(transitions))
    leave_phone = 1 - transitions.diagonal()
    leave = np.minimum(states * leave_phone, _MOST_LEAVING)
    split = np.zeros((len(phones), states, len(phones), states))
    split[:, -1, :, 0] = transitions * (leave / leave_phone)[:, None]
    split[phones, -1, phones, 0] = 0
    for k in range(states):
        split[phones, k, phones, k] = 1 - leave
    for k in range(states - 1):
        split[phones, k, phones, k + 1] = leave
    return split.reshape(len(phones) * states, -1)


def viterbi(
    log_emissions: Floats, log_transitions: Floats, log_start: Floats
) -> tuple[NDArray[np.int64], float]:
    """Return the likeliest state of each frame, and that path's log probability.

    `log_start` is where the model stands before the first frame. A tie goes to the lower state,
    deciding from the last frame backwards.
    """
    frames, states = log_emissions.shape
    into = np.ascontiguousarray(log_transitions.T)  # (to, from)
    every_state = np.arange(states)
    came_from = np.empty((frames, states), np.min_scalar_type(states))
    delta = log_start.astype(np.float64)
    for t in range(frames):
        moves = into + delta
        best = moves.argmax(axis=1)
        came_from[t] = best
        delta = moves[every_state, best] + log_emissions[t]

    path = np.empty(frames, np.int64)
    state = delta.argmax()
    for t in reversed(range(frames)):
        path[t] = state
        state = came_from[t, state]
    return path, float(delta.max())
