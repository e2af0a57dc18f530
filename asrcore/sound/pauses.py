"""Find where a recording falls quiet, and tell whether it could hold speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from asrcore.sound.music import is_instrumental
from asrcore.sound.samples import SAMPLE_RATE, Samples

LONGEST_PIECE = 20.0  # seconds: networks learn from sentences, and Whisper's encoder stops at 30

_FRAME = SAMPLE_RATE // 100
_PAUSE_FRAMES = 30  # longer than the silence inside a "p" or a "t"
_WINDOW = 4 * _FRAME  # long enough for the buzz of mains hum to look steady
_BAND_EDGES = [8, 40, 88, 160]  # 200 Hz to 4 kHz, in bands so wide that hiss hardly wavers
_SYLLABLE_WINDOWS = 7
_HELD_WINDOWS = 4  # more than a click can reach
_DIGITAL_SILENCE = 1e-12
_VOICED = 0.4  # an autocorrelation that hiss does not reach

_SHORTEST_WORD, _ONE_SYLLABLE, _ONE_WORD = SAMPLE_RATE // 10, SAMPLE_RATE // 4, SAMPLE_RATE
# The least ratio of powers that counts as a change.
_SWELL = 3.0  # from the background to a syllable
_WORD_SWELL = 4.0  # from the weakest frame; a second of hiss stays below it
_VOWEL_SWELL = 1.5  # from the weakest frame; hum stays below it


def cut_at_pauses(samples: Samples, longest: float = LONGEST_PIECE) -> list[slice]:
    """Return pieces of at most `longest` seconds that cover the recording, cut in its pauses."""
    if len(samples) <= longest * SAMPLE_RATE:
        return [slice(0, len(samples))]
    loudness = np.convolve(np.cbrt(_power(samples)), np.hanning(2 * _PAUSE_FRAMES), "same")
    cuts = cut_at_minima(loudness, int(longest * SAMPLE_RATE / _FRAME) - 1)
    edges = [0, *(cut * _FRAME for cut in cuts), len(samples)]
    return list(map(slice, edges, edges[1:]))


def cut_at_minima(loudness: NDArray[np.floating], longest: int) -> list[int]:
    """Return the quietest cuts that leave pieces of a quarter to all of `longest` frames."""
    cuts, shortest = [0], max(longest // 4, 1)
    while len(loudness) - cuts[-1] > longest:
        first, last = cuts[-1] + shortest, min(cuts[-1] + longest, len(loudness) - shortest)
        cuts.append(first + int(loudness[first : last + 1].argmin()))
    return cuts[1:]


def has_speech(samples: Samples) -> bool:
    """Tell whether a piece could hold speech. Silence, steady noise, clicks and music cannot."""
    return fluctuates(samples) and not is_instrumental(samples)


def fluctuates(samples: Samples) -> bool:
    """Tell whether the power in some band changes as it does in a syllable, whatever the volume.

    One band is enough, so speech under loud noise passes.
    """
    samples = np.trim_zeros(samples)
    if len(samples) < _SHORTEST_WORD:
        return False
    frames = sliding_window_view(samples, _WINDOW)[:: _WINDOW // 2]
    audible = frames.var(axis=1) > _DIGITAL_SILENCE  # padding is not the background
    if not audible.any():
        return False
    spectra = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32))) ** 2
    bands = np.add.reduceat(spectra, _BAND_EDGES, axis=1)[:, :-1]
    bands += 1e-5 * spectra[audible].sum(axis=1).mean()  # what leaks from a low hum is not a sound

    # A trimmed word has no background to rise above, so it is compared with its own weakest frame.
    weakest = bands[audible].min(axis=0)
    if len(samples) <= _ONE_SYLLABLE:
        swell = _VOWEL_SWELL if _is_voiced(spectra) else _WORD_SWELL
        return bool((bands.max(axis=0) > swell * weakest).any())
    if len(samples) <= _ONE_WORD:
        held = sliding_window_view(bands, _HELD_WINDOWS, axis=0).min(axis=2)
        if (held.max(axis=0) > _WORD_SWELL * weakest).any():
            return True

    if audible.sum() < _SYLLABLE_WINDOWS:
        return False
    background = np.quantile(_running_median(bands[audible]), 0.1, axis=0)
    return bool((_running_median(bands).max(axis=0) > _SWELL * background).any())


def _is_voiced(spectra: NDArray[np.floating]) -> bool:
    """Tell whether most frames repeat themselves at a pitch between 70 and 400 Hz."""
    above_rumble = np.arange(spectra.shape[1]) >= _BAND_EDGES[0]
    autocorrelation = np.fft.irfft(spectra * above_rumble)
    peaks = autocorrelation[:, SAMPLE_RATE // 400 : SAMPLE_RATE // 70].max(axis=1)
    return bool(np.mean(peaks > _VOICED * autocorrelation[:, 0]) >= 0.5)


def _running_median(bands: NDArray[np.floating]) -> NDArray[np.floating]:
    """Return the median over a syllable's time, which a click is too short to move."""
    return np.median(sliding_window_view(bands, _SYLLABLE_WINDOWS, axis=0), axis=2)


def _power(samples: Samples) -> NDArray[np.floating]:
    """Return the variance of each 10 ms frame, without making a copy of the recording."""
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    squares = np.einsum("ij,ij->i", frames, frames) / _FRAME
    return np.maximum(squares - frames.mean(axis=1) ** 2, 0)
