"""Share the pieces of a long recording out among the cores. Only a command asks for this: a page
leaves the cores to its other visitors, and a library should start no processes of its own."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing import get_context, parent_process
from multiprocessing.pool import ThreadPool
from threading import Thread
from typing import Any, TypeVar

from asrcore.errors import InputError

WORTH_IT_SECONDS = 240  # below this, starting the processes costs what they would save
_MOST_WORKERS = 4  # each process holds a language model
_workers = ContextVar("workers", default=1)

A = TypeVar("A")
B = TypeVar("B")


@contextmanager
def sharing_cores() -> Iterator[None]:
    import torch

    before = _workers.set(min(torch.get_num_threads(), _MOST_WORKERS))
    try:
        yield
    finally:
        _workers.reset(before)


def in_threads(network: Callable[[A], B], pieces: Iterable[A]) -> Iterator[B]:
    """`map`. A recurrent layer gains little from two cores, but two pieces can have one each."""
    if (workers := _workers.get()) == 1:
        yield from map(network, pieces)
        return
    import torch

    threads = torch.get_num_threads()
    try:
        with ThreadPool(workers, torch.set_num_threads, [threads // workers]) as pool:
            yield from pool.imap(network, pieces)
    finally:
        torch.set_num_threads(threads)


def in_processes(search: Callable[..., B], *arguments: Iterable[Any]) -> Iterator[B]:
    """`map`. A search is mostly Python, which runs one thread at a time."""
    if (workers := _workers.get()) == 1:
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
    """One that is killed cannot tell its workers to stop."""
    if command := parent_process():
        command.join()
        os._exit(1)
