"""Synthetic sounds that are not speech: hiss, hum and music."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.fft import irfft, rfft, rfftfreq

from asrcore.sound.samples import SAMPLE_RATE

MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)  # semitones above the key note


def coloured_noise(samples: int, slope: float, random: torch.Generator) -> Tensor:
    """Return noise whose power falls as 1 / f ** slope: 0 is white, 1 pink and 2 brown."""
    hertz = rfftfreq(samples, 1 / SAMPLE_RATE).clamp(min=50)
    noise = irfft(rfft(torch.randn(samples, generator=random)) * hertz ** (-slope / 2))
    return noise / noise.std()


@cache
def synthetic_noises() -> list[Tensor]:
    """Return six minutes of hiss, rumble and mains hum."""
    random, samples = torch.Generator().manual_seed(0), 2**19
    noises = [coloured_noise(samples, slope / 3, random) for slope in range(7)]
    time = torch.arange(samples, dtype=torch.float64) / SAMPLE_RATE
    for mains, harmonics in ((50, 1), (60, 3), (50, 12), (120, 6)):
        k = torch.arange(1, harmonics + 1)[:, None]
        noises.append(((2 * math.pi * mains * k * time).sin() / k).sum(0).float())
    return noises


@cache
def synthetic_music() -> list[Tensor]:
    """Return six minutes of tunes for one to three made-up instruments.

    A bowed or blown note is a harmonic series, as a vowel is. A network that has never heard
    one takes it for speech.
    """
    random, samples = torch.Generator().manual_seed(0), 10 * SAMPLE_RATE
    pieces = []
    for number in range(36):
        voices = [_tune(samples, random) for _ in range(1 + number % 3)]
        pieces.append(torch.stack(voices).sum(dim=0))
    return pieces


def _tune(samples: int, random: torch.Generator) -> Tensor:
    """Return random notes of a scale, played by one instrument of random range and timbre."""

    def between(low: float, high: float) -> float:
        return low + (high - low) * float(torch.rand((), generator=random))

    time = torch.arange(samples, dtype=torch.float64) / SAMPLE_RATE
    beat = between(0.12, 0.5)
    lengths = beat * torch.randint(1, 4, (math.ceil(time[-1] / beat) + 1,), generator=random)
    starts = (lengths.cumsum(dim=0) - lengths).double()
    note = torch.searchsorted(starts, time, right=True) - 1
    since_start = time - starts[note]

    degrees = torch.randint(len(MAJOR_SCALE), (len(starts),), generator=random)
    key_hz = 65 * 2 ** between(0, 3.5)
    vibrato = between(0, 0.015) * (2 * math.pi * between(4, 7) * time).sin()
    pitch = key_hz * 2 ** (torch.tensor(MAJOR_SCALE)[degrees][note] / 12) * (1 + vibrato)
    phase = (2 * math.pi * pitch.cumsum(dim=0) / SAMPLE_RATE % (2 * math.pi)).float()

    wave, slope = torch.zeros(samples), between(0.5, 2)
    for harmonic in range(1, min(int(SAMPLE_RATE / 4 / key_hz), 24) + 1):
        wave += between(0.2, 1) * harmonic**-slope * (harmonic * phase).sin()
    attack = (since_start / between(0.005, 0.1)).clamp(max=1)
    decay = (-since_start * max(between(-6, 8), 0)).exp()  # none if bowed, quick if plucked
    return wave / wave.std() * (attack * decay).float()
