"""Recognition as someone speaks: causal networks answer at once, and the rest at each pause."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from asrcore.corpora.examples import example_clips
from asrcore.decoding.phoneme_runs import phoneme_runs
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.recognition.delft.recnet import FrameRecogniser
from asrcore.recognition.delft.smoother import ElmanSmoother
from asrcore.recognition.interfaces import Recogniser
from asrcore.recognition.live_pass import FirstPass, Frames, Stream
from asrcore.recognition.models import model_info, model_names, require
from asrcore.recognition.neural import CtcRecogniser
from asrcore.recognition.results import Word
from asrcore.sound.audio import SAMPLE_RATE, Recording, Samples
from asrcore.sound.streams import Spoken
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

    def __init__(self, models: LiveModels, first_pass: Stream | None = None) -> None:
        self.models = models
        self.lines: list[Line] = []
        self.draft = ""  # the text so far of the line that is being spoken
        self.draft_start = 0.0  # in seconds
        self._first_pass = first_pass or FirstPass(models.letters, models.phones, models.smoother)

    def feed(self, samples: Samples, last: bool = False) -> Frames:
        """Take in the next samples, and return the frames that they complete.

        `last` ends the stream: the open line is closed, and late answers are collected.
        """
        frames, closed, self.draft, self.draft_start = self._first_pass.feed(samples, last)
        for spoken, draft in closed:
            final = _second_passes.submit(_second_pass, self.models, spoken)
            end = spoken.start + len(spoken.samples)
            self.lines.append(Line(spoken.start / SAMPLE_RATE, end / SAMPLE_RATE, draft, final))
        return frames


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
