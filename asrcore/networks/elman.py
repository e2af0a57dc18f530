"""Elman's network: one hidden layer that also reads its own previous value, the context.

h(t) = tanh(W x(t) + U h(t-1) + b)
y(t) = V h(t) + c
"""

import torch
from torch import Tensor, nn

from asrcore.errors import InputError

CELLS = {"elman": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
State = Tensor | tuple[Tensor, Tensor]  # (1, rows, hidden); an LSTM has two of them


class Elman(nn.Module):
    """Reads symbols, or probabilities over them. `cell` swaps the tanh layer for a gated one."""

    def __init__(self, inputs: int, hidden: int, outputs: int, cell: str = "elman") -> None:
        super().__init__()
        if cell not in CELLS:
            raise InputError(f"cell {cell}: choose from {', '.join(CELLS)}")
        self.recurrent = CELLS[cell](inputs, hidden, batch_first=True)
        self.output = nn.Linear(hidden, outputs)
        self.memory_size = hidden * (2 if cell == "lstm" else 1)
        # The inputs sum to one, so torch's default scale would leave them too faint to learn from.
        nn.init.normal_(self.recurrent.weight_ih_l0, std=0.5)

    def forward(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """Return logits and the state, given symbols (rows, steps) or (rows, steps, inputs)."""
        if not x.is_floating_point():
            x = torch.eye(self.recurrent.input_size, device=x.device)[x.long()]
        hidden, last = self.recurrent(x, state)
        return self.output(hidden), last

    def step(self, symbols: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Advance by one symbol a row, faster than `forward`. Memory is (rows, `memory_size`)."""
        x = torch.eye(self.recurrent.input_size, device=symbols.device)[symbols]
        weights = list(self.recurrent.parameters())
        if isinstance(self.recurrent, nn.LSTM):
            hidden, cell = torch.lstm_cell(x, memory.chunk(2, dim=1), *weights)
            return self.output(hidden), torch.cat([hidden, cell], dim=1)
        update = torch.gru_cell if isinstance(self.recurrent, nn.GRU) else torch.rnn_tanh_cell
        hidden = update(x, memory, *weights)
        return self.output(hidden), hidden
