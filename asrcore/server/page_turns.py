"""Lets only a few pages be built at once, in the order in which they were asked for.

Threads share one interpreter, so thirty pages at once are all late, and Live gets a thirtieth of
the time. In turns, most are done sooner and the last no later.
"""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Condition

_LOOK_AGAIN_SECONDS = 0.1  # nothing gives notice when a turn lapses


@dataclass(eq=False)
class _Run:
    visitor: Hashable
    began: float | None = None


class PageTurns:
    """A turn lapses after `seconds`, so a page that waits for something holds nobody up."""

    def __init__(self, at_once: int, seconds: float) -> None:
        self._at_once, self._seconds = at_once, seconds
        self._runs: list[_Run] = []  # in the order of their arrival
        self._changed = Condition()

    @contextmanager
    def turn(self, visitor: Hashable) -> Iterator[None]:
        run = _Run(visitor)
        with self._changed:
            self._runs.append(run)
            while visitor not in self._first_in_line():
                self._changed.wait(_LOOK_AGAIN_SECONDS)
            run.began = time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                self._runs.remove(run)
                self._changed.notify_all()

    def _first_in_line(self) -> list[Hashable]:
        """Return whose turn it is. A second click shares the place of the run that it replaces."""
        lapsed_before = time.monotonic() - self._seconds
        line = (run for run in self._runs if run.began is None or run.began > lapsed_before)
        return list(dict.fromkeys(run.visitor for run in line))[: self._at_once]


PAGE_TURNS = PageTurns(at_once=3, seconds=2)
