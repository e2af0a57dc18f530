"""Run an `asrcore` command in the background, so that it outlives the tab and the app itself.

A job is three files in a folder: the command with its process, what it printed, and how it ended.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from threading import Lock, Thread
from typing import TypeVar

import psutil

from asrcore.cores import spare_a_core
from asrcore.errors import InputError
from asrcore.files import write_whole

RECORD, LOG, OUTCOME = "job.json", "job.log", "job-exit.json"
KILLED = "it was killed; the machine may have been switched off, or run out of memory or disk"

T = TypeVar("T")

_starting = Lock()  # two tabs may press Start at once


def command_line(arguments: Sequence[str]) -> str:
    """Return the command for a person to paste into a terminal. A job never uses a shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["asrcore", *arguments])


@dataclass(frozen=True)
class Outcome:
    """How a job ended. The job's own process writes this, since the app may be gone by then."""

    status: int  # the command's exit status
    error: str = ""
    refused: bool = False  # the error was an `InputError`, which the same command would meet again


@dataclass(frozen=True)
class _Record:
    arguments: Sequence[str] = ()
    pid: int | None = None
    created: float = 0.0  # when the process began
    stop_asked: bool = False


@dataclass(frozen=True)
class Job:
    folder: Path

    @property
    def arguments(self) -> list[str]:
        """Return the command's arguments, or none if no job was ever started here."""
        return list(self._record().arguments)

    @property
    def running(self) -> bool:
        return self._process() is not None

    @property
    def stop_asked(self) -> bool:
        return self._record().stop_asked

    @property
    def outcome(self) -> Outcome | None:
        """Return how the job ended, or None if it is running or was killed."""
        return self._read(OUTCOME, Outcome)

    @property
    def failure(self) -> str | None:
        """Return why the job ended badly, or None if it is running, succeeded or was stopped."""
        if not self.arguments or self.running:
            return None
        outcome = self.outcome
        if outcome and outcome.error:
            return outcome.error
        if self.stop_asked or (outcome and outcome.status in (0, 130)):  # 130 is an interruption
            return None
        # A command that goes on past a bad input, as `download` does, only prints the cause.
        line = self.last_line()
        if outcome or line.startswith("asrcore: "):
            return line.removeprefix("asrcore: ")
        return KILLED

    def start(self, arguments: Sequence[str]) -> None:
        with _starting:
            if self.running:
                raise InputError(f"{self.folder.name} is running already")
            spare_a_core()  # for the pages
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / OUTCOME).unlink(missing_ok=True)
                child = self._spawn(arguments)
                created = psutil.Process(child.pid).create_time()
                self._write(RECORD, _Record(arguments, child.pid, created))
            except OSError as error:
                raise InputError(f"{self.folder}: {error.strerror}") from error
            Thread(target=child.wait, daemon=True).start()  # so that it leaves no zombie

    def stop(self) -> None:
        if process := self._process():
            self._write(RECORD, replace(self._record(), stop_asked=True))
            with suppress(psutil.NoSuchProcess):
                process.terminate()

    def record_outcome(self, outcome: Outcome) -> None:
        with suppress(OSError):  # on a full disk, the missing file tells of the failure
            self._write(OUTCOME, outcome)

    def last_line(self) -> str:
        with suppress(OSError), open(self.folder / LOG, "rb") as log:
            size = log.seek(0, os.SEEK_END)
            log.seek(max(size - 4000, 0))
            return re.split(r"[\r\n]", log.read().decode(errors="replace").strip())[-1]
        return ""

    def _spawn(self, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
        """Start the process where Ctrl-C in the app's terminal, or closing it, cannot reach it."""
        flags = 0
        if sys.platform == "win32":  # it has no sessions, so the job gets a hidden console
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        with open(self.folder / LOG, "wb") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "asrcore.commands.background", self.folder, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=flags,
            )

    def _process(self) -> psutil.Process | None:
        record = self._record()
        with suppress(psutil.Error, TypeError, ValueError):
            process = psutil.Process(record.pid)
            # Process ids are used again, so the start time must agree too.
            same = abs(process.create_time() - record.created) < 2
            if same and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def _record(self) -> _Record:
        return self._read(RECORD, _Record) or _Record()

    def _read(self, name: str, kind: type[T]) -> T | None:
        with suppress(OSError, ValueError, TypeError):
            return kind(**json.loads((self.folder / name).read_bytes()))
        return None

    def _write(self, name: str, content: _Record | Outcome) -> None:
        write_whole(self.folder / name, json.dumps(asdict(content)).encode())
