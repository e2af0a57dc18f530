"""The three cells, one step at a time, written as the comparison paper's equations.

Given torch's weights they compute what torch's cells do, and they also show their gates.
`wx` is W x(t) + b, with one block of rows for each equation; `self.U` is the same for h(t-1).
"""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn, sigmoid, tanh

Values = dict[str, Tensor]  # a step's gates and states by their letters, each (batch, units)


class Cell(nn.Module):
    def __init__(self, inputs: int, units: int, equations: int) -> None:
        super().__init__()
        self.units = units
        self.W = nn.Linear(inputs, equations * units)
        self.U = nn.Linear(units, equations * units)
        for weights in self.parameters():  # as torch starts its own cells
            nn.init.uniform_(weights, -(units**-0.5), units**-0.5)

    def step(self, wx: Tensor, before: Values) -> Values:
        raise NotImplementedError

    def steps(self, x: Tensor, state: Values | None = None) -> Iterator[Values]:
        """Yield what the cell holds after each step of (batch, steps, inputs)."""
        state = state or dict.fromkeys("hc", x.new_zeros(len(x), self.units))
        for wx in self.W(x).unbind(dim=1):
            state = self.step(wx, state)
            yield state

    def forward(self, x: Tensor, state: Values | None = None) -> tuple[Tensor, Values]:
        steps = list(self.steps(x, state))
        return torch.stack([step["h"] for step in steps], dim=1), steps[-1]


class SimpleRnn(Cell):
    def __init__(self, inputs: int, units: int, g: Callable[[Tensor], Tensor] = tanh) -> None:
        super().__init__(inputs, units, equations=1)
        self.g = g

    def step(self, wx: Tensor, before: Values) -> Values:
        return {"h": self.g(wx + self.U(before["h"]))}


class Lstm(Cell):
    """Through the paper's peepholes each gate also sees its own unit's memory."""

    def __init__(self, inputs: int, units: int, peepholes: bool = False) -> None:
        super().__init__(inputs, units, equations=4)
        self.peepholes = nn.Parameter(torch.zeros(3, units)) if peepholes else None

    def step(self, wx: Tensor, before: Values) -> Values:
        a_i, a_f, a_g, a_o = (wx + self.U(before["h"])).chunk(4, dim=1)
        p_i, p_f, p_o = (0, 0, 0) if self.peepholes is None else self.peepholes
        i = sigmoid(a_i + p_i * before["c"])  # input gate
        f = sigmoid(a_f + p_f * before["c"])  # forget gate
        c = f * before["c"] + i * tanh(a_g)  # memory
        o = sigmoid(a_o + p_o * c)  # output gate
        h = o * tanh(c)
        return {"i": i, "f": f, "o": o, "c": c, "h": h}


class Gru(Cell):
    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(inputs, units, equations=3)

    def step(self, wx: Tensor, before: Values) -> Values:
        wx_r, wx_z, wx_h = wx.chunk(3, dim=1)
        uh_r, uh_z, uh_h = self.U(before["h"]).chunk(3, dim=1)
        z = sigmoid(wx_z + uh_z)  # update gate
        r = sigmoid(wx_r + uh_r)  # reset gate
        candidate = tanh(wx_h + r * uh_h)
        h = z * before["h"] + (1 - z) * candidate  # the paper misprints this line
        return {"z": z, "r": r, "ĥ": candidate, "h": h}


def step_by_step(layer: nn.Module) -> Cell:
    """Return one layer and direction of torch's cells as a `Cell` with the same weights."""
    cell: Cell
    match layer:
        case Cell():
            return layer
        case nn.RNN():
            g = tanh if layer.nonlinearity == "tanh" else torch.relu
            cell = SimpleRnn(layer.input_size, layer.hidden_size, g)
        case nn.LSTM():
            cell = Lstm(layer.input_size, layer.hidden_size)
        case nn.GRU():
            cell = Gru(layer.input_size, layer.hidden_size)
        case _:
            raise TypeError(f"{type(layer).__name__} is not a recurrent cell")
    cell.W.weight, cell.U.weight, cell.W.bias, cell.U.bias = layer.parameters()
    return cell
