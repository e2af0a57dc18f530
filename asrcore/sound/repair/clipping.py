"""Notice speech that was recorded far too loud, and restore the peaks that were cut from it."""

import numpy as np
from numpy.typing import NDArray

from asrcore.sound.repair.spectra import filtered
from asrcore.sound.samples import SAMPLE_RATE, Samples

_HEAVY = 0.12  # the share of the loud samples that lie at the ceiling
_LOOKED_AT = 100_000  # samples, evenly spread: enough for a histogram
_COUNTED = 60 * SAMPLE_RATE  # crests are measured this much at a time, to save memory

_HOP = 512
_BLOCK, _MARGIN = 128 * _HOP, 4 * _HOP
_THRESHOLDS = np.geomspace(1, 0.01, 30, dtype=np.float32)  # in units of the ceiling
_MOMENTUM = 0.97


def clipping_level(samples: Samples) -> float | None:
    """Return the amplitude at which the samples were clipped, or None unless clipping is heavy.

    In speech, larger samples are always rarer. Clipping piles them up at a ceiling, and the pile
    is still there after a change of volume, rate or codec has roughened the flat tops.
    """
    sizes = np.abs(samples[:: len(samples) // _LOOKED_AT + 1])
    sizes = sizes[sizes > 0.05 * sizes.max()]  # so that pauses do not count
    if len(sizes) < SAMPLE_RATE // 10:
        return None
    top = np.quantile(sizes, 1 - _HEAVY / 4)
    small, large, piled = (
        np.mean((sizes > low * top) & (sizes <= (low + 0.15) * top)) for low in (0.2, 0.6, 0.851)
    )
    if piled < max(_HEAVY, 1.2 * large) or small <= 0.9 * large:  # tones lack small samples
        return None
    level = 0.9 * float(np.median(sizes[sizes > 0.8 * top]))

    # A loud beep piles up too, but its crests are all equally long.
    blocks = (samples[start : start + _COUNTED] for start in range(0, len(samples), _COUNTED))
    crests = np.concatenate([_run_lengths(block > level) for block in blocks])
    if not len(crests):
        return None
    short, long = np.quantile(crests, [0.2, 0.8])
    return level if long > 1.5 * short + 1 else None


def _run_lengths(flags: NDArray[np.bool_]) -> NDArray[np.int32]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return np.diff(edges)[::2].astype(np.int32)


def declip(samples: Samples, level: float) -> None:
    """Redraw the samples beyond `level` in place, and leave the others as they are."""
    before = samples[:0]  # the end of the last block, as it was recorded
    for start in range(0, len(samples), _BLOCK):
        block = samples[start : start + _BLOCK]
        restored = _restore(np.append(before, samples[start : start + _BLOCK + _MARGIN]), level)
        restored = restored[len(before) : len(before) + _BLOCK]
        before = block[-_MARGIN:].copy()
        block[:] = restored


def _restore(known: Samples, level: float) -> Samples:
    """Return a block with its peaks restored, by iterative shrinkage of its spectra.

    Speech has a few strong harmonics, and clipping adds many weak ones. Each iteration fades the
    weak ones, then puts back the samples that are known. The threshold starts high, to find the
    outline of the peaks, and falls to let the detail in.
    """
    lowest = np.where(known < -level, -np.inf, np.minimum(known, level))
    highest = np.where(known > level, np.inf, np.maximum(known, -level))
    estimate = previous = known
    for threshold in level * _THRESHOLDS:
        ahead = estimate + _MOMENTUM * (estimate - previous)  # saves many iterations
        estimate, previous = np.clip(_fade_weak(ahead, threshold), lowest, highest), estimate
    return estimate


def _fade_weak(samples: Samples, threshold: float) -> Samples:
    weak = 2 * threshold**2
    return filtered(samples, _HOP, lambda power: 1 - weak / np.maximum(power, weak))
