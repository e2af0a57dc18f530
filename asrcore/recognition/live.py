"""Recognition as someone speaks: causal networks answer at once, and the rest at each pause."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrcore.corpora.examples import example_clips
from asrcore.decoding.phoneme_runs import phoneme_runs
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.recognition.delft.recnet import FrameRecogniser
from asrcore.recognition.delft.smoother import ElmanSmoother
from asrcore.recognition.interfaces import Recogniser
from asrcore.recognition.models import model_info, model_names, require
from asrcore.recognition.neural import Array, CtcRecogniser
from asrcore.recognition.results import Word
from asrcore.recognition.streaming import NetworkStream, SmootherStream
from asrcore.recognition.word_search.open_line import OpenLine
from asrcore.recognition.word_search.unspaced import has_unspaced_letters
from asrcore.sound.audio import SAMPLE_RATE, Recording, Samples
from asrcore.sound.streams import PauseFinder, Spoken
from asrcore.store import find_model

_BEST_DRAFTS = ("stream-rnn", "lstm")  # the best first

# Second passes run beside the stream, so that they never hold it up. All listeners take turns.
_second_passes = ThreadPoolExecutor(2, "second-pass")


@dataclass(frozen=True)
class LiveModels:
    letters: CtcRecogniser  # a one-direction network, which writes the draft
    best: Recogniser  # rewrites each line at the pause that ends it
    phones: FrameRecogniser | None = None
    smoother: ElmanSmoother | None = None  # comes with `phones`

    @classmethod
    def of(
        cls,
        letters: Recogniser,
        best: Recogniser,
        phones: Recogniser | None = None,
        smoother: ElmanSmoother | None = None,
    ) -> "LiveModels":
        """Put together models that a user chose, and refuse any that cannot do its part."""
        return cls(
            require(letters, CtcRecogniser, "spell as you speak; choose a one-direction network"),
            best,
            require(phones, FrameRecogniser, "label frames with phones") if phones else None,
            smoother,
        )

    def warm_up(self) -> None:
        """Load now what the first pause would otherwise wait for, such as the language model."""
        listener = Listener(self)
        listener.feed(example_clips()[0].read().samples, last=True)
        for line in listener.lines:
            line.final.result()


class Frames(NamedTuple):
    """What one chunk of sound added. Each array carries on where the last one ended."""

    features: Array
    log_probs: Array
    phones: NDArray[np.int64]  # smoothed; a position in FRAME_PHONES for each frame


@dataclass(frozen=True)
class SecondPass:
    """The result for a whole line. Times count from the start of the stream."""

    words: tuple[Word, ...]
    phonemes: tuple[tuple[float, float, str], ...]  # on the Viterbi path
    notices: tuple[str, ...] = ()  # such as that the line is in another language

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)


@dataclass(frozen=True)
class Line:
    """The speech between two pauses."""

    start: float
    end: float
    draft: str  # by the one-direction network and the beam search
    final: Future[SecondPass]


class Listener:
    """Takes a stream of sound in chunks, and collects its `lines`."""

    def __init__(self, models: LiveModels) -> None:
        self.models = models
        self.lines: list[Line] = []
        self._letters = NetworkStream(models.letters)
        self._phones = NetworkStream(models.phones) if models.phones else None
        self._smoother = SmootherStream(models.smoother) if models.smoother else None
        self._pauses = PauseFinder()
        # A script without spaces gets the greedy draft.
        is_spaced = not has_unspaced_letters(models.letters.alphabet)
        searches = "beam" in models.letters.decoders and is_spaced
        self._open_line = OpenLine(
            models.letters.alphabet,
            models.letters.hop,
            models.letters.beam if searches else None,
        )
        self._open_from = 0  # the step of the stream at which it starts
        self._ended: deque[Spoken] = deque()  # lines that wait for the network's last steps

    @property
    def draft(self) -> str:
        """The text so far of the line that is being spoken."""
        return self._open_line.text

    @property
    def draft_start(self) -> float:
        return self._pauses.start / SAMPLE_RATE

    def feed(self, samples: Samples, last: bool = False) -> Frames:
        """Take in the next samples, and return the frames that they complete.

        `last` ends the stream: the open line is closed, and late answers are collected.
        """
        features, log_probs = self._letters.feed(samples)
        self._open_line.feed(log_probs, self._letters.phoneme_log_probs)
        self._ended += self._pauses.feed(samples)
        if last:
            late = self._letters.finish()
            self._open_line.feed(late, self._letters.phoneme_log_probs)
            log_probs = np.concatenate([log_probs, late])
            self._ended += self._pauses.finish()
        while self._ended and (last or self._steps_until(self._ended[0]) <= len(self._open_line)):
            self._close_line(self._ended.popleft())
        if last:
            self._open_line.drop(len(self._open_line))
        elif not self._ended:
            self._drop_until(self._pauses.start)

        phones = [np.zeros(0, np.int64)]
        if self._phones and self._smoother:
            phones.append(self._smoother.feed(self._phones.feed(samples)[1]))
            if last:
                phones += [self._smoother.feed(self._phones.finish()), self._smoother.finish()]
        return Frames(features, log_probs, np.concatenate(phones))

    def _close_line(self, spoken: Spoken) -> None:
        self._drop_until(spoken.start)
        steps = self._steps_until(spoken)
        draft = self._open_line.close(steps)
        self._open_from += steps
        final = _second_passes.submit(_second_pass, self.models, spoken)
        end = spoken.start + len(spoken.samples)
        self.lines.append(Line(spoken.start / SAMPLE_RATE, end / SAMPLE_RATE, draft, final))

    def _steps_until(self, spoken: Spoken) -> int:
        """Return the number of steps from the start of the open line to the end of this speech."""
        end = spoken.start + len(spoken.samples)
        return end // self.models.letters.step_samples - self._open_from

    def _drop_until(self, sample: int) -> None:
        """Drop any letters before this sample of the stream, where nobody spoke."""
        steps = sample // self.models.letters.step_samples - self._open_from
        if (steps := min(steps, len(self._open_line))) > 0:
            self._open_line.drop(steps)
            self._open_from += steps


def _second_pass(models: LiveModels, spoken: Spoken) -> SecondPass:
    clip, start = Recording(spoken.samples), spoken.start / SAMPLE_RATE
    transcript = models.best.transcribe(clip)
    phonemes = []
    if recnet := models.phones:
        for label, first, end in phoneme_runs(recnet.smooth(recnet.emit(clip))):
            times = start + first * recnet.hop, start + end * recnet.hop
            phonemes.append((*times, FRAME_PHONES[label]))
    moved = (
        replace(word, start=start + word.start, end=start + word.end) for word in transcript.words
    )
    return SecondPass(tuple(moved), tuple(phonemes), transcript.notices)


def one_direction_models() -> list[str]:
    """Return the CTC networks that can follow a stream, the best first."""
    names = [name for name in model_names("ctc") if model_info(name).streams]
    if not names:
        raise InputError("no trained one-direction network was found")
    return list(dict.fromkeys([*(name for name in _BEST_DRAFTS if name in names), *names]))


def smoothers() -> dict[str, str]:
    """Return each Elman post-processor, with the frame network that it learnt to smooth."""
    networks = model_names("frames")
    found = {
        name: find_model(name).recipe["task"].get("model", "recnet")
        for name in model_names("smoother")
    }
    return {name: network for name, network in found.items() if network in networks}
