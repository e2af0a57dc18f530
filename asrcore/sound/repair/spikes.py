"""Remove samples that cannot be sound: NaN, infinity, and brief values far beyond the rest.

Left in, one such sample would set the scale of the whole recording, and so silence it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asrcore.sound.samples import SAMPLE_RATE, Samples

_PLAUSIBLE = 2.0  # full scale is 1, and lossy codecs overshoot it a little
_FRAME = SAMPLE_RATE // 100
_SUSTAINED_FRAMES = 6  # even a short vowel lasts this long
_SPIKE = 10  # times the loudest sustained sound
_RINGING = SAMPLE_RATE // 500  # resampling spreads a spike this far to each side


def without_spikes(channels: Samples, file_rate: int) -> Samples:
    """Return (channels, samples) with zeros for the spikes, whatever the scale of the sound."""
    if channels.min() >= -_PLAUSIBLE and channels.max() <= _PLAUSIBLE:  # false with any NaN
        return channels
    sizes = np.abs(channels)
    finite = np.nan_to_num(sizes, posinf=0).max(axis=0)
    peaks = np.maximum.reduceat(finite, np.arange(0, len(finite), _FRAME))
    windows = sliding_window_view(np.pad(peaks, _SUSTAINED_FRAMES), _SUSTAINED_FRAMES)
    sustained = windows.min(axis=1).max()
    spikes = np.isnan(sizes) | (sizes / _SPIKE > max(sustained, _PLAUSIBLE / _SPIKE))
    if file_rate != SAMPLE_RATE:
        padded = np.pad(spikes, ((0, 0), (_RINGING, _RINGING)))
        sliding_window_view(padded, 2 * _RINGING + 1, axis=1).any(axis=2, out=spikes)
    return np.where(spikes, np.float32(0), channels)
