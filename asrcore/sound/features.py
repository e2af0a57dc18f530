"""The causal front end: samples in, normalised MFCCs or log-mel bands out.

A frame depends on no later sample, so a whole clip is just one chunk of a stream.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchaudio.functional import create_dct
from torchaudio.transforms import MelSpectrogram

from asrcore.errors import InputError
from asrcore.sound.audio import SAMPLE_RATE

Distortion = Callable[[Tensor], Tensor]

# These windows leak a constant into FFT bins 0 and 1 only, and the lowest mel filter starts
# above both, so a DC offset changes nothing.
WINDOWS = {"hann": torch.hann_window, "hamming": torch.hamming_window}
LOWEST_HZ, HIGHEST_HZ = 50, 7800

DIGITAL_SILENCE = 1e-10  # far below the power of 16-bit rounding noise
FLOOR = -10.0  # natural log: 43 dB under the running mean, all quiet looks alike
MEMORY_SECONDS = 6.0
TRUST_SECONDS = 0.5  # after this much sound, half of the mean spectrum's shape is removed


class SpeechFrontEnd(nn.Module, ABC):
    """Its `forward(waves, lengths, distort)` turns (batch, samples) into (batch, frames, width)."""

    name: str  # of its features, for a reader
    width: int
    hop: float  # seconds from one frame to the next

    @abstractmethod
    def frames(self, samples: Tensor) -> Tensor:
        """Return how many frames clips of these lengths give."""


class FrontEndState(NamedTuple):
    samples: Tensor  # (batch, n): received, but not yet a whole frame
    sums: Tensor  # (batch, 1, bands + 2): the running mean's totals


class FrontEnd(SpeechFrontEnd):
    def __init__(
        self,
        kind: str = "mfcc",
        bands: int = 40,
        coefficients: int = 26,
        window: str = "hann",
        window_ms: int = 25,
        hop_ms: int = 10,
    ) -> None:
        super().__init__()
        if kind not in ("mfcc", "log-mel") or window not in WINDOWS:
            raise InputError("features: the kind is mfcc or log-mel, the window hann or hamming")
        self.name = "MFCCs" if kind == "mfcc" else "log-mel bands"
        self.width = coefficients if kind == "mfcc" else bands
        self.hop = hop_ms / 1000
        self.window_samples = SAMPLE_RATE * window_ms // 1000
        self.hop_samples = SAMPLE_RATE * hop_ms // 1000
        self.mel = MelSpectrogram(
            SAMPLE_RATE,
            n_fft=self.window_samples,
            hop_length=self.hop_samples,
            f_min=LOWEST_HZ,
            f_max=HIGHEST_HZ,
            n_mels=bands,
            window_fn=WINDOWS[window],
            center=False,
        )
        self.dct: Tensor | None
        self.register_buffer(
            "dct", create_dct(coefficients, bands, "ortho") if kind == "mfcc" else None
        )

    def frames(self, samples: Tensor) -> Tensor:
        return ((samples - self.window_samples) // self.hop_samples + 1).clamp(min=0)

    def forward(
        self, waves: Tensor, lengths: Tensor | None = None, distort: Distortion | None = None
    ) -> Tensor:
        """Turn (batch, samples) into (batch, frames, width). Being causal, it ignores `lengths`."""
        return self.stream(waves, None, distort)[0]

    def stream(
        self, waves: Tensor, state: FrontEndState | None, distort: Distortion | None = None
    ) -> tuple[Tensor, FrontEndState]:
        """Return the frames that this chunk completes, and the state for the next chunk."""
        sums = waves.new_zeros(len(waves), 1, self.mel.n_mels + 2)
        if state is not None:
            waves, sums = torch.cat([state.samples, waves], dim=1), state.sums
        if waves.shape[1] < self.window_samples:
            return waves.new_zeros(len(waves), 0, self.width), FrontEndState(waves, sums)

        power = self.mel(waves).transpose(1, 2)  # (batch, frames, bands)
        features, sums = self._normalise(power, sums)
        if distort:
            features = distort(features)
        if self.dct is not None:
            features = features @ self.dct
        return features, FrontEndState(waves[:, power.shape[1] * self.hop_samples :], sums)

    def _normalise(self, power: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
        """Take logarithms and subtract their running mean, which removes gain and microphone."""
        level = power.mean(dim=2, keepdim=True)
        audible = level > DIGITAL_SILENCE
        log_mel = (power + 1e-6 * level + 1e-30).log()

        # Loud frames count for more, so a long pause does not drag the mean down.
        weight = audible * level ** (1 / 3)
        terms = torch.cat([weight * log_mel, weight, weight**2], dim=2)
        sums = _fading_sums(terms, sums, self.hop / MEMORY_SECONDS)
        total, total_of_squares = sums[..., -2:-1] + 1e-15, sums[..., -1:] + 1e-30
        mean = sums[..., :-2] / total

        # At first the mean spectrum is just the first phoneme, so its shape is trusted gradually.
        seconds = self.hop * total**2 / total_of_squares
        gain = mean.mean(dim=2, keepdim=True)
        mean = gain + (mean - gain) * seconds / (seconds + TRUST_SECONDS)
        return torch.where(audible, log_mel - mean, FLOOR).clamp(min=FLOOR), sums[:, -1:]


def _fading_sums(terms: Tensor, before: Tensor, fade: float) -> Tensor:
    """Return s[t] = exp(-fade) * s[t - 1] + terms[t], in blocks that suit single precision."""
    blocks = []
    for block in terms.split(1024, dim=1):
        growth = (fade * torch.arange(1, block.shape[1] + 1, device=block.device)).exp()[:, None]
        blocks.append((before + (block * growth).cumsum(dim=1)) / growth)
        before = blocks[-1][:, -1:]
    return torch.cat(blocks, dim=1)
