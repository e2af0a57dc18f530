"""Decide how many threads and processes to use."""

import os

import psutil


def _usable_cores() -> int:
    """Return the number of physical cores, or of those allowed to this process if that is fewer."""
    physical = psutil.cpu_count(logical=False) or 1
    try:
        return min(physical, len(psutil.Process().cpu_affinity()))
    except AttributeError:  # macOS cannot tie a process to cores
        return physical


CORES = _usable_cores()
THREADS = min(max(CORES - 1, 1), 4)  # our networks are too small to keep more busy

# Workers take a piece of a recording each and never wait for one another, so they can have every
# core that the user allows. More than four would cost too much memory.
_ALLOWED = os.environ.get("OMP_NUM_THREADS", "")
WORKERS = min(int(_ALLOWED) if _ALLOWED.isdecimal() else CORES, 4) or 1


def spare_a_core() -> None:
    """Leave one core to other programs. Call this before torch or NumPy is imported.

    Their threads wait for one another at every operation, so all stall if one must share its core.
    """
    os.environ.setdefault("OMP_NUM_THREADS", str(THREADS))
