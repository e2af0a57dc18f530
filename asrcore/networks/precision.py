"""Run the large layers of a trained network in bfloat16, where the processor does that natively."""

import os

import torch
from torch import Tensor, nn

# Torch's CPU library keeps a kernel for each new length of clip, so memory would grow for hours.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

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
