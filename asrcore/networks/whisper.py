"""Whisper's encoder (Radford et al., OpenAI) as a frozen front end.

Whisper pads every clip to 30 s. Here it runs on the clip's own length, which is much quicker.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, pad, scaled_dot_product_attention
from torchaudio.transforms import MelSpectrogram

from asrcore.errors import InputError
from asrcore.networks.layers import Padding
from asrcore.pretrained import WHISPER, WhisperWeights
from asrcore.sound.audio import SAMPLE_RATE
from asrcore.sound.features import Distortion, SpeechFrontEnd

HEAD_SIZE = 64
LOUDNESS = 1.0  # log10 of the mel power that the loud frames of every clip are brought to


class WhisperFile:
    """The published weights of a Whisper model, read a tensor at a time."""

    def __init__(self, source: str) -> None:
        self.path = WhisperWeights(source).find()
        if self.path is None:
            raise InputError(
                f"{source} is not on this machine; run `asrcore download whisper-encoder`"
            )
        with self._readable():
            self._file = safe_open(self.path, "pt")

    def tensor(self, name: str) -> Tensor:
        with self._readable():
            tensor: Tensor = self._file.get_tensor(f"model.{name}")
        return tensor.float()

    def depth(self, part: str) -> int:
        """Return the number of layers of the "encoder" or the "decoder"."""
        names = self._file.keys()
        return sum(f".{part}." in name and name.endswith("fc1.bias") for name in names)

    def load(self, module: nn.Module, prefix: str) -> None:
        weights = {name: self.tensor(f"{prefix}.{name}") for name in module.state_dict()}
        module.load_state_dict(weights, assign=True)
        module.requires_grad_(False)

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except (OSError, SafetensorError) as error:
            raise InputError(f"{self.path}: not the weights of a Whisper model") from error


def split_heads(x: Tensor) -> Tensor:
    """Turn (batch, time, width) into (batch, heads, time, HEAD_SIZE)."""
    return x.unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2)


def attention(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    """Return softmax(Q K' / sqrt(d)) V (Vaswani et al., 2017), for (batch, heads, time, d)."""
    if mask is not None or queries.device.type != "cpu" or queries.dtype != torch.bfloat16:
        return scaled_dot_product_attention(queries, keys, values, mask)
    # Torch's CPU kernel is slow in bfloat16. A long clip goes a head at a time, to fit the cache.
    groups = queries.shape[1] if queries.shape[2] > 100 else 1
    parts = (x.chunk(groups, dim=1) for x in (queries * HEAD_SIZE**-0.5, keys, values))
    return torch.cat([(q @ k.mT).softmax(dim=-1) @ v for q, k, v in zip(*parts, strict=True)], 1)


# Attribute names follow the published weights.
class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.q_proj = nn.Linear(width, width)
        self.k_proj = nn.Linear(width, width, bias=False)
        self.v_proj = nn.Linear(width, width)
        self.out_proj = nn.Linear(width, width)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        return self.attend(x, *self.keys_and_values(x), mask)

    def keys_and_values(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return split_heads(self.k_proj(x)), split_heads(self.v_proj(x))

    def attend(self, x: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
        heads = attention(split_heads(self.q_proj(x)), keys, values, mask)
        return self.out_proj(heads.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.self_attn = Attention(width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, 4 * width)
        self.fc2 = nn.Linear(4 * width, width)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        x = x + self.self_attn(self.self_attn_layer_norm(x), mask)
        return x + self.fc2(gelu(self.fc1(self.final_layer_norm(x))))


class Encoder(nn.Module):
    def __init__(self, bands: int, width: int, depth: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv1d(bands, width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, stride=2, padding=1)
        self.layers = nn.ModuleList(Layer(width) for _ in range(depth))

    def forward(self, log_mel: Tensor, lengths: Tensor) -> list[Tensor]:
        """Turn (batch, 10 ms frames, bands) into each layer's (batch, 20 ms frames, width)."""
        real = Padding(lengths, log_mel).real[:, None]
        x = gelu(self.conv1(log_mel.transpose(1, 2) * real)) * real
        x = gelu(self.conv2(x)).transpose(1, 2)
        outputs = [x + _positions(x)]
        padding = Padding((lengths + 1) // 2, x)
        mask = None if padding.absent else padding.real[:, None, None]
        for layer in self.layers:
            outputs.append(layer(outputs[-1], mask))
        return outputs[1:]


class WhisperFrontEnd(SpeechFrontEnd):
    """The outputs of the encoder's last `layers` layers, side by side."""

    name = "Whisper encoder features"
    hop = 0.02

    def __init__(self, kind: str = "whisper", encoder: str = WHISPER, layers: int = 4) -> None:
        super().__init__()
        self.encoder, self.layers = _load_encoder(encoder), layers
        self.width = layers * self.encoder.conv1.out_channels
        bands = self.encoder.conv1.in_channels
        self.mel = MelSpectrogram(
            SAMPLE_RATE,
            400,
            400,
            160,
            n_mels=bands,
            center=False,
            norm="slaney",
            mel_scale="slaney",
        )

    def frames(self, samples: Tensor) -> Tensor:
        return (samples // 160 + 1) // 2

    @torch.no_grad()
    def forward(self, waves: Tensor, lengths: Tensor, distort: Distortion | None = None) -> Tensor:
        log_mel = self._log_mel(waves, lengths)
        if distort:
            log_mel = distort(log_mel)
        with torch.autocast("cuda", torch.bfloat16, enabled=waves.is_cuda):
            outputs = self.encoder(log_mel, lengths // 160)[-self.layers :]
        return torch.cat([layer_norm(x.float(), x.shape[-1:]) for x in outputs], dim=2)

    def _log_mel(self, waves: Tensor, lengths: Tensor) -> Tensor:
        """Return Whisper's own input, but with the DC offset and the gain taken out."""
        real = Padding(lengths, waves).real
        offset = (waves * real).sum(1, keepdim=True) / real.sum(1, keepdim=True)
        power = self.mel(pad((waves - offset) * real, (200, 40))).transpose(1, 2)
        log_mel = (power + 1e-20).log10()
        # The tenth loudest frame stands for the speech, where the loudest may be a click.
        peaks = log_mel.amax(dim=2).masked_fill(~Padding(lengths // 160, log_mel).real, -20)
        loud = peaks.topk(min(10, peaks.shape[1])).values[:, -1, None, None].clamp(min=-9)
        return ((log_mel - loud).clamp(-8, 2) + LOUDNESS + 4) / 4


def _positions(x: Tensor) -> Tensor:
    _, frames, width = x.shape
    rates = torch.logspace(0, -math.log10(10_000), width // 2).to(x.device)
    angles = torch.arange(frames, device=x.device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def _load_encoder(source: str) -> Encoder:
    file = WhisperFile(source)
    width, bands, _ = file.tensor("encoder.conv1.weight").shape
    with torch.device("meta"):
        encoder = Encoder(bands, width, file.depth("encoder"))
    file.load(encoder, "encoder")
    return encoder
