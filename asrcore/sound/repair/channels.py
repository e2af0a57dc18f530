"""Mix channels to mono. A plain average could cancel the voice or bury it in noise."""

from collections.abc import Sequence

import numpy as np

from asrcore.sound.pauses import fluctuates
from asrcore.sound.samples import Samples

_SILENT = 1e-4  # of the loudest channel's power
_ALIKE = 0.9  # the correlation of channels that carry the same sound


def to_mono(channels: Samples, names: Sequence[str]) -> Samples:
    """Return the average of the useful rows of (channels, samples). `names` are FFmpeg's."""
    if len(channels) == 1:
        return channels[0]
    centred = np.ascontiguousarray(channels, np.float64)
    centred -= centred.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T
    power = covariance.diagonal()
    shared = covariance[power.argmax()]  # with the loudest
    kept = power >= _SILENT * power.max()

    if (np.abs(shared) < _ALIKE * np.sqrt(power * power.max()))[kept].any():
        # Every channel with speech is kept: a telephone call has one speaker in each.
        speaking = np.array([fluctuates(channel) for channel in channels])
        centre = np.equal(names, "FC") & speaking & kept
        if "LFE" in names and centre.any():  # where surround sound keeps its dialogue
            kept = centre
        elif (speaking & kept).any():
            kept &= speaking

    signs = np.where(shared < 0, -1, 1)  # an inverted channel is turned back over
    weights = kept * signs * signs[kept][0] / kept.sum()
    return weights.astype(np.float32) @ channels
