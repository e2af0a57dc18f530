"""The server's end of the live link: one take, from Start to Stop.

Streamlit keeps only a widget's latest value, so a message or a reply can be lost. The browser
therefore sends its sound again until a reply says that it came, and a reply repeats every frame
that the browser has not shown it has seen. All of it is numbered, so repeats do no harm.
"""

import time
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from asrcore.errors import InputError
from asrcore.recognition.live import Line, Listener, LiveModels
from asrcore.recognition.live_pass import Frames
from asrcore.server.budget import BUDGET
from asrcore.server.live_worker import WORKER
from asrcore.sound.audio import SAMPLE_RATE, Samples, to_pcm
from asrcore.sound.streams import Resampler

KEPT_SECONDS = 300  # of sound, for the other pages; the words are all kept
LONGEST_MESSAGE_SECONDS = 5
_PACE_SECONDS, _SLOWEST_PACE_SECONDS = 0.05, 0.4
_GONE_SECONDS = 3  # a take that has sent nothing for this long no longer counts as a speaker


@dataclass(frozen=True)
class Message:
    take: str
    rate: int
    position: int  # of its first sample, at `rate`; all before that has been answered
    samples: Samples
    settled: int  # how many lines the browser has in their final form
    last: bool
    number: int  # the reply repeats it, so that no two replies are the same

    @classmethod
    def read(cls, sent: Any) -> "Message":
        try:
            counts = {key: int(sent[key]) for key in ("rate", "position", "settled", "number")}
            samples = np.frombuffer(b64decode(sent["pcm"]), "<i2") / np.float32(32768)
            if min(counts.values()) < 0 or len(samples) > LONGEST_MESSAGE_SECONDS * counts["rate"]:
                raise ValueError(counts)
            return cls(str(sent["take"]), samples=samples, last=bool(sent["last"]), **counts)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError("the browser sent damaged sound; reload the page") from error


class Speakers:
    """Counts who is speaking, in order to tell each browser how much sound to put in a message.

    A message costs much the same whatever its length: a rerun, and a reading of every weight. So
    more speakers send longer messages, and together they send no more of them than one would.
    """

    def __init__(self) -> None:
        self._heard_at: WeakKeyDictionary[object, float] = WeakKeyDictionary()
        self._lock = Lock()

    def pace(self, speaker: object, now: float) -> float:
        """Note that this speaker has sent a message, and return the seconds for the next one."""
        with self._lock:
            self._heard_at[speaker] = now
            speaking = sum(now - then < _GONE_SECONDS for then in self._heard_at.values())
        return min(speaking * _PACE_SECONDS, _SLOWEST_PACE_SECONDS)


_speakers = Speakers()


class Take:
    def __init__(
        self, name: str, rate: int, models: LiveModels, earlier: Sequence[str] = ()
    ) -> None:
        self.name = name
        self.earlier = earlier  # the lines of the visitor's earlier takes
        self.listener = Listener(models, WORKER.first_pass(models))
        self.finished = False
        self.samples = 0  # received so far, at our sample rate
        self._resampler = Resampler(rate)
        self._received = 0  # samples, at the browser's rate
        self._kept = np.zeros(KEPT_SECONDS * SAMPLE_RATE, np.int16)  # a ring buffer
        BUDGET.admit(self, self._kept.nbytes, "Live")
        self._drawn: dict[str, int] = {}  # frames so far, by track
        self._unseen: deque[tuple[int, dict[str, Any]]] = deque(maxlen=100)
        self._lock = Lock()  # a rerun can begin before the one it replaces has ended

    def answer(self, message: Message) -> dict[str, Any]:
        """Recognise whatever is new in the message, and return the reply to it."""
        with self._lock:
            while self._unseen and self._unseen[0][0] <= message.position:
                self._unseen.popleft()
            if not self.finished and message.position <= self._received:
                fresh = message.samples[self._received - message.position :]
                self._received += len(fresh)
                self._feed(self._resampler.feed(fresh), self._received)
        if message.last:
            self.finish()
        pace = _speakers.pace(self, time.monotonic())
        return self.report(message.settled) | {"number": message.number, "pace": pace}

    def finish(self) -> None:
        """End the take, and wait for the second pass of every line."""
        with self._lock:
            if not self.finished:
                with suppress(InputError):  # if the worker has stopped, the lines so far remain
                    self._feed(self._resampler.finish(), self._received + 1, last=True)
                self.finished = True
        wait([line.final for line in self.listener.lines])

    def report(self, settled: int = 0) -> dict[str, Any]:
        """Return the frames that the browser has not seen, and the lines from `settled` on."""
        with self._lock:
            lines = self.listener.lines[settled:]
            return {
                "take": self.name,
                "received": self._received,
                "finished": self.finished,
                "pieces": [piece for _, piece in self._unseen],
                "lines": [_line(line) | {"at": at} for at, line in enumerate(lines, settled)],
                "draft": self.listener.draft,
                "openFrom": self.listener.draft_start,
            }

    def transcript(self) -> list[str]:
        """Return the lines of the earlier takes, then the final text of this one's."""
        texts = (line.final.result().text for line in self.listener.lines)
        return [*self.earlier, *filter(None, texts)]

    @property
    def kept_from(self) -> float:
        return max(self.samples / SAMPLE_RATE - KEPT_SECONDS, 0)

    def sound(self, start: float, end: float) -> Samples:
        """Return as much of the sound between these seconds as is still kept."""
        first = round(max(start, self.kept_from) * SAMPLE_RATE)
        places = np.arange(first, min(round(end * SAMPLE_RATE), self.samples))
        return np.divide(self._kept.take(places, mode="wrap"), 32768, dtype=np.float32)

    def _feed(self, samples: Samples, seen_at: int, last: bool = False) -> None:
        if not (len(samples) or last):
            return
        self._kept.put(self.samples + np.arange(len(samples)), to_pcm(samples), mode="wrap")
        self.samples += len(samples)
        piece = {}
        for track, values in _tracks(self.listener.feed(samples, last)).items():
            at = self._drawn.get(track, 0)
            piece[track] = {
                "at": at,
                "bytes": b64encode(values.astype(np.uint8).tobytes()).decode(),
            }
            self._drawn[track] = at + len(values)
        self._unseen.append((seen_at, piece))


def _tracks(frames: Frames) -> Mapping[str, NDArray[Any]]:
    """Return a byte for each cell of a heatmap, or for each frame's label."""
    return {
        # The first MFCC, which is loudness, is far larger than the rest, so the scale flattens.
        "features": np.rint(127.5 + 127.5 * np.tanh(frames.features / 8)),
        "posteriors": np.rint(255 * np.exp(frames.log_probs)),
        "letters": frames.log_probs.argmax(axis=1),
        "phones": frames.phones,
    }


def _line(line: Line) -> dict[str, Any]:
    shown = {"start": line.start, "end": line.end, "draft": line.draft}
    if not line.final.done():
        return shown
    final = line.final.result()
    words = [(word.start, word.end, word.word) for word in final.words]
    text = " ".join([final.text, *(f"[{notice}]" for notice in final.notices)]).strip()
    return shown | {"text": text, "words": words, "viterbi": final.phonemes}
