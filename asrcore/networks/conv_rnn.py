"""Convolution, then residual bidirectional layers, with a letter head and a phoneme head."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from asrcore.language.alphabet import CTC_PHONEMES
from asrcore.networks.layers import (
    Dropout,
    MaskedBatchNorm,
    Output,
    Padding,
    Recurrent,
    SpeechNetwork,
)


class SpectrogramStem(nn.Module):
    """Reads the spectrogram as a picture, so a formant is the same shape in any voice."""

    stride = 3

    def __init__(self, bands: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [
                nn.Conv2d(1, 48, (7, 5), stride=(self.stride, 2), padding=(2, 2)),
                nn.Conv2d(48, 64, 3, stride=(1, 2), padding=1),
                nn.Conv2d(64, 64, 3, stride=(1, 2), padding=1),
            ]
        )
        self.project = nn.Linear(64 * -(-bands // 8), width)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        x = x[:, None]  # (batch, channels, time, bands)
        real = Padding(lengths // self.stride, x[:, 0, : x.shape[2] // self.stride]).real
        for convolution in self.convolutions:
            x = silu(convolution(x)) * real[:, None, :, None]
        return self.project(x.transpose(1, 2).flatten(2))


class EncoderStem(nn.Module):
    """Learns which layers of a pretrained encoder to listen to, and halves their frame rate."""

    stride = 2

    def __init__(self, inputs: int, width: int, layers: int) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.full((layers, inputs // layers), 1 / layers))
        self.convolution = nn.Conv1d(inputs // layers, width, self.stride, self.stride)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        x = (x.unflatten(2, self.mix.shape) * self.mix).sum(dim=2)
        return self.convolution(x.transpose(1, 2)).transpose(1, 2)


class Block(nn.Module):
    def __init__(self, cell: str, width: int, units: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.recurrent = Recurrent(cell, width, units, bidirectional=True)
        self.project = nn.Linear(2 * units, width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, padding: Padding) -> Tensor:
        directions, _ = self.recurrent(self.norm(x), padding)
        return x + self.dropout(self.project(self.dropout(torch.cat(directions, dim=2))))


class Upsample(nn.Module):
    """Turns each step into several, so that fast speech has a step for every letter.

    The recurrent layers below keep their low rate, and so their speed. At first the new steps
    are copies, which CTC merges, so a trained network can be given this layer and lose nothing.
    """

    def __init__(self, width: int, factor: int) -> None:
        super().__init__()
        self.factor = factor
        self.offsets = nn.Linear(width, factor * width)
        nn.init.zeros_(self.offsets.weight)
        nn.init.zeros_(self.offsets.bias)

    def forward(self, x: Tensor) -> Tensor:
        offsets = self.offsets(x).unflatten(2, (self.factor, -1))  # (batch, steps, factor, width)
        return (x[:, :, None] + offsets).flatten(1, 2)


class ConvRnn(SpeechNetwork):
    def __init__(
        self,
        inputs: int,
        outputs: int,
        cell: str = "lstm",
        layers: int = 5,
        width: int = 384,
        units: int = 256,
        dropout: float = 0.1,
        encoder_layers: int = 0,  # how many are side by side in the input; 0 for a spectrogram
        upsample: int = 1,  # output steps for each step of the recurrent layers
    ) -> None:
        super().__init__()
        self.input_norm = MaskedBatchNorm(inputs)
        self.stem: EncoderStem | SpectrogramStem = (
            EncoderStem(inputs, width, encoder_layers)
            if encoder_layers
            else SpectrogramStem(inputs, width)
        )
        if self.stem.stride % upsample:
            raise ValueError(f"upsample must divide the stem's stride of {self.stem.stride}")
        self.stride = self.stem.stride // upsample
        self.stem_norm = MaskedBatchNorm(width)
        self.dropout = Dropout(dropout)
        self.blocks = nn.ModuleList(Block(cell, width, units, dropout) for _ in range(layers))
        self.upsample = Upsample(width, upsample) if upsample > 1 else nn.Identity()
        self.norm = nn.LayerNorm(width)
        self.letters = nn.Linear(width, outputs)
        self.phonemes = nn.Linear(width, len(CTC_PHONEMES))

    def forward(self, features: Tensor, lengths: Tensor) -> Output:
        x = self.stem(self.input_norm(features, Padding(lengths, features)), lengths)
        lengths = lengths // self.stem.stride
        padding = Padding(lengths, x)
        x = self.dropout(self.stem_norm(x, padding)).float()  # (batch, steps, width)

        heads = {}
        for depth, block in enumerate(self.blocks, start=1):
            x = block(x, padding)
            # Asking for phonemes halfway up gives the lower layers a short path to the loss.
            if self.training and depth == len(self.blocks) // 2 + 1 < len(self.blocks):
                heads["early phonemes"] = self.phonemes(self.norm(self.upsample(x)))
        x = self.norm(self.upsample(x))
        lengths = lengths * (self.stem.stride // self.stride)
        heads |= {"letters": self.letters(x), "phonemes": self.phonemes(x)}
        return Output({name: y.float().log_softmax(dim=-1) for name, y in heads.items()}, lengths)
