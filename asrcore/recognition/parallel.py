"""Share the pieces of a long recording among the cores.

Only commands turn this on: a page leaves the cores to its other visitors, and a library should
start no processes of its own.
"""

import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing import get_context, parent_process
from multiprocessing.pool import ThreadPool
from threading import Thread
from typing import TypeVar

from asrcore.cores import WORKERS
from asrcore.errors import InputError

PROCESSES_FROM_SECONDS = 240  # below this, starting them costs what they would save
_threads = ContextVar("threads", default=1)
_processes = ContextVar("processes", default=1)

A = TypeVar("A")
B = TypeVar("B")


@contextmanager
def sharing_cores(seconds: float) -> Iterator[None]:
    """Let `in_threads` and `in_processes` use several cores for a recording of this length."""
    threads = _threads.set(WORKERS)
    processes = _processes.set(WORKERS if seconds > PROCESSES_FROM_SECONDS else 1)
    try:
        yield
    finally:
        _threads.reset(threads)
        _processes.reset(processes)


def in_threads(network: Callable[[A], B], pieces: Iterable[A]) -> Iterator[B]:
    """Map `network` over the pieces, a thread to each, since one piece cannot keep two busy."""
    pieces = list(pieces)
    workers = min(_threads.get(), len(pieces))
    if workers <= 1:
        yield from map(network, pieces)
        return
    import torch

    threads = torch.get_num_threads()
    try:
        with ThreadPool(workers, torch.set_num_threads, [max(threads // workers, 1)]) as pool:
            yield from pool.imap(network, pieces)
    finally:
        torch.set_num_threads(threads)


def in_processes(search: Callable[..., B], *arguments: Iterable[object]) -> Iterator[B]:
    """Map `search` over the arguments in processes, since Python runs one thread at a time."""
    if (workers := _processes.get()) == 1:
        yield from map(search, *arguments)
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _become_worker)
    try:
        yield from pool.map(search, *arguments)
    except BrokenExecutor as error:
        cause = "a search process died, perhaps for lack of memory; OMP_NUM_THREADS=1 starts none"
        raise InputError(cause) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _become_worker() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # at Ctrl-C, the command ends its workers
    Thread(target=_end_with_the_command, daemon=True).start()


def _end_with_the_command() -> None:
    """Exit when the parent process does, since a killed parent cannot stop its workers."""
    if command := parent_process():
        command.join()
        os._exit(1)
