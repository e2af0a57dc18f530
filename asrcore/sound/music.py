"""Recognise instrumental music, whose notes a speech recogniser would take for vowels.

A small network scores every 40 ms for a voice and for music. One convolution finds gliding and
held harmonics in patches of the spectrogram, and time-delay layers (Waibel et al., 1989) weigh
them over 1.3 s. `scripts/train_music_detector.py` makes the weights.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from safetensors.numpy import load_file

from asrcore.sound.samples import SAMPLE_RATE, Samples

WEIGHTS = Path(__file__).with_name("music.safetensors")
WINDOW, HOP = 512, 320
BINS = 128  # up to 4 kHz, so that a telephone recording looks like any other
PATCH, STRIDE = (4, 12), (2, 4)  # in frames and bins
POOL = 3  # neighbouring patches that share their largest response
DILATIONS = (1, 2, 4, 8)

_SHORTEST = 2 * SAMPLE_RATE  # less cannot be told from one drawn-out word
_LEVEL_FRAMES = 51
_VOICE_STEPS, _MUSIC_STEPS = 5, 25  # a syllable, and a second

Array = NDArray[np.float32]


def is_instrumental(samples: Samples) -> bool:
    """Tell whether there is music somewhere in the samples, and a voice nowhere."""
    if len(samples) < _SHORTEST:
        return False
    voice, music = logits(features(spectra(samples))).T
    return _highest_mean(music, _MUSIC_STEPS) > 0 and _highest_mean(voice, _VOICE_STEPS) < 0


def spectra(samples: Samples) -> NDArray[np.complex64]:
    """Return the short-time spectra, (frames, `BINS`), without the bins of a DC offset."""
    frames = sliding_window_view(samples, WINDOW)[::HOP] * np.hanning(WINDOW).astype(np.float32)
    return np.fft.rfft(frames)[:, 2 : 2 + BINS].astype(np.complex64)


def features(spectra: NDArray[np.complex64]) -> Array:
    """Return log powers relative to the second around them, so that volume does not matter."""
    power = spectra.real**2 + spectra.imag**2
    level = np.convolve(power.mean(axis=1), np.ones(_LEVEL_FRAMES) / _LEVEL_FRAMES, "same")
    relative = power / (level[:, None] + 1e-20).astype(np.float32)
    return np.log(relative + 1e-4) / 4 + 1  # roughly from -1 to 2


def logits(features: Array) -> Array:
    """Return (steps, 2): the log odds of a voice, and of music."""
    weights = _weights()

    def linear(name: str, inputs: Array) -> Array:
        return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    padded = np.pad(features, ((1, 1), (0, 0)))
    patches = sliding_window_view(padded, PATCH)[:: STRIDE[0], :: STRIDE[1]]
    steps, places = patches.shape[:2]
    responses = linear("patches", patches.reshape(steps * places, -1))
    pooled = responses.reshape(steps, places // POOL, POOL, -1).max(axis=2)
    hidden = np.maximum(linear("input", np.maximum(pooled, 0).reshape(steps, -1)), 0)
    for layer, dilation in enumerate(DILATIONS):
        padded = np.pad(hidden, ((dilation, dilation), (0, 0)))
        context = np.hstack([padded[: len(hidden)], hidden, padded[2 * dilation :]])
        hidden = hidden + np.maximum(linear(f"layers.{layer}", context), 0)
    return linear("output", hidden)


@cache
def _weights() -> dict[str, Array]:
    return {name: weight.astype(np.float32) for name, weight in load_file(WEIGHTS).items()}


def _highest_mean(values: Array, steps: int) -> float:
    return float(sliding_window_view(values, steps).mean(axis=1).max())
