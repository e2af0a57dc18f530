"""Run an `asrcore` command in the background, so that it outlives the tab and the app itself.

A job is two files in a folder: the command with its process, and what that printed.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import psutil

from asrcore.cores import spare_a_core
from asrcore.errors import InputError
from asrcore.files import write_whole

RECORD, LOG = "job.json", "job.log"

_starting = Lock()  # two tabs may press Start at once


def command_line(arguments: Sequence[str]) -> str:
    """For a person to paste into a terminal. A job itself never goes through a shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["asrcore", *arguments])


@dataclass(frozen=True)
class Job:
    folder: Path

    @property
    def arguments(self) -> list[str]:
        """Empty if no job was ever started here."""
        return list(self._record().get("arguments", []))

    @property
    def running(self) -> bool:
        return self._process() is not None

    @property
    def stop_asked(self) -> bool:
        return bool(self._record().get("stop_asked"))

    def start(self, arguments: Sequence[str]) -> None:
        with _starting:
            if self.running:
                raise InputError(f"{self.folder.name} is running already")
            spare_a_core()  # for the pages
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                with open(self.folder / LOG, "wb") as log:
                    child = subprocess.Popen(
                        [sys.executable, "-m", "asrcore", *arguments],
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                        start_new_session=True,  # Ctrl-C in the app's terminal does not reach it
                    )
                record = {"arguments": list(arguments), "pid": child.pid}
                self._write(record | {"created": psutil.Process(child.pid).create_time()})
            except OSError as error:
                raise InputError(f"{self.folder}: {error.strerror}") from error
            Thread(target=child.wait, daemon=True).start()  # so that it leaves no zombie

    def stop(self) -> None:
        if process := self._process():
            self._write(self._record() | {"stop_asked": True})
            with suppress(psutil.NoSuchProcess):
                process.terminate()

    def last_line(self) -> str:
        with suppress(OSError), open(self.folder / LOG, "rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - 4000, 0))
            return re.split(r"[\r\n]", log.read().decode(errors="replace").strip())[-1]
        return ""

    def _process(self) -> psutil.Process | None:
        record = self._record()
        with suppress(psutil.Error, KeyError, TypeError, ValueError):
            process = psutil.Process(record["pid"])
            # Process numbers are used again, so the time of birth must agree too.
            same = abs(process.create_time() - record["created"]) < 2
            if same and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def _record(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.folder / RECORD).read_bytes()))
        return {}

    def _write(self, record: dict[str, Any]) -> None:
        write_whole(self.folder / RECORD, json.dumps(record).encode())
