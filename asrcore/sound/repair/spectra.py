"""Change a sound through its short-time spectra."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from asrcore.sound.samples import SAMPLE_RATE, Samples

_EIGHT_BIT_NOISE = (1 / 128) ** 2 / 12  # the power of rounding to such steps
_LEAST_POWER = 0.1  # taking away more would leave stray tones ("musical noise")


def filtered(samples: Samples, hop: int, gain: Callable[[NDArray[Any]], NDArray[Any]]) -> Samples:
    """Return the samples with each bin of their short-time spectra scaled by `gain`.

    `gain` maps powers (frames, bins) to factors. In white noise a bin's power is the variance.
    """
    taper = np.sin(np.pi * np.arange(2 * hop) / (2 * hop)).astype(np.float32)  # squares add to 1
    padded = np.pad(samples, (hop, hop + -len(samples) % hop))
    spectra = np.fft.rfft(sliding_window_view(padded, 2 * hop)[::hop] * taper, norm="ortho")
    spectra *= gain(2 * np.abs(spectra) ** 2)
    pieces: Any = np.fft.irfft(spectra, norm="ortho") * taper
    return (pieces[1:, :hop] + pieces[:-1, hop:]).ravel()[: len(samples)]


def without_rounding_noise(samples: Samples, file_rate: int) -> Samples:
    """Return the samples of an 8-bit file with its hiss, whose level is known, subtracted."""
    noise = _EIGHT_BIT_NOISE * SAMPLE_RATE / file_rate

    def gain(power: NDArray[Any]) -> NDArray[Any]:
        around = np.pad(power, 1, "edge")
        around = around[:-2] + around[1:-1] + around[2:]
        steady = (around[:, :-2] + around[:, 1:-1] + around[:, 2:]) / 9  # the mean of 3 by 3
        return np.sqrt(np.maximum(1 - noise / np.maximum(steady, noise), _LEAST_POWER))

    return filtered(samples, 128, gain)
