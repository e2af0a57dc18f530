"""Set up and end the process that a command runs in."""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


def use_utf8_output() -> None:
    """Write UTF-8, with line ends as they are given, on every system.

    Windows would otherwise encode redirected output in a code page that lacks most letters, and
    turn a CSV row's CR LF into CR CR LF.
    """
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")


def is_closed_pipe(error: OSError) -> bool:
    """Return whether the reader of our output has gone, as `head` does when it has enough."""
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or on_windows


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """Pause the garbage collector until `resume_garbage_collection`, or the end of the block.

    It would search torch's many objects again and again while they are imported.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.unfreeze()
        gc.enable()


def resume_garbage_collection() -> None:
    """Collect as usual from now on, but pass over what has been loaded so far."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


def without_teardown(command: Callable[[], int]) -> int:
    """Run `command`, and later let the process exit without freeing its objects one by one.

    Freeing torch takes longer than recognising a short clip. Exit handlers run in reverse order, so
    all that the command registers still run before this one.
    """
    status = None

    def exit_now() -> None:
        if status is not None:
            for stream in (sys.stdout, sys.stderr):
                with suppress(OSError):
                    stream.flush()
            os._exit(status)

    atexit.register(exit_now)
    try:
        status = command()
    except SystemExit as stop:  # as after --help
        if not isinstance(stop.code, int):
            raise
        status = stop.code
    return status
