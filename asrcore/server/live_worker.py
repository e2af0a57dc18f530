"""A second process that runs Live's first pass for all speakers, when the server has a class.

Each of a stream's hundreds of small torch operations gives up Python's global interpreter lock,
and must then wait to get it back from any thread that is building a page. In a process of its own
the stream waits for nobody, and can use another core. The two ends exchange pickles over the
worker's standard input and output, so it opens no port, and it ends when the server does.
"""

import gc
import os
import pickle
import subprocess
import sys
import weakref
from collections import deque
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Lock, Thread
from typing import IO, NamedTuple

from asrcore.corpora.examples import example_clips
from asrcore.errors import InputError
from asrcore.files import cached_until_changed
from asrcore.recognition.delft.recnet import FrameRecogniser
from asrcore.recognition.delft.smoother import load_smoother
from asrcore.recognition.live import LiveModels
from asrcore.recognition.live_pass import FirstPass, Stream, Update
from asrcore.recognition.models import load_recogniser, require
from asrcore.recognition.neural import CtcRecogniser
from asrcore.sound.audio import Samples

_PROGRAM = "from asrcore.server.live_worker import serve; serve()"


class _Request(NamedTuple):
    stream: int
    letters: Path
    phones: Path | None
    smoother: str | None
    samples: Samples
    last: bool


class Worker:
    """The server's end. Until the process is ready, streams run in the server itself."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._lock = Lock()

    def start(self, models: LiveModels) -> None:
        """Start the process in the background with these models, unless it is running."""
        with self._lock:
            if not (self._process and self._process.is_running):
                self._process = _Process()
                Thread(target=self._process.warm_up, args=[models], daemon=True).start()

    def first_pass(self, models: LiveModels) -> Stream | None:
        """Return a new stream in the process, or None if that is not ready."""
        process = self._process
        if process and process.is_warm and process.is_running:
            return _RemotePass(process, models)
        return None


class _Process:
    def __init__(self) -> None:
        self.is_warm = False
        self.abandoned: deque[int] = deque()  # streams whose visitors left without stopping
        self._lock = Lock()
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the server
        )

    @property
    def is_running(self) -> bool:
        return self.popen.poll() is None

    def warm_up(self, models: LiveModels) -> None:
        with suppress(InputError):  # a stream with these models will say what is wrong
            _RemotePass(self, models).feed(example_clips()[0].read().samples, last=True)
        self.is_warm = True

    def ask(self, request: _Request) -> Update:
        requests, replies = self.popen.stdin, self.popen.stdout
        assert requests and replies
        with self._lock:
            abandoned = [self.abandoned.popleft() for _ in range(len(self.abandoned))]
            try:
                _send(requests, (request, abandoned))
                reply: Update | str = pickle.load(replies)
            except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
                raise InputError("the server has lost this take; start again") from error
        if isinstance(reply, str):
            raise InputError(reply)
        return reply


class _RemotePass:
    _numbers = count()

    def __init__(self, process: _Process, models: LiveModels) -> None:
        self._process, self._number = process, next(self._numbers)
        self._letters = models.letters.folder.path
        self._phones = models.phones.folder.path if models.phones else None
        self._smoother = models.smoother.name if models.smoother else None
        weakref.finalize(self, process.abandoned.append, self._number)

    def feed(self, samples: Samples, last: bool) -> Update:
        models = self._letters, self._phones, self._smoother
        return self._process.ask(_Request(self._number, *models, samples, last))


def serve() -> None:
    """Be the worker: answer requests, one at a time, until the server closes the pipe."""
    replies, sys.stdout = sys.stdout.buffer, sys.stderr  # a stray print must not reach the pipe
    gc.freeze()  # searching torch's objects for garbage would halt every stream
    streams: dict[int, FirstPass] = {}
    with suppress(EOFError, BrokenPipeError):
        while True:
            request, abandoned = pickle.load(sys.stdin.buffer)
            for number in abandoned:
                streams.pop(number, None)
            try:
                stream = streams.pop(request.stream, None) or _open(request)
            except InputError as error:
                _send(replies, str(error))
                continue
            _send(replies, stream.feed(request.samples, request.last))
            if not request.last:
                streams[request.stream] = stream


def _open(request: _Request) -> FirstPass:
    letters = require(_load(request.letters), CtcRecogniser, "spell")
    if not (request.phones and request.smoother):
        return FirstPass(letters, None, None)
    phones = require(_load(request.phones), FrameRecogniser, "label frames with phones")
    return FirstPass(letters, phones, load_smoother(request.smoother))


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


_load = cached_until_changed(8)(load_recogniser)
WORKER = Worker()
