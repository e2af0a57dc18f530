"""Make clean speech sound as rooms and cheap microphones do. Training and the sliders share it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.fft import irfft, rfft, rfftfreq
from torch.nn.functional import interpolate, pad

from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.sound.noises import coloured_noise, synthetic_music, synthetic_noises

# Ratios that keep a power-of-two FFT quick.
STRETCHES = (7 / 8, 15 / 16, 1.0, 35 / 32, 9 / 8)
TEMPOS = (0.9, 1.45)  # the range; people hurry more than they drawl
TELEPHONE_HZ = (300.0, 3400.0)
ECHO_SAMPLES = SAMPLE_RATE  # the longest room response
DIRECT_SAMPLES = 48  # 3 ms: what arrives later has been reflected
MEASURED_ROOMS = 0.7  # their share of the reverberation, when there are any


@dataclass(frozen=True)
class Augmentation:
    """The `[augmentation]` table of a recipe. Most values are the chance of an effect."""

    noise: float = 0.0
    noise_folder: str = ""  # recordings of noise, used beside synthetic hiss, hum and music
    reverberation: float = 0.0
    room_folder: str = ""  # impulse responses of real rooms, used beside synthetic ones
    speed: float = 0.0  # which changes the pitch too
    tempo: float = 0.0  # which does not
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
        self,
        settings: Augmentation,
        noises: Sequence[Samples],
        device: torch.device,
        rooms: Sequence[Samples] = (),
    ) -> None:
        self.settings = settings
        recorded = [torch.from_numpy(noise) for noise in noises if noise.std() > 0]
        sounds = [*synthetic_noises(), *synthetic_music(), *recorded]
        self.noise = torch.cat([sound / sound.std() for sound in sounds]).to(device)
        self.room_tails = [measured_tail(room).to(device) for room in rooms]

    def __call__(self, waves: Tensor, lengths: Tensor) -> tuple[Tensor, float]:
        """Return (batch, samples) distorted, and the factor by which time was stretched."""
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
        tails = synthetic_tail(between(0.15, 0.8))
        if self.room_tails:
            picks = torch.randint(len(self.room_tails), (rows,)).tolist()
            measured = torch.stack([self.room_tails[pick] for pick in picks])
            tails = torch.where(chosen(MEASURED_ROOMS), measured, tails)
        spectrum = rfft(waves, size) * rfft(room_response(tails, echo), size)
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

    def change_tempo(self, features: Tensor) -> tuple[Tensor, float]:
        """Drop or repeat frames of (batch, frames, width). Also returns how much faster it is."""
        if torch.rand(()) >= self.settings.tempo:
            return features, 1.0
        tempo = float(torch.empty(()).uniform_(*TEMPOS))
        kept = (torch.arange(int(features.shape[1] / tempo)) * tempo).long()
        return features.index_select(1, kept.to(features.device)), tempo

    def mask(self, features: Tensor) -> Tensor:
        """Hide some bands and moments of (batch, frames, bands), as in Park et al. (2019)."""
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
    """Pass a clip through a room, pink noise and a telephone line, the same way each time."""
    if snr_db is None and not reverb_seconds and not telephone:
        return samples
    random = torch.Generator().manual_seed(0)
    wave, count = torch.from_numpy(samples), len(samples)
    size, peak = _fft_size(count), wave.abs().max()
    if reverb_seconds:
        room = room_response(synthetic_tail(torch.tensor([[reverb_seconds]]), random), 1.0)[0]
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


def synthetic_tail(seconds: Tensor, random: torch.Generator | None = None) -> Tensor:
    """Return a room's reflections for each row, as noise that fades by 60 dB in `seconds`."""
    sample = torch.arange(ECHO_SAMPLES, device=seconds.device)
    noise = torch.randn(len(seconds), ECHO_SAMPLES, generator=random, device=seconds.device)
    return noise * from_decibels(-60 * sample / SAMPLE_RATE / seconds) * (sample > DIRECT_SAMPLES)


def measured_tail(response: Samples) -> Tensor:
    """Return the reflections of a recorded impulse response, whose peak is the direct sound."""
    tail = torch.tensor(response[abs(response).argmax() :][:ECHO_SAMPLES])
    tail[:DIRECT_SAMPLES] = 0
    return pad(tail, (0, ECHO_SAMPLES - len(tail)))


def room_response(tails: Tensor, echo: Tensor | float) -> Tensor:
    """Return impulse responses: the direct sound, then reflections `echo` times as loud."""
    responses = echo * tails / (tails.norm(dim=1, keepdim=True) + 1e-12)
    responses[:, 0] = 1
    return responses


def band_pass(hertz: Tensor, low: Tensor | float, high: Tensor | float) -> Tensor:
    """Return the gain at each frequency of a steep Butterworth filter."""
    return ((1 + (low / (hertz + 1)) ** 8) * (1 + (hertz / high) ** 64)).rsqrt()


def _fft_size(samples: int) -> int:
    # Room for the echo, or it would wrap around to the start.
    return 1 << (samples + ECHO_SAMPLES).bit_length()
