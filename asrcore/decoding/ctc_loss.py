"""The CTC loss (Graves et al., 2006): minus the log of the total of all paths that spell a text."""

from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor
from torch.nn.functional import ctc_loss


def ctc_losses(
    log_probs: Tensor,
    targets: Sequence[Sequence[int]],
    lengths: Tensor | None = None,
    zero_infinity: bool = False,
) -> Tensor:
    """Return each target's loss in nats, given `log_probs` of shape (targets, steps, labels).

    A single row of `log_probs` serves all targets. `lengths` are the real steps of each row. A
    target that needs more steps than it has costs infinity, or with `zero_infinity` nothing.
    """
    device = log_probs.device
    if device.type == "mps":  # it has no CTC kernel
        log_probs = log_probs.cpu()
    if lengths is None:
        lengths = torch.full((len(targets),), log_probs.shape[1])
    losses = ctc_loss(
        log_probs.expand(len(targets), -1, -1).transpose(0, 1),  # (steps, targets, labels)
        torch.tensor(list(chain(*targets)), dtype=torch.long, device=log_probs.device),
        lengths,
        torch.tensor([len(target) for target in targets]),
        reduction="none",
        zero_infinity=zero_infinity,
    )
    return losses.to(device)
