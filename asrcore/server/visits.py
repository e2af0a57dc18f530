"""A visit lasts from the opening of a browser tab until shortly after its connection closes."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Protocol, TypeVar

from asrcore.recognition.results import Progress
from asrcore.server.budget import release_memory
from asrcore.server.work_queue import QUEUE, Job, WorkQueue

_SWEEP_SECONDS = 1

T = TypeVar("T")


class Session(Protocol):
    """The web server's side of a visit."""

    grace_seconds: float  # how long a browser that lost its connection has to come back

    def is_connected(self) -> bool: ...

    def close(self) -> None:
        """Drop everything that the web server holds for this visitor."""


class Visit:
    """A visitor's jobs. There is at most one for each task, so they cannot pile up."""

    def __init__(self, queue: WorkQueue = QUEUE) -> None:
        self._queue = queue
        self._jobs: dict[str, Job] = {}
        self._lock = threading.RLock()  # a page run can begin before the last one has ended

    def job(self, task: str) -> Job | None:
        return self._jobs.get(task)

    def submit(
        self, task: str, subject: object, key: Hashable, work: Callable[[Progress], T]
    ) -> Job[T]:
        """Return the job that does this work already, or queue one in place of the task's last."""
        with self._lock:
            job = self.job(task)
            if job is None or job.subject is not subject or job.key != key:
                job = self._replace(Job(self, task, subject, key))
                self._queue.submit(job, work)
            return job

    def start(self, task: str, work: Callable[[], T]) -> Job[T]:
        """Start work that cannot be done in pieces. It takes no turns, so it holds nobody up."""
        job: Job[T] = self._replace(Job(self, task, None, None))
        job.start(work)
        return job

    def drop(self, job: Job | None) -> None:
        """Forget a job, and stop it if it is still at work."""
        with self._lock:
            if job and self.job(job.task) is job:
                del self._jobs[job.task]
                self._queue.cancel(job)

    def drop_if_ended(self, job: Job) -> None:
        """Forget a job that a page has waited for, unless a rerun cut the wait short."""
        if job.wait(0):
            self.drop(job)

    def drop_work_on(self, subject: object) -> None:
        for job in self._all_jobs():
            if job.subject is subject:
                self.drop(job)

    def pause(self, paused: bool) -> None:
        for job in self._all_jobs():
            self._queue.pause(job, paused)

    def end(self) -> None:
        for job in self._all_jobs():
            self.drop(job)

    def _all_jobs(self) -> list[Job]:
        with self._lock:
            return list(self._jobs.values())

    def _replace(self, job: Job[T]) -> Job[T]:
        with self._lock:
            self.drop(self.job(job.task))
            self._jobs[job.task] = job
            return job


class Visits:
    """Every open visit. Streamlit would keep a closed tab's data until another tab closed."""

    def __init__(self) -> None:
        self._sessions: dict[Visit, Session] = {}
        self._away_since: dict[Visit, float] = {}

    def add(self, visit: Visit, session: Session) -> None:
        self._sessions[visit] = session

    def connected(self) -> int:
        return sum(session.is_connected() for session in self._sessions.copy().values())

    def sweep(self, now: float) -> int:
        """Pause the work of visitors who are away, end their visits in time, and count those."""
        ended = 0
        for visit, session in self._sessions.copy().items():
            connected = session.is_connected()
            visit.pause(not connected)
            if connected:
                self._away_since.pop(visit, None)
            elif now - self._away_since.setdefault(visit, now) >= session.grace_seconds:
                del self._sessions[visit], self._away_since[visit]
                visit.end()
                session.close()
                ended += 1
        return ended

    def sweep_forever(self) -> None:
        while True:
            ended = self.sweep(time.monotonic())
            time.sleep(_SWEEP_SECONDS)  # meanwhile cancelled jobs let go of their recordings
            if ended:
                release_memory()
