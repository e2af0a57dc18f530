"""Make clean speech sound as rooms and cheap microphones do. Training and the sliders share it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.fft import irfft, rfft, rfftfreq
from torch.nn.functional import interpolate

from asrcore.sound.audio import SAMPLE_RATE, Samples

# Ratios that keep a power-of-two FFT quick.
STRETCHES = (7 / 8, 15 / 16, 1.0, 35 / 32, 9 / 8)
TELEPHONE_HZ = (300.0, 3400.0)
ECHO_SAMPLES = SAMPLE_RATE  # the longest room response


@dataclass(frozen=True)
class Augmentation:
    """The `[augmentation]` table of a recipe. Most values are the chance of an effect."""

    noise: float = 0.0
    noise_folder: str = ""  # recordings of noise, used beside synthetic hiss and hum
    reverberation: float = 0.0
    speed: float = 0.0
    band_limit: float = 0.0
    colouring: float = 0.0
    click: float = 0.0
    clipping: float = 0.0
    silence: float = 0.0  # at each end of an utterance
    no_speech: float = 0.0  # extra clips without speech, per utterance
    band_masks: float = 0.0  # per utterance; each hides up to an eighth of the bands
    time_masks: float = 0.0  # per second; each hides up to 150 ms


class Augmenter:
    """Distorts a batch on its own device, with every linear effect in one FFT."""

    def __init__(
        self, settings: Augmentation, noises: Sequence[Samples], device: torch.device
    ) -> None:
        self.settings = settings
        recorded = [torch.from_numpy(noise) for noise in noises if noise.std() > 0]
        self.noise = torch.cat([n / n.std() for n in [*synthetic_noises(), *recorded]]).to(device)

    def __call__(self, waves: Tensor, lengths: Tensor) -> tuple[Tensor, float]:
        """(batch, samples) -> the distorted batch, and the factor by which time was stretched."""
        settings, (rows, samples) = self.settings, waves.shape

        def chosen(chance: float) -> Tensor:
            return torch.rand(rows, 1, device=waves.device) < chance

        def between(low: float, high: float) -> Tensor:
            return torch.empty(rows, 1, device=waves.device).uniform_(low, high)

        loudness = (waves.square().sum(1) / lengths.to(waves.device)).sqrt()[:, None]
        noisy = chosen(settings.noise) | ((loudness == 0) & chosen(0.9))
        loudness = loudness + 1e-6
        waves = waves + noisy * loudness * from_decibels(-between(5, 35)) * self._noise(waves.shape)
        since_click = torch.arange(samples, device=waves.device) - between(0, samples).floor()
        click = chosen(settings.click) & (since_click >= 0) & (since_click < 100 ** between(0, 1))
        waves = waves + click * loudness * between(5, 30) * torch.randn_like(waves)

        size = _fft_size(samples)
        hertz = rfftfreq(size, 1 / SAMPLE_RATE, device=waves.device)
        echo = chosen(settings.reverberation) * from_decibels(-between(0, 15))
        spectrum = rfft(waves, size) * rfft(room_response(between(0.15, 0.8), echo), size)
        low = chosen(settings.band_limit) * between(80, 400)
        high = torch.where(chosen(settings.band_limit), 3400 * 2.2 ** between(0, 1) ** 2, math.inf)
        knots = chosen(settings.colouring) * 4 * torch.randn(rows, 10, device=waves.device)
        colour = interpolate(from_decibels(knots)[None], len(hertz), mode="linear")[0]
        spectrum = spectrum * (band_pass(hertz, low, high) * colour)

        # A longer inverse FFT plays the same spectrum more slowly, like a tape.
        stretch = STRETCHES[torch.randint(len(STRETCHES), ())]
        stretch = stretch if torch.rand(()) < settings.speed else 1.0
        waves = irfft(spectrum, int(size * stretch))[:, : math.ceil(samples * stretch)]

        peak = torch.where(chosen(settings.clipping), between(1, 8), from_decibels(between(-30, 0)))
        waves = waves * (peak / (waves.abs().amax(1, keepdim=True) + 1e-12))
        # Rounding to 16 bits turns the FFT's dust back into digital silence.
        return (waves.clamp(-1, 1) * 32768).round() / 32768, stretch

    def mask(self, features: Tensor) -> Tensor:
        """SpecAugment: hide some bands and some moments of (batch, 10 ms frames, bands)."""
        rows, frames, bands = features.shape

        def spans(size: int, mean_count: float, widest: float) -> Tensor:
            count = math.ceil(mean_count)
            start, width, luck = torch.rand(3, rows, count, 1, device=features.device)
            width = width * (luck * count < mean_count)
            distance = torch.arange(size, device=features.device) - start * size
            return (distance.abs() < width * widest / 2).any(dim=1)

        moments = spans(frames, self.settings.time_masks * frames / 100, 15)
        stripes = spans(bands, self.settings.band_masks, bands / 8)
        return features.masked_fill(moments[:, :, None] | stripes[:, None, :], 0)

    def _noise(self, shape: torch.Size) -> Tensor:
        rows, samples = shape
        stretches = self.noise.unfold(0, samples, 1)
        return stretches[torch.randint(len(stretches), (rows,), device=self.noise.device)]


def degrade(
    samples: Samples,
    snr_db: float | None = None,
    reverb_seconds: float = 0.0,
    telephone: bool = False,
) -> Samples:
    """One clip through a room, pink noise and a telephone line. The same call, the same sound."""
    if snr_db is None and not reverb_seconds and not telephone:
        return samples
    random = torch.Generator().manual_seed(0)
    wave, count = torch.from_numpy(samples), len(samples)
    size, peak = _fft_size(count), wave.abs().max()
    if reverb_seconds:
        room = room_response(torch.tensor([[reverb_seconds]]), torch.ones(1, 1), random)[0]
        wave = irfft(rfft(wave, size) * rfft(room, size))[:count]
    if snr_db is not None:
        loudness = wave.square().mean().sqrt()
        wave = wave + loudness * 10 ** (-snr_db / 20) * coloured_noise(size, 1, random)[:count]
    if telephone:
        line = band_pass(rfftfreq(size, 1 / SAMPLE_RATE), *TELEPHONE_HZ)
        wave = irfft(rfft(wave, size) * line)[:count]
    return (wave * peak / (wave.abs().max() + 1e-12)).numpy()


def from_decibels(decibels: Tensor) -> Tensor:
    return 10 ** (decibels / 20)


def room_response(seconds: Tensor, echo: Tensor, random: torch.Generator | None = None) -> Tensor:
    """The direct sound, then noise that is `echo` times as loud and fades 60 dB in `seconds`."""
    time = torch.arange(ECHO_SAMPLES, device=seconds.device) / SAMPLE_RATE
    tail = torch.randn(len(seconds), ECHO_SAMPLES, generator=random, device=seconds.device)
    tail = tail * from_decibels(-60 * time / seconds) * (time > 0.003)
    return (time == 0) + echo * tail / (tail.norm(dim=1, keepdim=True) + 1e-12)


def band_pass(hertz: Tensor, low: Tensor | float, high: Tensor | float) -> Tensor:
    """The gain at each frequency of a steep Butterworth filter."""
    return ((1 + (low / (hertz + 1)) ** 8) * (1 + (hertz / high) ** 64)).rsqrt()


def coloured_noise(samples: int, slope: float, random: torch.Generator) -> Tensor:
    """Unit loudness, with power falling as 1 / f ** slope: 0 is white, 1 pink and 2 brown."""
    hertz = rfftfreq(samples, 1 / SAMPLE_RATE).clamp(min=50)
    noise = irfft(rfft(torch.randn(samples, generator=random)) * hertz ** (-slope / 2))
    return noise / noise.std()


@cache
def synthetic_noises() -> list[Tensor]:
    """Six minutes of hiss, rumble and mains hum."""
    random, samples = torch.Generator().manual_seed(0), 2**19
    noises = [coloured_noise(samples, slope / 3, random) for slope in range(7)]
    time = torch.arange(samples, dtype=torch.float64) / SAMPLE_RATE
    for mains, harmonics in ((50, 1), (60, 3), (50, 12), (120, 6)):
        k = torch.arange(1, harmonics + 1)[:, None]
        noises.append(((2 * math.pi * mains * k * time).sin() / k).sum(0).float())
    return noises


def _fft_size(samples: int) -> int:
    # Room for the echo, or it would wrap around to the start.
    return 1 << (samples + ECHO_SAMPLES).bit_length()
