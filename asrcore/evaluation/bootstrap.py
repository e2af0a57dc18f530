"""Confidence intervals of error rates, by the bootstrap over speakers.

The method is that of Bisani and Ney, "Bootstrap estimates for confidence intervals in ASR
performance evaluation" (ICASSP 2004). Whole speakers are drawn with replacement, because one
speaker's utterances succeed or fail together, and drawing utterances would look too sure.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 2000
MIN_GROUPS = 5  # with fewer, a bootstrap says nothing
_MAX_GROUPS = 2000  # beyond this, groups are pooled, which keeps the variance and bounds memory

Interval = tuple[float, float]


@dataclass(frozen=True)
class Difference:
    """The first system's error rate minus the second's, on the same utterances."""

    value: float
    interval: Interval | None

    @property
    def significant(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


def groups(speakers: ArrayLike) -> tuple[NDArray[np.intp], str]:
    """Return each utterance's group number, and whether groups are "speakers" or "utterances"."""
    names = np.asarray(speakers, dtype=str)
    if np.count_nonzero(np.unique(names) != "") < MIN_GROUPS:
        return np.arange(len(names)), "utterances"
    return speaker_numbers(names), "speakers"


def speaker_numbers(speakers: ArrayLike) -> NDArray[np.intp]:
    """Number the speakers from 0. An utterance that names none has a speaker of its own."""
    names = np.asarray(speakers, dtype=str)
    known, numbers = np.unique(names, return_inverse=True)
    unnamed = names == ""
    numbers[unnamed] = len(known) + np.arange(np.count_nonzero(unnamed))
    return np.unique(numbers, return_inverse=True)[1]


def interval(errors: ArrayLike, lengths: ArrayLike, speakers: ArrayLike) -> Interval | None:
    """Return the 95% interval of sum(errors) / sum(lengths), given one of each per utterance."""
    return interval_over(groups(speakers)[0], errors, lengths)


def interval_over(
    group: NDArray[np.intp], errors: ArrayLike, lengths: ArrayLike
) -> Interval | None:
    """Return the same as `interval`, for utterances that `groups` has numbered already."""
    count = min(int(group.max(initial=-1)) + 1, _MAX_GROUPS)
    if count < MIN_GROUPS:
        return None

    def resampled_totals(values: ArrayLike) -> NDArray[np.float64]:
        return _draws(count) @ np.bincount(group % count, np.asarray(values, dtype=float))

    rates = resampled_totals(errors) / np.maximum(resampled_totals(lengths), 1)
    low, high = np.quantile(rates, [0.025, 0.975])
    return float(low), float(high)


def difference(
    errors: ArrayLike, other_errors: ArrayLike, lengths: ArrayLike, speakers: ArrayLike
) -> Difference:
    """Compare two systems on the same draws, so that a hard speaker cancels out."""
    gap = np.asarray(errors) - np.asarray(other_errors)
    total = max(float(np.asarray(lengths).sum()), 1)
    return Difference(float(gap.sum() / total), interval(gap, lengths, speakers))


@lru_cache(maxsize=4)
def _draws(count: int) -> NDArray[np.float64]:
    """Return how often each group is drawn, as (resamples, groups). A fixed seed repeats it."""
    chances = np.full(count, 1 / count)
    return np.random.default_rng(0).multinomial(count, chances, RESAMPLES).astype(float)
