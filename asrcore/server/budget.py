"""The limit on the memory that all visitors' data takes together. The models are not counted."""

import ctypes
import gc
import math
import os
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from weakref import WeakKeyDictionary

from asrcore.errors import InputError

SETTING = "ASRCORE_MEMORY_GB"
DEFAULT_GIGABYTES = 3.0
RESULTS_SHARE = 0.2  # for results that can be computed again; the rest is for what visitors bring
_SMALL_BYTES = 10_000_000  # a clip of two minutes, or a take on the Live page
_LARGE_SHARE = 0.9  # larger things stop here, so that lectures cannot shut out a class's clips


class NoRoomError(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name}: the server's memory has no room for this. Try a shorter one, or try again "
            "a minute after other visitors have left. `asrcore app --memory` raises the limit"
        )


class Budget:
    """Counts the bytes of objects for as long as they exist, so nothing needs to be handed back."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.held_elsewhere: Callable[[], int] = lambda: 0  # such as uploads that no page has taken
        self._sizes: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._reserved = 0
        self._lock = Lock()

    @contextmanager
    def reserve(self, size: int) -> Iterator[int]:
        """Set aside `size` bytes, or as many as are free, and yield how many that is."""
        with self._lock:
            if self._room_for(size) < size:
                release_memory()  # what only a reference cycle holds is still being counted
            granted = self._room_for(size)
            self._reserved += granted
        try:
            yield granted
        finally:
            with self._lock:
                self._reserved -= granted

    def charge(self, owner: object, size: int) -> None:
        """Count `size` bytes until `owner` is gone. Call this within `reserve`."""
        with self._lock:
            self._sizes[owner] = size

    def admit(self, owner: object, size: int, name: str) -> None:
        """Count `size` bytes until `owner` is gone, or refuse it by `name` if they do not fit."""
        with self.reserve(size) as granted:
            if granted < size:
                raise NoRoomError(name)
            self.charge(owner, size)

    def _room_for(self, size: int) -> int:
        limit = self.limit if size <= _SMALL_BYTES else int(self.limit * _LARGE_SHARE)
        used = sum(self._sizes.values()) + self._reserved + self.held_elsewhere()
        return max(min(size, limit - used), 0)


def total_bytes() -> int:
    """Return the whole budget, as the user set it."""
    setting = os.environ.get(SETTING, str(DEFAULT_GIGABYTES))
    try:
        gigabytes = float(setting)
    except ValueError:
        gigabytes = math.nan
    if not 0 < gigabytes < math.inf:
        raise InputError(f"--memory or {SETTING}: {setting} is not a positive number of gigabytes")
    return round(gigabytes * 1e9)


def release_memory() -> None:
    """Free what only reference cycles hold, and hand the free memory back to the system."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":  # its allocator keeps freed memory unless told not to
        ctypes.CDLL(None).malloc_trim(0)


BUDGET = Budget(round(total_bytes() * (1 - RESULTS_SHARE)))
