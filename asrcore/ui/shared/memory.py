"""Results that belong to a recording, kept so that a rerun computes nothing twice.

A result is found only through the `Recording` object itself, which only its visitor holds. It goes
when the recording goes, or sooner if all results together outgrow the budget.
"""

import sys
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, is_dataclass
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from asrcore.sound.audio import Recording

BUDGET_BYTES = 300_000_000

T = TypeVar("T")


@dataclass
class _Slot:
    lock: Lock = field(default_factory=Lock)
    filled: bool = False
    value: Any = None
    size: int = 0


_slots: OrderedDict[tuple[weakref.ref[Recording], Hashable], _Slot] = OrderedDict()
_lock = Lock()


def remember(recording: Recording, key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, once for this recording and key. The key must hold every setting it uses."""
    address = (weakref.ref(recording), key)
    with _lock:
        slot = _slots.setdefault(address, _Slot())
        _slots.move_to_end(address)
    with slot.lock:  # a second rerun waits for the first one's result
        if not slot.filled:
            slot.value = compute()
            slot.filled, slot.size = True, 1000 + _size([key, slot.value])
            _trim()
        return slot.value


def _trim() -> None:
    with _lock:
        for address in [address for address in _slots if address[0]() is None]:
            del _slots[address]
        total = sum(slot.size for slot in _slots.values())
        while total > BUDGET_BYTES and len(_slots) > 1:
            total -= _slots.popitem(last=False)[1].size


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if is_dataclass(value) and hasattr(value, "__dict__"):
        value = vars(value)
    if isinstance(value, dict):
        value = list(value.values())
    parts = value if isinstance(value, list | tuple) else ()
    return sys.getsizeof(value) + sum(map(_size, parts))
