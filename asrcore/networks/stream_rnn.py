"""Causal convolutions and LSTM layers that follow a stream, with CTC heads and a transducer.

No layer reads the future. The network looks ahead by answering late: output step t is computed
`delay` steps after its sound. The layers run at half the rate of the output steps.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import glu, pad, silu

from asrcore.language.alphabet import CTC_PHONEMES
from asrcore.networks.conv_rnn import Upsample
from asrcore.networks.layers import (
    Dropout,
    MaskedBatchNorm,
    Output,
    Padding,
    Recurrent,
    SpeechNetwork,
)
from asrcore.networks.transducer import Transducer

LAYER_STRIDE = 4  # feature frames for each step of the layers
UPSAMPLE = 2  # output steps for each step of the layers
_FEW_STEPS = 3  # of the layers, as in a message from a microphone

# What each layer keeps of the chunks so far. A layer that finds nothing starts from zeros.
Memory = dict[nn.Module, Any]


class StreamState(NamedTuple):
    frames: Tensor  # those that did not fill a step of the layers
    early: int  # how many of the next output steps lie before the start of the sound
    memory: Memory
    encoded: Tensor  # (batch, steps of the layers, width): this chunk, as the transducer reads it


class Past(nn.Module):
    """Puts the previous steps before a chunk of (batch, steps, ...), so a convolution is causal."""

    def __init__(self, steps: int) -> None:
        super().__init__()
        self.steps = steps

    def forward(self, x: Tensor, memory: Memory) -> Tensor:
        past = memory[self] if self in memory else x.new_zeros(len(x), self.steps, *x.shape[2:])
        x = torch.cat([past, x], dim=1)
        memory[self] = x[:, x.shape[1] - self.steps :]
        return x


class CausalConvolution(nn.Module):
    """A convolution over (batch, steps, bands, channels) that reads no later step."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: tuple[int, int],
        stride: tuple[int, int] = (1, 1),
        groups: int = 1,
    ) -> None:
        super().__init__()
        self.past = Past(kernel[0] - stride[0])
        padding = (0, kernel[1] // 2)
        self.convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups)

    def forward(self, x: Tensor, memory: Memory) -> Tensor:
        # The channels stay last in memory, which is the layout of the fastest kernels.
        return self.convolution(self.past(x, memory).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class CausalStem(nn.Module):
    """Reads the spectrogram as a picture, so a formant is the same shape in any voice."""

    def __init__(self, bands: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [
                CausalConvolution(1, 32, kernel=(5, 5), stride=(2, 2)),
                CausalConvolution(32, 64, kernel=(3, 3), stride=(2, 2)),
                CausalConvolution(64, 64, kernel=(2, 3), stride=(1, 2)),
            ]
        )
        self.project = nn.Linear(64 * -(-bands // 8), width)

    def forward(self, x: Tensor, memory: Memory) -> Tensor:
        x = x[..., None]
        for convolution in self.convolutions:
            x = silu(convolution(x, memory))
        return self.project(x.flatten(2))


class CausalBlock(nn.Module):
    """A residual LSTM, then a residual gated convolution like the Conformer's (Gulati, 2020).

    With `lag`, the path around the convolution is held back by that many steps. The convolution
    then corrects each step by what the LSTM made of the steps after it.
    """

    def __init__(self, width: int, units: int, kernel: int, lag: int, dropout: float) -> None:
        super().__init__()
        self.recurrent_norm = nn.LayerNorm(width)
        self.recurrent = Recurrent("lstm", width, units, bidirectional=False)
        self.recurrent.open_gates(1.0)
        self.project = nn.Linear(units, width)
        self.convolution_norm = nn.LayerNorm(width)
        self.gate = nn.Linear(width, 2 * width)
        self.convolution = CausalConvolution(width, width, (kernel, 1), groups=width)
        self.mix = nn.Linear(width, width)
        self.lag = Past(lag)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, padding: Padding, memory: Memory) -> Tensor:
        y = self.recurrent_norm(x)
        if self in memory and x.shape[1] <= _FEW_STEPS:
            y, memory[self] = self._step_by_step(y, *memory[self])
        else:
            (y,), memory[self] = self.recurrent(y, padding, memory.get(self))
        x = x + self.dropout(self.project(self.dropout(y)))

        y = glu(self.gate(self.convolution_norm(x)))
        y = silu(self.convolution(y[:, :, None], memory)[:, :, 0])
        if self.lag.steps:
            x = self.lag(x, memory)[:, : x.shape[1]]
        return x + self.dropout(self.mix(y))

    def _step_by_step(
        self, x: Tensor, h: Tensor, c: Tensor
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Run the LSTM as a cell. The layer would lay out its weights anew for each short chunk."""
        weights, outputs = list(self.recurrent.parameters()), []
        h, c = h[0], c[0]
        for step in x.unbind(dim=1):
            h, c = torch.lstm_cell(step, (h, c), *weights)
            outputs.append(h)
        return torch.stack(outputs, dim=1), (h[None], c[None])


class StreamRnn(SpeechNetwork):
    stride = LAYER_STRIDE // UPSAMPLE  # feature frames for each output step

    def __init__(
        self,
        inputs: int,
        outputs: int,
        layers: int = 5,
        width: int = 256,
        units: int = 320,
        kernel: int = 7,  # steps of the layers that each block's convolution reads
        delay: int = 5,  # output steps
        dropout: float = 0.1,
        prediction_units: int = 320,
        joiner_width: int = 256,
    ) -> None:
        super().__init__()
        self.delay = delay
        self.input_norm = MaskedBatchNorm(inputs)
        self.stem = CausalStem(inputs, width)
        self.stem_norm = MaskedBatchNorm(width)
        self.dropout = Dropout(dropout)
        # The delay is spent a step at a time, in every other block from the second on.
        lagging = range(1, layers, 2)[: delay // UPSAMPLE]
        self.blocks = nn.ModuleList(
            CausalBlock(width, units, kernel, int(i in lagging), dropout) for i in range(layers)
        )
        self.upsample = Upsample(width, UPSAMPLE)
        self.norm = nn.LayerNorm(width)
        self.letters = nn.Linear(width, outputs)
        self.phonemes = nn.Linear(width, len(CTC_PHONEMES))
        self.encoded_norm = nn.LayerNorm(width)
        self.transducer = Transducer(width, outputs, prediction_units, joiner_width, dropout)

    def forward(
        self, features: Tensor, lengths: Tensor | None = None, state: StreamState | None = None
    ) -> Output:
        """Give `state` for the next chunk of a stream, and `lengths` if the sound ends here.

        Past the end the input is zeros, so that the last steps can be given without waiting.
        """
        batch, count, _ = features.shape
        frames = torch.full((batch,), count) if lengths is None else lengths
        x = self.input_norm(features, Padding(frames, features))
        early, memory = self.delay, {}
        if state:
            x = torch.cat([state.frames, x], dim=1)
            frames = frames + state.frames.shape[1]
            early, memory = state.early, dict(state.memory)
        if lengths is None:
            steps = frames // LAYER_STRIDE * UPSAMPLE
        else:
            steps = frames // self.stride + self.delay
            x = pad(x, (0, 0, 0, self.delay * self.stride + LAYER_STRIDE))
        layer_steps = (steps + UPSAMPLE - 1) // UPSAMPLE
        x, left_over = x.tensor_split([int(layer_steps.max()) * LAYER_STRIDE], dim=1)

        heads, encoded = self._run_layers(x, layer_steps, memory)
        longest = int(steps.max())
        return Output(
            {name: y[:, early:longest].float().log_softmax(dim=-1) for name, y in heads.items()},
            (steps - early).clamp(min=0),
            StreamState(left_over, max(early - longest, 0), memory, encoded),
        )

    def _run_layers(
        self, x: Tensor, lengths: Tensor, memory: Memory
    ) -> tuple[dict[str, Tensor], Tensor]:
        """Return each CTC head's logits, and the transducer's input."""
        heads = {}
        if x.shape[1]:
            x = self.stem(x, memory)
            padding = Padding(lengths, x)
            x = self.dropout(self.stem_norm(x, padding)).float()  # (batch, steps, width)
            for depth, block in enumerate(self.blocks, start=1):
                x = block(x, padding, memory)
                # Asking for phonemes halfway up gives the lower layers a short path to the loss.
                if self.training and depth == len(self.blocks) // 2 + 1 < len(self.blocks):
                    heads["early phonemes"] = self.phonemes(self.norm(self.upsample(x)))
        else:
            x = x.new_zeros(len(x), 0, self.letters.in_features)
        y = self.norm(self.upsample(x))
        heads = {"letters": self.letters(y), "phonemes": self.phonemes(y)} | heads
        return heads, self.encoded_norm(x)
