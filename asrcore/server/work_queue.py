"""The queue that shares the processor among visitors.

Long work runs as a `Job` in a thread of its own, so it outlives the page run that started it. One
job runs at a time. Whenever it reports progress, it gives the turn to the next visitor (round
robin), and that is also where it stops if it has been cancelled. Short work has separate turns, so
it never waits for a job.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Generic, TypeVar

from asrcore.cores import CORES, THREADS
from asrcore.errors import InputError
from asrcore.recognition.results import Progress

T = TypeVar("T")


class Job(Generic[T]):
    """Work in the background for one visitor."""

    def __init__(self, visitor: object, task: str, subject: object, key: Hashable) -> None:
        self.visitor = visitor
        self.task = task  # as the page words it, such as "Listening"
        self.subject = subject  # what it works on, such as a recording
        self.key = key  # every setting that changes the result
        self.fraction: float | None = None  # of the work that is done; None before the first turn
        self.paused = False
        self._future: Future[T] = Future()

    def start(self, work: Callable[[], T]) -> None:
        threading.Thread(target=self._run, args=[work], name=self.task, daemon=True).start()

    def cancel(self) -> None:
        self._future.cancel()

    @property
    def cancelled(self) -> bool:
        return self._future.cancelled()

    def wait(self, seconds: float | None = None) -> bool:
        """Return True as soon as the job has ended in any way, or False after `seconds`."""
        with suppress(TimeoutError, CancelledError):
            self._future.exception(seconds)
        return self._future.done()

    def result(self) -> T:
        """Wait for the work's result and return it, or raise what the work raised."""
        try:
            return self._future.result()
        except CancelledError:
            raise InputError(f"{self.task} was stopped by a newer request") from None

    def _run(self, work: Callable[[], T]) -> None:
        with suppress(InvalidStateError):  # a cancelled job's outcome is of no use
            try:
                result = work()
            except Exception as error:
                self._future.set_exception(error)
            else:
                self._future.set_result(result)


class WorkQueue:
    def __init__(self, short_turns: int) -> None:
        self._line: list[Job] = []  # in the order of their turns, the running job included
        self._running: Job | None = None
        self._changed = threading.Condition()
        self._short_turns = threading.BoundedSemaphore(short_turns)
        self._has_short_turn: set[int] = set()  # thread identifiers

    @contextmanager
    def short_turn(self) -> Iterator[None]:
        """Wait until few others are doing short work. More at once would only cost memory."""
        thread = threading.get_ident()
        if thread in self._has_short_turn:  # waiting for a second turn could be a deadlock
            yield
            return
        with self._short_turns:
            self._has_short_turn.add(thread)
            try:
                yield
            finally:
                self._has_short_turn.remove(thread)

    def submit(self, job: Job[T], work: Callable[[Progress], T]) -> None:
        """Run `work` in turns. It must call its argument after each piece."""
        with self._changed:
            self._line.append(job)
        job.start(partial(self._run_in_turns, job, work))

    def cancel(self, job: Job) -> None:
        """Make the job stop after its current piece."""
        with self._changed:
            job.cancel()
            self._changed.notify_all()

    def pause(self, job: Job, paused: bool) -> None:
        """Give the job no more turns, or give it turns again."""
        with self._changed:
            job.paused = paused
            self._changed.notify_all()

    def status(self, job: Job) -> str:
        """Return a line that tells the job's visitor of its place and its progress."""
        with self._changed:
            visitors = list(dict.fromkeys(other.visitor for other in self._active()))
        if job.visitor not in visitors or job not in self._line:
            return f"{job.task}…"
        if job.fraction is None:
            place = visitors.index(job.visitor) + 1
            return f"{job.task}: you are number {place} in the queue."
        progress = f"{job.task}… {job.fraction:.0%}"
        if others := len(visitors) - 1:
            plural = "s" if others > 1 else ""
            return f"{progress}, taking turns with {others} other visitor{plural} in the queue"
        return progress

    def _active(self) -> list[Job]:
        return [job for job in self._line if not (job.paused or job.cancelled)]

    def _run_in_turns(self, job: Job[T], work: Callable[[Progress], T]) -> T:
        def after_piece(fraction: float) -> None:
            job.fraction = min(float(fraction), 1.0)
            self._end_turn(job)
            self._await_turn(job)

        try:
            self._await_turn(job)
            job.fraction = 0.0
            return work(after_piece)
        finally:
            with self._changed:
                self._end_turn(job)
                self._line.remove(job)

    def _await_turn(self, job: Job) -> None:
        def is_next() -> bool:
            return self._running is None and self._active()[:1] == [job]

        with self._changed:
            self._changed.wait_for(lambda: job.cancelled or is_next())
            if job.cancelled:
                raise CancelledError
            self._running = job

    def _end_turn(self, job: Job) -> None:
        with self._changed:
            if self._running is job:
                self._running = None
                # All of this visitor's jobs go to the back, so more jobs buy no more turns.
                self._line.sort(key=lambda other: (other.visitor is job.visitor, other is job))
            self._changed.notify_all()


def timed(work: Callable[..., T], progress: Progress | None = None) -> tuple[T, float]:
    """Return the result of `work(progress=...)`, and its seconds without the waits for a turn."""
    waited = 0.0

    def report(fraction: float) -> None:
        nonlocal waited
        if progress:
            paused = time.perf_counter()
            progress(fraction)
            waited += time.perf_counter() - paused

    began = time.perf_counter()
    result = work(progress=report)
    return result, time.perf_counter() - began - waited


QUEUE = WorkQueue(short_turns=max(CORES // THREADS, 2))
