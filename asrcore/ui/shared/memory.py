"""Compute a short result for a recording once, however often its page is rerun."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from asrcore.server.result_cache import RESULTS
from asrcore.server.work_queue import QUEUE
from asrcore.sound.audio import Recording

T = TypeVar("T")


def remember(recording: Recording, key: Hashable, compute: Callable[[], T]) -> T:
    """Return `compute()`, in turn with other visitors. The key must hold every setting it uses."""

    def compute_in_turn() -> T:
        with QUEUE.short_turn():
            return RESULTS.compute_once(recording, key, compute)

    return RESULTS.get(recording, key, otherwise=compute_in_turn)
