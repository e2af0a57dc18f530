"""Run the large layers of a trained network in bfloat16, where the processor does that natively."""

import torch
from torch import Tensor, nn

_LARGE = 100_000  # weights; smaller layers, the output heads among them, gain nothing


def has_bfloat16(device: torch.device) -> bool:
    """Other processors emulate it, which is slower than single precision."""
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def use_bfloat16(module: nn.Module) -> None:
    """Sums along the residual path, and the norms, stay in single precision."""
    for layer in module.modules():
        multiplies = isinstance(layer, nn.Linear | nn.Conv1d | nn.LSTM)
        if multiplies and sum(weights.numel() for weights in layer.parameters()) > _LARGE:
            layer.bfloat16().register_forward_pre_hook(_narrow_input)


def _narrow_input(layer: nn.Module, arguments: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return arguments[0].bfloat16(), *arguments[1:]
