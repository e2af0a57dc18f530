"""Where a recording falls quiet, and whether it holds anything that could be speech."""

import numpy as np
from numpy.typing import NDArray

from asrcore.sound.audio import SAMPLE_RATE, Samples

LONGEST_PIECE = 20.0  # seconds: networks learn from sentences, and Whisper's encoder stops at 30

_FRAME = SAMPLE_RATE // 100
_PAUSE_FRAMES = 30  # longer than the silence inside a "p" or a "t"
_SYLLABLE_FRAMES = 6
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
    size = 2 * _FRAME
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    frames = frames[frames.var(axis=1) > _DIGITAL_SILENCE]  # padding is not the background
    span = _SYLLABLE_FRAMES
    if len(frames) < span:
        return False
    spectrum = np.abs(np.fft.rfft(frames * np.hanning(size).astype(np.float32))) ** 2
    # Bands from 200 Hz to 4 kHz, wide enough that the power of hiss hardly wavers in them.
    bands = np.add.reduceat(spectrum[:, :80], [4, 20, 44], axis=1)
    windows = np.lib.stride_tricks.sliding_window_view(bands, span, axis=0)
    sustained = np.median(windows, axis=2)  # a click fills too few frames to move a median
    return bool((sustained.max(axis=0) > 3.5 * np.quantile(sustained, 0.2, axis=0)).any())


def _power(samples: Samples) -> NDArray[np.floating]:
    """Of each 10 ms frame, without its DC offset, and without a copy of the recording."""
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    squares = np.einsum("ij,ij->i", frames, frames) / _FRAME
    return np.maximum(squares - frames.mean(axis=1) ** 2, 0)
