"""Where a recording falls quiet, and whether it holds anything that could be speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from asrcore.sound.samples import SAMPLE_RATE, Samples

LONGEST_PIECE = 20.0  # seconds: networks learn from sentences, and Whisper's encoder stops at 30

_FRAME = SAMPLE_RATE // 100
_PAUSE_FRAMES = 30  # longer than the silence inside a "p" or a "t"
_WINDOW = 4 * _FRAME  # long enough for the buzz of mains hum to look steady
_SYLLABLE_WINDOWS = 7
_SWELL = 3.0  # in power
_DIGITAL_SILENCE = 1e-12


def cut_at_pauses(samples: Samples, longest: float = LONGEST_PIECE) -> list[slice]:
    """Pieces of at most `longest` seconds that cover the recording, cut where it is quietest."""
    if len(samples) <= longest * SAMPLE_RATE:
        return [slice(0, len(samples))]
    loudness = np.convolve(np.cbrt(_power(samples)), np.hanning(2 * _PAUSE_FRAMES), "same")
    cuts = cut_at_minima(loudness, int(longest * SAMPLE_RATE / _FRAME) - 1)
    edges = [0, *(cut * _FRAME for cut in cuts), len(samples)]
    return list(map(slice, edges, edges[1:]))


def cut_at_minima(loudness: NDArray[np.floating], longest: int) -> list[int]:
    """Where to cut so that no piece has more than `longest` frames, or less than a quarter."""
    cuts, shortest = [0], max(longest // 4, 1)
    while len(loudness) - cuts[-1] > longest:
        first, last = cuts[-1] + shortest, min(cuts[-1] + longest, len(loudness) - shortest)
        cuts.append(first + int(loudness[first : last + 1].argmin()))
    return cuts[1:]


def has_speech(samples: Samples) -> bool:
    """False for silence, steady noise and clicks: nothing in them swells for a syllable's time.

    Speech under noise still passes, since one band that rises above its own level is enough.
    """
    if len(samples) < _WINDOW:
        return False
    frames = sliding_window_view(samples, _WINDOW)[:: _WINDOW // 2]
    frames = frames[frames.var(axis=1) > _DIGITAL_SILENCE]  # padding is not the background
    if len(frames) < _SYLLABLE_WINDOWS:
        return False
    spectrum = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32))) ** 2
    # Bands from 200 Hz to 4 kHz, wide enough that the power of hiss hardly wavers in them.
    bands = np.add.reduceat(spectrum[:, :160], [8, 40, 88], axis=1)
    bands += 1e-5 * spectrum.sum(axis=1).mean()  # what leaks from a low hum is not a sound
    # A click fills too few frames to move a median.
    sustained = np.median(sliding_window_view(bands, _SYLLABLE_WINDOWS, axis=0), axis=2)
    return bool((sustained.max(axis=0) > _SWELL * np.quantile(sustained, 0.1, axis=0)).any())


def _power(samples: Samples) -> NDArray[np.floating]:
    """Of each 10 ms frame, without its DC offset, and without a copy of the recording."""
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    squares = np.einsum("ij,ij->i", frames, frames) / _FRAME
    return np.maximum(squares - frames.mean(axis=1) ** 2, 0)
