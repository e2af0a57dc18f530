"""Lesson 1: MFCCs (Davis and Mermelstein, 1980) stage by stage, and the way back to sound."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch.nn.functional import pad

from asrcore.recognition.neural import Array
from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.sound.features import FrontEnd

FRONT_END = FrontEnd()  # as the six networks of the comparison have it
BANDS = FRONT_END.mel.n_mels
USUAL_WINDOW_MS = 1000 * FRONT_END.window_samples // SAMPLE_RATE
WINDOWS_MS = (10, USUAL_WINDOW_MS, 50, 100)  # in a shorter one, some mel filters hold no FFT bin
_RANGE = 1e-8  # of power: 80 dB under the loudest band is silence
_BUZZ_HZ = 110
DCT = np.asarray(FrontEnd(coefficients=BANDS).dct)  # (bands, coefficients); DCT.T undoes it


@dataclass(frozen=True, eq=False)
class Stages:
    """The output of each stage of the front end. Each array but the first two has a row a frame."""

    window: Array
    filters: Array  # (FFT bins, bands)
    frames: Array
    power: Array
    mel: Array
    log_mel: Array
    centred: Array  # with the running mean taken away
    mfccs: Array  # all of them; a network reads the first `FRONT_END.width`

    @property
    def seconds(self) -> float:
        """The length of the window."""
        return len(self.window) / SAMPLE_RATE

    @property
    def hertz(self) -> Array:
        """The frequency of each FFT bin."""
        return np.fft.rfftfreq(len(self.window), 1 / SAMPLE_RATE).astype(np.float32)

    def middle_of(self, frame: int) -> float:
        return frame * FRONT_END.hop + self.seconds / 2

    def frame_at(self, seconds: float) -> int:
        """Return the frame whose middle is nearest to this time."""
        frame = round((seconds - self.seconds / 2) / FRONT_END.hop)
        return min(max(frame, 0), len(self.frames) - 1)

    @property
    def loudest(self) -> float:
        """The time of the frame with the most power."""
        return self.middle_of(int(self.power.sum(axis=1).argmax()))


@torch.inference_mode()
def stages(samples: Samples, window_ms: int = USUAL_WINDOW_MS) -> Stages:
    front_end = _before_dct(window_ms)
    shortfall = max(4 * front_end.window_samples - len(samples), 0)
    wave = pad(torch.from_numpy(samples), (0, shortfall))[None]
    spectrogram, mel_scale = front_end.mel.spectrogram, front_end.mel.mel_scale
    power = spectrogram(wave)
    mel, centred = mel_scale(power)[0].T, front_end(wave)[0].numpy()
    return Stages(
        window=spectrogram.window.numpy(),
        filters=mel_scale.fb.numpy(),
        frames=wave[0].unfold(0, front_end.window_samples, front_end.hop_samples).numpy(),
        power=power[0].T.numpy(),
        mel=mel.numpy(),
        log_mel=(mel + _RANGE * mel.max() + 1e-30).log().numpy(),
        centred=centred,
        mfccs=centred @ DCT,
    )


@cache
def _before_dct(window_ms: int) -> FrontEnd:
    return FrontEnd("log-mel", window_ms=window_ms)


def keep(log_mel: Array, coefficients: int) -> Array:
    """Return the bands that can be rebuilt from their first few MFCCs."""
    return log_mel @ DCT[:, :coefficients] @ DCT[:, :coefficients].T


def share_kept(log_mel: Array, coefficients: int) -> float:
    """Return the share kept of the spectra's variance about each frame's own level."""
    energy = ((log_mel.astype(float) @ DCT)[:, 1:] ** 2).sum(axis=0)
    return float(energy[: coefficients - 1].sum() / max(energy.sum(), 1e-3))


@torch.inference_mode()
def resynthesise(log_mel: Array, buzz: bool, peak: float) -> Samples:
    """Filter a hiss or a buzz by the bands. Pitch and phase are gone, so one must be supplied."""
    length = len(log_mel) * FRONT_END.hop_samples - 1
    source = np.random.default_rng(0).standard_normal(length, np.float32)
    if buzz:
        source[:: SAMPLE_RATE // _BUZZ_HZ] += 60
    filters, window = FRONT_END.mel.mel_scale.fb.numpy(), FRONT_END.mel.spectrogram.window
    power = (np.exp(log_mel - log_mel.max()) / filters.sum(axis=0)) @ filters.T
    framing = len(window), FRONT_END.hop_samples, len(window), window
    spectrum = torch.stft(torch.from_numpy(source), *framing, return_complex=True)
    sound = torch.istft(spectrum * torch.from_numpy(np.sqrt(power).T), *framing).numpy()
    return sound * (peak / np.abs(sound).max())
