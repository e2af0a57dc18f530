"""The transducer loss (Graves, 2012): minus the log of the total of all paths through a grid.

At point (t, u) the network is at step t and has written u symbols. A blank leads to (t + 1, u),
and the text's next symbol to (t, u + 1). A path ends with a blank from the last point.

    α(t, u) = α(t - 1, u) P(blank | t - 1, u) + α(t, u - 1) P(symbol u | t, u - 1)

Nearly all of the total lies close to one path, so training computes only a band of the grid
(Mahadeokar et al., 2021; Kuang et al., 2022). The whole grid is the widest band.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

_IMPOSSIBLE = -1e4  # minus infinity would make the gradients NaN


class Band(NamedTuple):
    """Some neighbouring points of the grid in each step. Each field is (batch, steps, points)."""

    written: Tensor  # each point's u; it rises by 1 along the band, and never falls with time
    blank: Tensor  # log P(blank) there
    symbol: Tensor  # log P(the text's next symbol) there

    @classmethod
    def of(cls, log_probs: Tensor, texts: Tensor, written: Tensor | None = None) -> "Band":
        """Take (batch, steps, points, labels) at the points `written`, by default from u = 0 on."""
        if written is None:
            written = torch.arange(log_probs.shape[2], device=texts.device)
            written = written.expand(log_probs.shape[:3])
        # No path leads back from past the end of a text, so any symbol will do there.
        symbols = pad(texts, (0, 1)).gather(1, written.flatten(1).clamp(max=texts.shape[1]))
        symbol = log_probs.gather(3, symbols.view(written.shape)[..., None])[..., 0]
        return cls(written, log_probs[..., 0], symbol)


def forward_variables(band: Band) -> Tensor:
    """Return log α at each point of the band: the total of all paths that reach it."""
    batch, _, points = band.written.shape
    # The score of writing symbols from the band's first point up to each of the others.
    climbs = pad(band.symbol[..., :-1], (1, 0)).cumsum(dim=2)
    # Where each point lay in the previous step's band; `points` if it lay outside.
    first_before = pad(band.written[:, :-1, :1], (0, 0, 1, 0))
    sources = (band.written - first_before).clamp(max=points)

    leaving = pad(climbs.new_zeros(batch, 1), (0, points - 1), value=_IMPOSSIBLE)
    alphas = []
    for climb, blank, source in zip(
        climbs.unbind(1), band.blank.unbind(1), sources.unbind(1), strict=True
    ):
        arriving = pad(leaving, (0, 1), value=_IMPOSSIBLE).gather(1, source)
        alphas.append(climb + (arriving - climb).logcumsumexp(dim=1))
        leaving = alphas[-1] + blank
    return torch.stack(alphas, dim=1)


def transducer_losses(band: Band, steps: Tensor, symbols: Tensor) -> Tensor:
    """Return each row's loss in nats, given its real numbers of steps and of symbols."""
    device = band.blank.device
    band = Band(*(field.cpu() for field in band))  # its many small steps would only slow a GPU
    rows, last_step = torch.arange(len(steps)), steps - 1
    last_point = symbols - band.written[rows, last_step, 0]
    return -(forward_variables(band) + band.blank)[rows, last_step, last_point].to(device)
