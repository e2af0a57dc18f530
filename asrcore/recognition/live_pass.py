"""The first pass of live recognition: all that is done while a line is still being spoken."""

from collections import deque
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from asrcore.recognition.delft.recnet import FrameRecogniser
from asrcore.recognition.delft.smoother import ElmanSmoother
from asrcore.recognition.neural import Array, CtcRecogniser
from asrcore.recognition.streaming import NetworkStream, SmootherStream
from asrcore.recognition.word_search.open_line import OpenLine
from asrcore.recognition.word_search.unspaced import has_unspaced_letters
from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.sound.streams import PauseFinder, Spoken


class Frames(NamedTuple):
    """What one chunk of sound added. Each array carries on where the last one ended."""

    features: Array
    log_probs: Array
    phones: NDArray[np.int64]  # smoothed; a position in FRAME_PHONES for each frame


class Update(NamedTuple):
    """The result of the first pass for one chunk of sound."""

    frames: Frames
    closed: list[tuple[Spoken, str]]  # the lines that ended, each with its draft
    draft: str  # the text so far of the line that is being spoken
    draft_start: float  # in seconds


class Stream(Protocol):
    """A first pass, in this process or another."""

    def feed(self, samples: Samples, last: bool) -> Update: ...


class FirstPass:
    """Runs the one-direction networks, the draft's search and the pause finder over a stream."""

    def __init__(
        self, letters: CtcRecogniser, phones: FrameRecogniser | None, smoother: ElmanSmoother | None
    ) -> None:
        self._step_samples = letters.step_samples
        self._letters = NetworkStream(letters)
        self._phones = NetworkStream(phones) if phones else None
        self._smoother = SmootherStream(smoother) if smoother else None
        self._pauses = PauseFinder()
        # A script without spaces gets the greedy draft.
        is_spaced = not has_unspaced_letters(letters.alphabet)
        searches = "beam" in letters.decoders and is_spaced
        self._open_line = OpenLine(
            letters.alphabet, letters.hop, letters.beam if searches else None
        )
        self._open_from = 0  # the step of the stream at which it starts
        self._ended: deque[Spoken] = deque()  # lines that wait for the network's last steps

    def feed(self, samples: Samples, last: bool) -> Update:
        features, log_probs = self._letters.feed(samples)
        self._open_line.feed(log_probs, self._letters.phoneme_log_probs)
        self._ended += self._pauses.feed(samples)
        if last:
            late = self._letters.finish()
            self._open_line.feed(late, self._letters.phoneme_log_probs)
            log_probs = np.concatenate([log_probs, late])
            self._ended += self._pauses.finish()
        closed = []
        while self._ended and (last or self._steps_until(self._ended[0]) <= len(self._open_line)):
            spoken = self._ended.popleft()
            closed.append((spoken, self._close_line(spoken)))
        if last:
            self._open_line.drop(len(self._open_line))
        elif not self._ended:
            self._drop_until(self._pauses.start)

        phones = [np.zeros(0, np.int64)]
        if self._phones and self._smoother:
            phones.append(self._smoother.feed(self._phones.feed(samples)[1]))
            if last:
                phones += [self._smoother.feed(self._phones.finish()), self._smoother.finish()]
        frames = Frames(features, log_probs, np.concatenate(phones))
        return Update(frames, closed, self._open_line.text, self._pauses.start / SAMPLE_RATE)

    def _close_line(self, spoken: Spoken) -> str:
        """Return the draft of this speech, and start the next line after it."""
        self._drop_until(spoken.start)
        steps = self._steps_until(spoken)
        draft = self._open_line.close(steps)
        self._open_from += steps
        return draft

    def _steps_until(self, spoken: Spoken) -> int:
        """Return the number of steps from the start of the open line to the end of this speech."""
        end = spoken.start + len(spoken.samples)
        return end // self._step_samples - self._open_from

    def _drop_until(self, sample: int) -> None:
        """Drop any letters before this sample of the stream, where nobody spoke."""
        steps = sample // self._step_samples - self._open_from
        if (steps := min(steps, len(self._open_line))) > 0:
            self._open_line.drop(steps)
            self._open_from += steps
