"""Run the large layers of a trained network in bfloat16, where the processor does that natively."""

import os

import torch
from torch import Tensor, nn

# Torch's CPU library keeps a kernel for each new length of clip, so memory would grow for hours.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

_LARGE = 100_000  # weights; smaller layers, the output heads among them, gain nothing


def has_bfloat16(device: torch.device) -> bool:
    """Return whether the processor computes in bfloat16 natively. Emulating it is slow."""
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class PackedLinear(nn.Module):
    """A frozen linear layer in bfloat16, whose weights are laid out once for the processor.

    `nn.Linear` lays them out at every call, which doubles its time on a few rows.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach().bfloat16(), 8)
        self.bias = None if layer.bias is None else layer.bias.detach().bfloat16()

    def forward(self, x: Tensor) -> Tensor:
        linear = torch.ops.mkldnn._linear_pointwise
        y: Tensor = linear(x.bfloat16(), self.packed, self.bias, "none", [], "")
        return y


def use_bfloat16(module: nn.Module, packed: bool = False) -> None:
    """Narrow the large layers. Sums along the residual path, and norms, keep single precision.

    `packed` also replaces the linear layers, whose weights can then no longer be read.
    """
    for name, layer in list(module.named_modules()):
        multiplies = isinstance(layer, nn.Linear | nn.Conv1d | nn.LSTM)
        if not multiplies or sum(weights.numel() for weights in layer.parameters()) <= _LARGE:
            continue
        if packed and isinstance(layer, nn.Linear):
            module.set_submodule(name, PackedLinear(layer))
        else:
            layer.bfloat16().register_forward_pre_hook(_narrow_input)


def _narrow_input(layer: nn.Module, arguments: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return arguments[0].bfloat16(), *arguments[1:]
