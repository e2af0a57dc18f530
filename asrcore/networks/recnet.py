"""Networks that give each frame a phone: Robinson's Recnet, and its time-delay hybrid.

Both are causal, and answer late: step t speaks of frame t - delay, so that they hear a little of
what follows it.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from asrcore.networks.layers import Output, SpeechNetwork


class FrameNetwork(SpeechNetwork):
    stride = 1
    transitions: Tensor  # the HMM's counts, kept here so that they are saved with the weights

    def __init__(self, outputs: int, delay: int) -> None:
        super().__init__()
        self.delay = delay
        self.register_buffer("transitions", torch.zeros(outputs, outputs, dtype=torch.long))

    def forward(self, features: Tensor, lengths: Tensor, state: Any = None) -> Output:
        # The front end's values lie between about -10 and 6.
        logits, state = self.logits((features + 2) / 3, state)
        return Output({"phones": logits.float().log_softmax(dim=-1)}, lengths, state)

    def logits(self, u: Tensor, state: Any) -> tuple[Tensor, Any]:
        raise NotImplementedError


class Recnet(FrameNetwork):
    """One layer, which reads the input u and the state x and writes both of these:

    x(t+1) = tanh(V [u(t), x(t)]),  x(0) = 0
    y(t+1) = softmax(W [u(t), x(t)])
    """

    def __init__(self, inputs: int, outputs: int, units: int = 512, delay: int = 4) -> None:
        super().__init__(outputs, delay)
        self.feedback = nn.RNN(inputs, units, batch_first=True)
        self.output = nn.Linear(inputs + units, outputs)

    def logits(self, u: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        first = u.new_zeros(1, len(u), self.feedback.hidden_size) if state is None else state
        later, last = self.feedback(u, first)
        x = torch.cat([first.transpose(0, 1), later[:, :-1]], dim=1)  # (batch, frames, units)
        return self.output(torch.cat([u, x], dim=2)), last


class TimeDelay(nn.Module):
    """Reads this frame and earlier ones side by side: `taps` in all, `gap` frames apart."""

    def __init__(self, inputs: int, outputs: int, taps: int, gap: int) -> None:
        super().__init__()
        self.delays = range(0, taps * gap, gap)
        self.linear = nn.Linear(taps * inputs, outputs)

    def forward(self, x: Tensor, past: Tensor | None) -> tuple[Tensor, Tensor]:
        batch, frames, width = x.shape
        x = torch.cat([x.new_zeros(batch, self.delays[-1], width) if past is None else past, x], 1)
        taps = torch.cat([x[:, start : start + frames] for start in self.delays], dim=2)
        return silu(self.linear(taps)), x[:, frames:]


class RecnetTdnn(FrameNetwork):
    """Time-delay layers see the frames around a phone, and LSTM layers remember what led to it."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        width: int = 256,
        time_delay_layers: int = 3,
        recurrent_layers: int = 2,
        dropout: float = 0.1,
        delay: int = 13,
    ) -> None:
        super().__init__(outputs, delay)
        self.first = TimeDelay(inputs, width, taps=5, gap=1)
        self.layers = nn.ModuleList(
            [TimeDelay(width, width, taps=3, gap=2**i) for i in range(time_delay_layers)]
            + [nn.LSTM(width, width, batch_first=True) for _ in range(recurrent_layers)]
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in self.layers)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.SiLU(),
            nn.Dropout(dropout),
            nn.Linear(2 * width, outputs),
        )

    def logits(self, u: Tensor, state: list[Any] | None) -> tuple[Tensor, list[Any]]:
        state = list(state or [None] * (1 + len(self.layers)))
        x, state[0] = self.first(u, state[0])
        for i, (norm, layer) in enumerate(zip(self.norms, self.layers, strict=True), start=1):
            change, state[i] = layer(norm(x), state[i])
            x = x + self.dropout(change)
        return self.output(x), state
