"""Whisper's encoder (Radford et al., OpenAI) as a frozen front end.

Whisper pads every clip to 30 s. Here it runs on the clip's own length, which is much quicker.
"""

import math

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, pad, scaled_dot_product_attention
from torchaudio.transforms import MelSpectrogram

from asrcore.errors import InputError
from asrcore.networks.layers import Padding
from asrcore.pretrained import WHISPER, WhisperWeights
from asrcore.sound.audio import SAMPLE_RATE
from asrcore.sound.features import Distortion

HEAD_SIZE = 64
LOUDNESS = 1.0  # log10 of the mel power that the loud frames of every clip are brought to


# Attribute names follow the published weights.
class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.q_proj = nn.Linear(width, width)
        self.k_proj = nn.Linear(width, width, bias=False)
        self.v_proj = nn.Linear(width, width)
        self.out_proj = nn.Linear(width, width)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        q, k, v = (
            project(x).unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2)  # (batch, heads, time, 64)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        return self.out_proj(scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2))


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
        """(batch, 10 ms frames, bands) -> each layer's (batch, 20 ms frames, width)."""
        real = Padding(lengths, log_mel).real[:, None]
        x = gelu(self.conv1(log_mel.transpose(1, 2) * real)) * real
        x = gelu(self.conv2(x)).transpose(1, 2)
        outputs = [x + _positions(x)]
        padding = Padding((lengths + 1) // 2, x)
        mask = None if padding.absent else padding.real[:, None, None]
        for layer in self.layers:
            outputs.append(layer(outputs[-1], mask))
        return outputs[1:]


class WhisperFrontEnd(nn.Module):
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
        """Whisper's own input, but with the DC offset and the gain taken out."""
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
    path, prefix = WhisperWeights(source).find(), "model.encoder."
    if path is None:
        raise InputError(f"{source} is not on this machine; run `asrcore download whisper-encoder`")
    try:
        with safe_open(path, "pt") as file:
            width, bands, _ = file.get_slice(prefix + "conv1.weight").get_shape()
            depth = sum(k.startswith(prefix) and k.endswith("fc1.bias") for k in file.keys())  # noqa: SIM118
            with torch.device("meta"):
                encoder = Encoder(bands, width, depth)
            weights = {key: file.get_tensor(prefix + key).float() for key in encoder.state_dict()}
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: not the weights of a Whisper model") from error
    encoder.load_state_dict(weights, assign=True)
    return encoder.requires_grad_(False)
