"""A formant synthesiser that says digits, in as many voices as an experiment needs.

It follows the source-filter model (Fant, "Acoustic Theory of Speech Production", 1960): pulses pass
through a cascade of resonators, and hiss through one broad band. It sounds like a robot, and is
no model of any group of people.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from asrcore.sound.samples import SAMPLE_RATE, Samples

Floats = NDArray[np.float64]


class Sound(NamedTuple):
    """A steady stretch of speech, as a vocal tract of scale 1 makes it."""

    milliseconds: float
    f1: float  # the formants, in Hz
    f2: float
    f3: float
    voicing: float  # the loudness of the pulses, where a vowel has 1
    hiss: float = 0.0
    hiss_hz: float = 4000.0


# ARPAbet phones. A diphthong is two vowels, and a stop is its closure (in lower case) and a burst.
SOUNDS = {
    "AA": Sound(150, 720, 1200, 2500, 1.0),
    "AH": Sound(110, 640, 1200, 2500, 1.0),
    "AO": Sound(130, 520, 830, 2450, 1.0),
    "AX": Sound(55, 480, 1450, 2500, 0.6),
    "EH": Sound(110, 550, 1750, 2500, 1.0),
    "IH": Sound(90, 400, 1950, 2600, 0.9),
    "IY": Sound(190, 290, 2250, 2950, 0.8),
    "OW": Sound(100, 520, 1000, 2350, 0.9),
    "UW": Sound(180, 320, 1100, 2250, 0.8),
    "R": Sound(90, 400, 1150, 1550, 0.7),
    "W": Sound(85, 320, 680, 2200, 0.5),
    "Y": Sound(75, 330, 2150, 2750, 0.7),
    "N": Sound(85, 230, 1500, 2600, 0.3),
    "F": Sound(110, 350, 1000, 2200, 0.0, 0.05, 3500),
    "TH": Sound(100, 350, 1400, 2550, 0.0, 0.04, 5000),
    "S": Sound(130, 330, 1550, 2600, 0.0, 0.3, 5500),
    "V": Sound(65, 230, 1050, 2200, 0.12, 0.02, 3500),
    "Z": Sound(95, 240, 1550, 2600, 0.15, 0.2, 5500),
    "t": Sound(55, 300, 1750, 2650, 0.0),
    "T": Sound(60, 330, 1750, 2650, 0.0, 0.25, 3800),
    "k": Sound(60, 300, 2150, 2500, 0.0),
    "K": Sound(25, 300, 2000, 2500, 0.0, 0.2, 2200),
    "pause": Sound(120, 450, 1450, 2500, 0.0),
}
DIGITS = {
    "zero": "Z IH R OW W",
    "one": "W AH N",
    "two": "t T UW",
    "three": "TH R IY",
    "four": "F AO R",
    "five": "F AA IH V",
    "six": "S IH k K S",
    "seven": "S EH V AX N",
    "eight": "EH Y t T",
    "nine": "N AA IH N",
}
_HIGHER_FORMANTS = (3400, 4400, 5500, 6500, 7500)
_BANDWIDTHS = (90, 110, 160, 250, 300, 400, 500, 600)
_WINDOW, _HOP = 512, 128  # samples


@dataclass(frozen=True)
class Voice:
    scale: float  # multiplies every formant, as a shorter vocal tract does
    pitch: float  # Hz
    tempo: float
    snr: float  # decibels of speech over the hiss of the room
    accent: Floats  # (sounds, 3): this speaker's own factor for each formant of each sound

    @classmethod
    def draw(cls, scale: float, pitch: float, random: np.random.Generator) -> "Voice":
        """Return a random voice near this scale and pitch."""
        return cls(
            scale=scale * random.lognormal(0, 0.04),
            pitch=pitch * random.lognormal(0, 0.12),
            tempo=random.uniform(0.85, 1.3),
            snr=random.uniform(5, 30),
            accent=random.lognormal(0, 0.1, (len(SOUNDS), 3)),
        )


def say(digits: Sequence[str], voice: Voice, random: np.random.Generator) -> Samples:
    """Return the sound of these digits. No two calls give quite the same."""
    names = " pause ".join(["pause", *(DIGITS[digit] for digit in digits), "pause"]).split()
    sounds = np.array([SOUNDS[name] for name in names])
    sounds[:, 1:4] *= voice.accent[[list(SOUNDS).index(name) for name in names]]
    sounds[:, 1:4] *= random.lognormal(0, 0.03, (len(names), 3))
    seconds = sounds[:, 0] / 1000 / voice.tempo * random.lognormal(0, 0.15, len(names))
    tracks = sounds.repeat(np.ceil(seconds * SAMPLE_RATE / _HOP).astype(int), axis=0).T

    # The tongue moves slowly from one sound to the next, and the sources switch quickly.
    formants = [_smooth(track, 9) for track in tracks[1:4]]
    voicing, hiss, hiss_hz = (_smooth(track, 3) for track in tracks[4:])
    count = (len(voicing) - 1) * _HOP
    hertz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)[:, None] / voice.scale

    tract = 1 / (1 + hertz / 250)  # the glottis and the lips together lose 6 dB an octave
    centres: list[Floats | float] = [*formants, *_HIGHER_FORMANTS]
    for centre, bandwidth in zip(centres, _BANDWIDTHS, strict=True):
        tract = tract * centre**2 / np.hypot(centre**2 - hertz**2, hertz * bandwidth)
    tract = tract / (1 + (hertz / 3500) ** 8)
    band = 1 / (1 + (np.log((hertz + 1) / hiss_hz) / 0.4) ** 4)

    speech = _filtered(_pulses(voice.pitch, count), tract, voicing)
    speech += _filtered(random.normal(size=count), band, hiss)
    speech += random.normal(0, speech.std() * 10 ** (-voice.snr / 20), count)
    return (0.5 * speech / np.abs(speech).max()).astype(np.float32)


def _pulses(pitch: float, count: int) -> Floats:
    """Return glottal pulses with a power of about 1, whose pitch falls as a sentence's does."""
    cycles = np.cumsum(pitch * np.linspace(1.15, 0.85, count)) / SAMPLE_RATE
    pulses = np.diff(np.floor(cycles), prepend=0)
    return (pulses - pulses.mean()) / pulses.std()


def _filtered(source: Floats, gains: Floats, loudness: Floats) -> Floats:
    """Pass a source through a filter that has gains (bins, frames), at each frame's loudness."""
    gains = gains * loudness / np.sqrt(np.mean(gains**2, axis=0))
    window = torch.hann_window(_WINDOW, dtype=torch.float64)
    spectra = torch.from_numpy(source).stft(_WINDOW, _HOP, window=window, return_complex=True)
    return (spectra * torch.from_numpy(gains)).istft(_WINDOW, _HOP, window=window).numpy()


def _smooth(track: Floats, frames: int) -> Floats:
    weights = np.hanning(frames + 2)[1:-1]
    return np.convolve(np.pad(track, frames // 2, mode="edge"), weights / weights.sum(), "valid")
