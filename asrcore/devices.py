"""Choose where networks run."""

import os
from functools import cache

import torch

from asrcore.errors import InputError


@cache
def choose_device(name: str | None = None) -> torch.device:
    """The device named here or in ASRCORE_DEVICE; or else CUDA, Apple's MPS or the CPU."""
    name = name or os.environ.get("ASRCORE_DEVICE")
    if name and name != "auto":
        if not _works(name):
            raise InputError(f"device {name}: not available on this machine")
        return torch.device(name)
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return torch.device(next((kind for kind in present if present[kind] and _works(kind)), "cpu"))


def _works(name: str) -> bool:
    # A device can be present yet unusable: an old card, or a macOS whose MPS has no FFT.
    try:
        torch.fft.rfft(torch.ones(8, device=name)).abs().sum().item()
    except (RuntimeError, AssertionError, ImportError):
        return False
    return True
