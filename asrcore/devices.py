"""Choose where networks run. Importing this module checks that torchaudio fits torch."""

import os
from functools import cache
from importlib import import_module

import torch

from asrcore.errors import InputError


@cache
def choose_device(name: str | None = None) -> torch.device:
    """Return the device named here or in ASRCORE_DEVICE, or else CUDA, Apple's MPS or the CPU."""
    name = name or os.environ.get("ASRCORE_DEVICE")
    if name and name != "auto":
        if not _works(name):
            raise InputError(f"device {name}: not available on this machine")
        return torch.device(name)
    if torch.cuda.is_available() and _works("cuda"):
        return torch.device("cuda")
    if torch.backends.mps.is_available() and _works("mps"):
        return torch.device("mps")
    return torch.device("cpu")


def _works(name: str) -> bool:
    # A device can be present yet unusable: an old card, or a macOS whose MPS has no FFT.
    try:
        torch.fft.rfft(torch.ones(8, device=name)).abs().sum().item()
    except (RuntimeError, AssertionError, ImportError):
        return False
    return True


def _check_torchaudio() -> None:
    """Explain in one line a torchaudio that was built for another torch."""
    try:
        import_module("torchaudio")
    except (ImportError, OSError, RuntimeError) as error:
        raise InputError(
            f"torchaudio does not load beside torch {torch.__version__}: run `pip uninstall torch "
            "torchaudio`, then install both with one command, as docs/install.md shows"
        ) from error


_check_torchaudio()
