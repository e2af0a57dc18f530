"""Layers that ignore padding, so that an utterance's output does not depend on its batch."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from asrcore.errors import InputError
from asrcore.networks.cells import Lstm

# A cell is built from (inputs, units) and maps (x, state) to (outputs, state), batch first.
CELLS: dict[str, Callable[[int, int], nn.Module]] = {
    "rnn": partial(nn.RNN, batch_first=True),
    "relu-rnn": partial(nn.RNN, nonlinearity="relu", batch_first=True),
    "lstm": partial(nn.LSTM, batch_first=True),
    "gru": partial(nn.GRU, batch_first=True),
    "peephole-lstm": partial(Lstm, peepholes=True),
}


class Output(NamedTuple):
    heads: dict[str, Tensor]  # log probabilities, each (batch, steps, labels)
    lengths: Tensor  # steps in each row, on the CPU
    state: Any = None  # a causal network carries on from this with the next chunk


class SpeechNetwork(nn.Module):
    """Its `forward(features, lengths)` takes (batch, frames, width), and returns an `Output`."""

    stride: int  # feature frames per output step


class Padding:
    """Which steps of a batch are real. Packed sequences would train several times slower."""

    def __init__(self, lengths: Tensor, like: Tensor) -> None:
        self.device = like.device
        self.steps = torch.arange(like.shape[1])
        self.lengths = lengths[:, None]
        self.absent = bool((lengths == like.shape[1]).all())

    @cached_property
    def real(self) -> Tensor:
        """(batch, steps) of booleans."""
        return (self.steps < self.lengths).to(self.device)

    @cached_property
    def real_positions(self) -> Tensor:
        """Indices of the real steps, with all rows laid end to end."""
        return (self.steps < self.lengths).flatten().nonzero()[:, 0].to(self.device)

    @cached_property
    def _mirror(self) -> Tensor:
        """Where each step comes from when rows are reversed, with all rows laid end to end."""
        backwards = self.lengths - 1 - self.steps
        row_starts = torch.arange(len(self.lengths))[:, None] * len(self.steps)
        within_row = torch.where(backwards >= 0, backwards, self.steps)
        return (row_starts + within_row).flatten().to(self.device)

    def reverse(self, x: Tensor) -> Tensor:
        """Turn each row round within its own length, so that the padding still comes last."""
        if self.absent:
            return x.flip(1)
        return x.flatten(0, 1).index_select(0, self._mirror).view(x.shape)


class Dropout(nn.Module):
    """Dropout with its chance rounded to 256ths.

    Torch's own draws a number for each value, which takes a tenth of a training step on a CPU.
    Here one draw gives eight random bytes.
    """

    def __init__(self, chance: float) -> None:
        super().__init__()
        if chance >= 1:
            raise ValueError("dropout must be below 1")
        self.dropped = min(round(256 * chance), 255)

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.dropped):
            return x
        draws = torch.randint(-(2**63), 2**63 - 1, (x.numel() // 8 + 1,), device=x.device)
        kept = draws.view(torch.uint8)[: x.numel()].view(x.shape) >= self.dropped
        return x * kept.to(x.dtype) * (256 / (256 - self.dropped))


class MaskedBatchNorm(nn.Module):
    """Batch norm over (batch, steps, channels) whose statistics count real steps only."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(channels)

    def forward(self, x: Tensor, padding: Padding) -> Tensor:
        flat = x.flatten(0, 1)
        if padding.absent:
            return self.norm(flat).view_as(x)
        real = self.norm(flat.index_select(0, padding.real_positions))
        return real.new_zeros(flat.shape).index_copy(0, padding.real_positions, real).view_as(x)


class Recurrent(nn.Module):
    """One recurrent layer, in one direction or both."""

    def __init__(self, cell: str, inputs: int, units: int, bidirectional: bool) -> None:
        super().__init__()
        if cell not in CELLS:
            raise InputError(f"network.cell: {cell!r} is not one of {', '.join(CELLS)}")
        self.units = units
        self.forwards = CELLS[cell](inputs, units)
        self.backwards = CELLS[cell](inputs, units) if bidirectional else None

    @torch.no_grad()
    def open_gates(self, bias: float) -> None:
        """Add `bias` to the gate that keeps the past: an LSTM's forget gate, a GRU's update gate.

        A cell that starts out remembering passes gradients further back (Jozefowicz et al., 2015).
        """
        for cell in filter(None, (self.forwards, self.backwards)):
            input_bias = next(p for name, p in cell.named_parameters() if "bias" in name)
            # That gate's rows are the second block. A simple RNN has only one, and is left alone.
            input_bias[self.units : 2 * self.units] += bias

    def forward(self, x: Tensor, padding: Padding, state: Any = None) -> tuple[list[Tensor], Any]:
        """Return each direction's (batch, steps, units), and the forward cell's last state."""
        past, state = self.forwards(x, state)
        if self.backwards is None:
            return [past], state
        future, _ = self.backwards(padding.reverse(x))
        return [past, padding.reverse(future)], state
