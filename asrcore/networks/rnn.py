"""The comparison paper's six networks: three cells, in one direction or two."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from asrcore.networks.layers import (
    Dropout,
    MaskedBatchNorm,
    Output,
    Padding,
    Recurrent,
    SpeechNetwork,
)


class CtcState(NamedTuple):
    frames: Tensor  # those that did not fill a step
    layers: list[Any]


class CtcRnn(SpeechNetwork):
    def __init__(
        self,
        inputs: int,
        outputs: int,
        cell: str = "gru",
        bidirectional: bool = False,
        layers: int = 3,
        units: int = 200,
        stack: int = 3,
        dropout: float = 0.1,
        gate_bias: float = 0.0,
    ) -> None:
        super().__init__()
        self.stride = stack  # feature frames per output step
        sizes = [inputs * stack] + [units] * (layers - 1)
        self.input_norm = MaskedBatchNorm(sizes[0])
        recurrent = [Recurrent(cell, size, units, bidirectional) for size in sizes]
        for layer in recurrent:
            layer.open_gates(gate_bias)
        self.layers = nn.ModuleList(recurrent)
        self.norms = nn.ModuleList(MaskedBatchNorm(units) for _ in sizes)
        self.dropout = Dropout(dropout)
        self.letters = nn.Linear(units, outputs)

    def forward(
        self, features: Tensor, lengths: Tensor | None = None, state: CtcState | None = None
    ) -> Output:
        """Give `lengths` for a padded batch, or `state` for the next chunk of a stream."""
        states = list(state.layers) if state else [None] * len(self.layers)
        if state:
            features = torch.cat([state.frames, features], dim=1)
        batch, frames, inputs = features.shape
        steps = frames // self.stride
        x, left_over = features.tensor_split([steps * self.stride], dim=1)
        lengths = torch.full((batch,), steps) if lengths is None else lengths // self.stride
        if not steps:
            nothing = features.new_zeros(batch, 0, self.letters.out_features)
            return Output({"letters": nothing}, lengths, CtcState(left_over, states))

        x = x.reshape(batch, steps, self.stride * inputs)
        padding = Padding(lengths, x)
        x = self.input_norm(x, padding)
        for i, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            directions, states[i] = layer(x, padding, states[i])
            x = self.dropout(norm(sum(directions), padding))  # (batch, steps, units)
        log_probs = self.letters(x).float().log_softmax(dim=-1)
        return Output({"letters": log_probs}, lengths, CtcState(left_over, states))
