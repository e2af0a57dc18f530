"""What recognition produces. Pages, commands, exports and scores all read these objects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.greedy import Span
from asrcore.display import Displayed, plot
from asrcore.language.alphabet import Alphabet
from asrcore.sound.samples import clock

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Progress = Callable[[float], object]  # is called with the fraction of the work that is done


@dataclass(frozen=True, eq=False)
class Features:
    """The input of a network. Frame `t` starts at `t * hop` seconds."""

    values: NDArray[np.float32]  # (frames, coefficients); no frames for a long recording
    name: str  # such as "MFCCs"
    hop: float


@dataclass(frozen=True, eq=False)
class EncodedPiece:
    """What an attention decoder reads of one piece of a recording."""

    start: float  # seconds
    end: float
    lead: float  # seconds of silence that were put before it
    states: NDArray[np.float16]  # (frames, width): the encoder's last layer
    log_probs: NDArray[np.float32]  # (steps, labels)


@dataclass(frozen=True, eq=False)
class Emissions(Displayed):
    """The output of one pass of a recording through a network. Every decoder starts from here."""

    features: Features
    log_probs: NDArray[np.float32]  # (steps, labels); step t starts at t * hop seconds
    alphabet: Alphabet
    hop: float
    duration: float
    device: str
    seconds: float  # how long the pass took
    phoneme_log_probs: NDArray[np.float32] | None = None  # a second head, over CTC_PHONEMES
    speechless: tuple[slice, ...] = ()  # steps of silence, noise or music, where no word can be
    cuts: tuple[int, ...] = ()  # steps at which a long recording was cut
    wanted: tuple[float, float] = (0, np.inf)  # seconds; a search may skip other passages
    encoded: tuple[EncodedPiece, ...] = ()  # the pieces with speech, for an attention decoder
    music: tuple[slice, ...] = ()  # those of the speechless steps that were taken for music

    @property
    def labels(self) -> tuple[str, ...]:
        return self.alphabet.labels

    @property
    def notices(self) -> tuple[str, ...]:
        """A line on the music that gives no words, since faint speech could lie under it."""
        if not self.music:
            return ()
        starts = [s.start for s in self.music if all(s.start != o.stop for o in self.music)]
        stops = [s.stop for s in self.music if all(s.stop != o.start for o in self.music)]
        times = ", ".join(
            f"{clock(start * self.hop)} to {clock(stop * self.hop)}"
            for start, stop in zip(starts, stops, strict=True)
        )
        return (f"no words are written for what sounds like music: {times}",)

    @property
    def wanted_pieces(self) -> list[EncodedPiece]:
        """The encoded pieces that overlap the `wanted` seconds."""
        first, last = self.wanted
        return [piece for piece in self.encoded if piece.end > first and piece.start < last]

    def mask_non_speech(self, log_probs: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return a head's output, with label 0 made certain wherever there is no speech."""
        if self.speechless:
            log_probs = log_probs.copy()
        for steps in self.speechless:
            log_probs[steps] = -100
            log_probs[steps, 0] = 0
        return log_probs

    def plot(self, start: float = 0, end: float | None = None) -> "Figure":
        """Draw the features, posteriors and best path, by default of the minute from `start`."""
        return plot(self, start, end)


@dataclass(frozen=True)
class Word:
    word: str
    start: float  # seconds
    end: float
    confidence: float  # from 0 to 1

    @classmethod
    def of(cls, span: Span, hop: float) -> "Word":
        return cls(span.label, span.start * hop, span.end * hop, span.confidence)

    def within(self, duration: float) -> "Word":
        """Return the word with its times cut to `duration`, which a last step may reach past."""
        return replace(self, start=min(self.start, duration), end=min(self.end, duration))


@dataclass(frozen=True)
class Alternative:
    """One of the n best readings of the passage from `start` to `end`. Scores are in nats."""

    text: str
    start: float
    end: float
    acoustic: float  # log P(text | sound), by the network; never above 0
    language: float  # log P(text), by the n-gram, not yet weighted
    score: float  # what the search maximises


@dataclass(frozen=True)
class Transcript(Displayed):
    model: str
    decoder: str
    duration: float
    words: tuple[Word, ...]
    alternatives: tuple[Alternative, ...] = ()  # passage by passage, the best of each first
    notices: tuple[str, ...] = ()  # what a user should know, such as that a part is not English
    language: str = "en"  # the model's, which decides how its text is scored

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    def plot(self, start: float = 0, end: float | None = None) -> "Figure":
        """Draw the words on a time axis, by default of the minute from `start`."""
        return plot(self, start, end)


@dataclass(frozen=True)
class Phoneme:
    phoneme: str
    start: float
    end: float
    confidence: float  # its mean posterior over its frames
    error_indication: float  # the PPRNN's E_indication: 1 if expected, more if surprising
    starts_word: bool
    joint_indication: float  # the chance of an error, by the sound and the PPRNN together


@dataclass(frozen=True)
class PhonemeTranscript(Displayed):
    model: str
    smoother: str
    correction: str
    duration: float
    phonemes: tuple[Phoneme, ...]  # without silence
    words: tuple[Word, ...]
    notices: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    def plot(self, start: float = 0, end: float | None = None) -> "Figure":
        """Draw the phonemes and the words on a time axis, by default of the minute from `start`."""
        return plot(self, start, end)
