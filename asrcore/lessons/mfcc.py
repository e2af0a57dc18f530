"""Lesson 1: MFCCs (Davis and Mermelstein, 1980) stage by stage, and the way back to sound."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import pad

from asrcore.recognition.neural import Array
from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.sound.features import FrontEnd

FRONT_END = FrontEnd()  # as the six networks of the comparison have it
BANDS = FRONT_END.mel.n_mels
_BEFORE_DCT, _WHOLE_DCT = FrontEnd("log-mel"), FrontEnd(coefficients=BANDS)
_RANGE = 1e-8  # of power: 80 dB under the loudest band is silence
_BUZZ_HZ = 110

WINDOW: Array = FRONT_END.mel.spectrogram.window.numpy()
FILTERS: Array = FRONT_END.mel.mel_scale.fb.numpy()  # (FFT bins, bands)
DCT = np.asarray(_WHOLE_DCT.dct)  # (bands, coefficients); its transpose undoes it
HERTZ = np.fft.rfftfreq(len(WINDOW), 1 / SAMPLE_RATE)


@dataclass(frozen=True, eq=False)
class Stages:
    """The output of each stage of the front end. Each array has a row per frame."""

    frames: Array
    power: Array
    mel: Array
    log_mel: Array
    centred: Array  # with the running mean taken away
    mfccs: Array  # all of them; a network reads the first `FRONT_END.width`

    @property
    def loudest(self) -> int:
        return int(self.log_mel.mean(axis=1).argmax())


@torch.inference_mode()
def stages(samples: Samples) -> Stages:
    shortfall = max(4 * len(WINDOW) - len(samples), 0)
    wave = pad(torch.from_numpy(samples), (0, shortfall))[None]
    mel = FRONT_END.mel(wave)[0].T
    return Stages(
        wave[0].unfold(0, len(WINDOW), FRONT_END.hop_samples).numpy(),
        FRONT_END.mel.spectrogram(wave)[0].T.numpy(),
        mel.numpy(),
        (mel + _RANGE * mel.max() + 1e-30).log().numpy(),
        _BEFORE_DCT(wave)[0].numpy(),
        _WHOLE_DCT(wave)[0].numpy(),
    )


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
    power = (np.exp(log_mel - log_mel.max()) / FILTERS.sum(axis=0)) @ FILTERS.T
    framing = len(WINDOW), FRONT_END.hop_samples, len(WINDOW), torch.from_numpy(WINDOW)
    spectrum = torch.stft(torch.from_numpy(source), *framing, return_complex=True)
    sound = torch.istft(spectrum * torch.from_numpy(np.sqrt(power).T), *framing).numpy()
    return sound * (peak / np.abs(sound).max())
