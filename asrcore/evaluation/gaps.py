"""Test which groups of utterances differ in their error rates by more than chance.

The variance of each gap comes from the delete-one jackknife over speakers (Efron and Stein, "The
jackknife estimate of variance", 1981), which allows for a speaker who is in both groups. A
bootstrap's percentiles would be too sure of a group of few speakers, and too coarse for many
tests. The number of tests is allowed for as in Holm, "A simple sequentially rejective multiple
test procedure" (1979).
"""

import numpy as np
from numpy.typing import NDArray

LEVEL = 0.05  # the chance of calling any gap significant when there is none
_MOST_SPEAKERS = 5000  # beyond this they are pooled, which keeps the variance and bounds memory
_MOST_DEGREES = 500  # from here on, Student's distribution hardly changes

Floats = NDArray[np.float64]


def significantly_worse(
    group: NDArray[np.intp], speaker: NDArray[np.intp], errors: Floats, words: Floats
) -> NDArray[np.bool_]:
    """Return a matrix that says whether group i has a significantly higher rate than group j.

    Each argument has a value for each utterance. Groups are numbered from 0, and none is empty.
    """
    speaker = speaker % _MOST_SPEAKERS

    def by_speaker_and_group(values: Floats) -> Floats:
        totals = np.zeros((speaker.max() + 1, group.max() + 1))
        np.add.at(totals, (speaker, group), values)
        return totals

    speakers = np.count_nonzero(by_speaker_and_group(np.ones(len(group))), axis=0)
    errors, words = by_speaker_and_group(errors), by_speaker_and_group(words)
    all_errors, all_words = errors.sum(axis=0), words.sum(axis=0).clip(min=1)
    rates = all_errors / all_words
    rates_without_each = (all_errors - errors) / (all_words - words).clip(min=1)
    moves = (rates_without_each - rates) * np.sqrt((speakers - 1) / speakers)
    covariance = moves.T @ moves

    a, b = np.triu_indices(len(rates), 1)
    variance = covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]
    # A few speakers may agree by luck, so no gap is taken to be surer than if words failed singly.
    pooled = (all_errors[a] + all_errors[b]) / (all_words[a] + all_words[b])
    least = pooled * (1 - pooled.clip(max=0.5)) * (1 / all_words[a] + 1 / all_words[b])
    t = (rates[a] - rates[b]) / np.sqrt(np.maximum(variance, least).clip(min=1e-12))
    significant = holm(two_sided_p(t, np.minimum(speakers[a], speakers[b]) - 1))

    worse = np.zeros(covariance.shape, bool)
    worse[a, b], worse[b, a] = significant & (t > 0), significant & (t < 0)
    return worse


def two_sided_p(t: Floats, degrees: NDArray[np.intp]) -> Floats:
    """Return the chance that Student's t with these degrees of freedom lies further from zero.

    With t = sqrt(degrees) * tan(angle), the density is cos(angle) ** (degrees - 1).
    """
    degrees = degrees.clip(1, _MOST_DEGREES)
    nodes, weights = np.polynomial.legendre.leggauss(64)

    def area_beyond(angle: Floats) -> Floats:
        width = np.pi / 2 - angle
        angles = angle[:, None] + width[:, None] * (nodes + 1) / 2
        return width * (np.cos(angles) ** (degrees[:, None] - 1) @ weights)

    return area_beyond(np.arctan(np.abs(t) / np.sqrt(degrees))) / area_beyond(np.zeros(len(t)))


def holm(p_values: Floats) -> NDArray[np.bool_]:
    """Return which of many tests are significant, with a chance of `LEVEL` of any false one."""
    order = np.argsort(p_values)
    passes = p_values[order] <= LEVEL / np.arange(len(order), 0, -1)
    significant = np.empty(len(order), bool)
    significant[order] = np.logical_and.accumulate(passes)
    return significant
