"""How a process that somebody is waiting on shares the processor."""

import os

import psutil

CORES = psutil.cpu_count(logical=False) or 1
THREADS = min(max(CORES - 1, 1), 4)  # our networks are too small to keep more busy


def spare_a_core() -> None:
    """Call this before torch is imported. Its threads wait for one another, so all of them stall
    if one has to share its core with a browser or a microphone."""
    os.environ.setdefault("OMP_NUM_THREADS", str(THREADS))
