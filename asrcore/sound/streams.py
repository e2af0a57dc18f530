"""Resample sound that is still arriving, and notice when the speaker pauses.

Nothing here depends on how the sound is cut into chunks.
"""

import math
from typing import NamedTuple

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asrcore.errors import InputError
from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.sound.pauses import LONGEST_PIECE, cut_at_pauses, has_speech

PAUSE_SECONDS = 0.6

_BLOCK = SAMPLE_RATE // 20
_TAPER = np.hanning(_BLOCK)
_VOICE = slice(8, 200)  # 160 Hz to 4 kHz: above rumble and hum, below most of a hiss
_PAUSE_BLOCKS = round(PAUSE_SECONDS * SAMPLE_RATE / _BLOCK)
_LEAD_IN = 4 * _BLOCK  # the end of a pause is left for the next utterance to begin with
_IDLE = 2 * SAMPLE_RATE  # this much without speech is dropped
_RANGE_DB = 45  # a background further below the voice counts as being this far
_QUIET = 0.18  # of the way from the background up to the voice, in decibels

NO_SOUND: Samples = np.zeros(0, np.float32)


class Resampler:
    """Converts a microphone's rate to `SAMPLE_RATE`, with the filter that files go through."""

    def __init__(self, rate: int) -> None:
        if not 8_000 <= rate <= 384_000:
            raise InputError(f"a microphone at {rate} Hz: the rate must be from 8 to 384 kHz")
        self.rate = rate
        self._filter = av.AudioResampler("flt", "mono", SAMPLE_RATE)

    def feed(self, samples: Samples) -> Samples:
        if not len(samples):
            return NO_SOUND
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], "flt", "mono")
        frame.sample_rate = self.rate
        return self._resample(frame)

    def finish(self) -> Samples:
        return self._resample(None)

    def _resample(self, frame: av.AudioFrame | None) -> Samples:
        pieces = (piece.to_ndarray()[0] for piece in self._filter.resample(frame))
        return np.concatenate([NO_SOUND, *pieces])


class Spoken(NamedTuple):
    """An utterance that was cut from the stream."""

    start: int  # its first sample's place in the stream
    samples: Samples


class PauseFinder:
    """Finds endpoints: it returns each utterance once a pause has followed it."""

    def __init__(self) -> None:
        self.start = 0  # of the stretch that is still open
        self._held = NO_SOUND
        self._levels: list[float] = []  # in decibels, of each block of `_held` looked at so far

    def feed(self, samples: Samples) -> list[Spoken]:
        """Take the next samples, and return the utterances that they complete."""
        self._held = np.concatenate([self._held, samples])
        found = []
        while (end := (len(self._levels) + 1) * _BLOCK) <= len(self._held):
            spectrum = np.abs(np.fft.rfft(self._held[end - _BLOCK : end] * _TAPER))
            self._levels.append(10 * np.log10(np.square(spectrum[_VOICE]).sum() + 1e-12))
            if self._paused() and has_speech(self._held[:end]):
                found.append(self._cut(end - _LEAD_IN))
            elif end > LONGEST_PIECE * SAMPLE_RATE:
                found.append(self._cut(cut_at_pauses(self._held[:end])[0].stop))
            elif end == _IDLE and not has_speech(self._held[:end]):
                self._cut(_IDLE // 2)
        return found

    def finish(self) -> list[Spoken]:
        """Return the utterance that was still open when the stream ended, if there is one."""
        return [self._cut(len(self._held))] if has_speech(self._held) else []

    def _paused(self) -> bool:
        if len(self._levels) < _PAUSE_BLOCKS + 4:
            return False
        levels = np.median(sliding_window_view(self._levels, 3), axis=1)  # a click is not a voice
        voice = levels.max()
        background = max(np.quantile(levels, 0.1), voice - _RANGE_DB)
        quiet = background + _QUIET * (voice - background)
        return bool(levels[1 - _PAUSE_BLOCKS :].max() < quiet)

    def _cut(self, end: int) -> Spoken:
        blocks = math.ceil(end / _BLOCK)
        spoken = Spoken(self.start, self._held[: blocks * _BLOCK].copy())
        self.start += len(spoken.samples)
        self._held, self._levels = self._held[blocks * _BLOCK :], self._levels[blocks:]
        return spoken
