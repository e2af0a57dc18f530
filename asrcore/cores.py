"""Decide how many threads and processes to use, and how memory is kept."""

import ctypes
import os
import platform

import psutil

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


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


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks, which it would hand back to the system after every use.

    A training step frees and allocates the same large tensors, and faulting their pages in again
    takes a fifth of its time.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
