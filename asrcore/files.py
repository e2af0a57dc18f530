"""Write a file safely, and read one only when it has changed."""

import os
import time
from collections.abc import Callable
from functools import lru_cache, wraps
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_REPLACE_TRIES, _PAUSE_SECONDS = 100, 0.05


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one move, so that a kill or a full disk leaves the old one whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with open(draft, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path)
    except OSError as error:  # a full disk's own error names no file
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    """Move the draft into place. Windows refuses while the file is being read, so wait for that."""
    for _ in range(_REPLACE_TRIES - 1):
        try:
            return os.replace(draft, path)
        except PermissionError:
            time.sleep(_PAUSE_SECONDS)
    return os.replace(draft, path)


def file_version(path: Path) -> tuple[tuple[str, int, int], ...]:
    """Return a value that changes whenever this file, or a file in this folder, is written."""
    try:
        files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
        facts = {file.name: file.stat() for file in files}
    except OSError:  # it is not there, or a run is replacing its files
        return ()
    return tuple((name, stat.st_mtime_ns, stat.st_size) for name, stat in facts.items())


def cached_until_changed(size: int) -> Callable[[Callable[[Path], T]], Callable[[Path], T]]:
    """Return a decorator that keeps what a function read from a path, until the path changes."""

    def decorate(read: Callable[[Path], T]) -> Callable[[Path], T]:
        cached = lru_cache(size)(lambda path, version: read(path))
        return wraps(read)(lambda path: cached(path, file_version(path)))

    return decorate
