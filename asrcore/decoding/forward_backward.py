"""The forward-backward algorithm (Baum et al., 1970), in the notation of Rabiner (1989).

Where Viterbi keeps the best path into a state, this adds up all of them.

α_j(t) = Σ_i α_i(t-1) a_ij b_j(t)
β_i(t) = Σ_j a_ij b_j(t+1) β_j(t+1)
γ_j(t) = α_j(t) β_j(t) / P
"""

from typing import NamedTuple

import numpy as np

from asrcore.decoding.beam import Floats


class PathSums(NamedTuple):
    """Sums over an HMM's paths. Row 0 of each array is the start, and row t follows frame t."""

    log_alpha: Floats  # (frames + 1, states): the ways to reach a state
    log_beta: Floats  # the ways to finish from it
    log_total: float  # all paths

    @property
    def gamma(self) -> Floats:
        """The share of the total that passes through each state."""
        return np.exp(self.log_alpha + self.log_beta - self.log_total)


def forward_backward(log_emissions: Floats, log_transitions: Floats, log_start: Floats) -> PathSums:
    """Sum the paths among which `viterbi` chooses, given the same arguments."""
    frames, states = log_emissions.shape
    transitions = np.exp(log_transitions)  # (from, to)
    alpha, beta = np.empty((frames + 1, states)), np.zeros((frames + 1, states))
    alpha[0] = log_start
    with np.errstate(divide="ignore"):  # a state that cannot be reached has a log of -inf
        for t in range(frames):
            alpha[t + 1] = _log_product(alpha[t], transitions) + log_emissions[t]
        for t in reversed(range(frames)):
            beta[t] = _log_product(beta[t + 1] + log_emissions[t], transitions.T)
    return PathSums(alpha, beta, float(np.logaddexp.reduce(alpha[-1])))


def _log_product(log_vector: Floats, matrix: Floats) -> Floats:
    """Return log(vector @ matrix). The largest term is taken out first, or all would underflow."""
    largest = log_vector.max()
    return np.log(np.exp(log_vector - largest) @ matrix) + largest
