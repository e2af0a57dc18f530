"""Results that belong to a recording, kept so that a rerun of a page computes nothing twice.

A result is found only through the `Recording` object itself, which only its visitor holds. It goes
when the recording goes. If all results outgrow their limit, the least recently used go sooner.
"""

import sys
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, is_dataclass
from itertools import count
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from asrcore.server.budget import RESULTS_SHARE, total_bytes
from asrcore.sound.audio import Recording

_ENTRY_BYTES = 1000  # roughly what the bookkeeping of one result takes

T = TypeVar("T")


@dataclass
class _Entry:
    computing: Lock = field(default_factory=Lock)
    value: Any = None
    size: int = 0  # 0 until there is a value
    last_used: int = 0


class ResultCache:
    """A key must hold every setting that its result depends on."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._entries: WeakKeyDictionary[Recording, dict[Hashable, _Entry]] = WeakKeyDictionary()
        self._clock = count()
        self._lock = Lock()

    def get(self, recording: Recording, key: Hashable, otherwise: Callable[[], T]) -> T:
        """Return the kept result, or else what `otherwise` returns, which is not kept."""
        entry = self._entry(recording, key)
        return entry.value if entry.size else otherwise()

    def put(self, recording: Recording, key: Hashable, value: T) -> T:
        """Keep `value`, and return it."""
        entry = self._entry(recording, key)
        entry.value = value
        entry.size = _ENTRY_BYTES + size_of([key, value])
        self._trim(recording, entry)
        return value

    def compute_once(self, recording: Recording, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the kept result, or compute and keep it. A second caller waits for the first."""
        with self._entry(recording, key).computing:
            return self.get(recording, key, lambda: self.put(recording, key, compute()))

    def _entry(self, recording: Recording, key: Hashable) -> _Entry:
        with self._lock:
            entry = self._entries.setdefault(recording, {}).setdefault(key, _Entry())
            entry.last_used = next(self._clock)
            return entry

    def _trim(self, recording: Recording, newest: _Entry) -> None:
        with self._lock:
            # The emissions of hours of sound can fill the cache alone. They stay while that
            # recording's results are made, or each of those would need the network again.
            own = self._entries[recording].values()
            spared = [newest, *(entry for entry in own if entry.size > self.limit / 2)]
            kept = [
                (entry, entries, key)
                for entries in self._entries.values()
                for key, entry in entries.items()
            ]
            excess = sum(entry.size for entry, _, _ in kept) - self.limit
            for entry, entries, key in sorted(kept, key=lambda found: found[0].last_used):
                if excess <= 0:
                    return
                if entry.size and not any(entry is other for other in spared):
                    del entries[key]
                    excess -= entry.size


def size_of(value: object) -> int:
    """Estimate the bytes of a value that is made of arrays, dataclasses and collections."""
    if isinstance(value, np.ndarray):
        return value.nbytes
    parts: list[object] = []
    if is_dataclass(value):
        parts = [getattr(value, part.name) for part in fields(value)]
    elif isinstance(value, dict):
        parts = list(value.values())
    elif isinstance(value, list | tuple):
        parts = list(value)
    return sys.getsizeof(value) + sum(map(size_of, parts))


RESULTS = ResultCache(round(total_bytes() * RESULTS_SHARE))
