"""What recognition produces. Pages, commands, exports and scores all read these objects."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Features:
    """What a network really received. Frame `t` covers `t * hop` to `t * hop + window` seconds."""

    values: NDArray[np.float32]  # (frames, coefficients); no frames for a long recording
    name: str  # such as "MFCCs"
    hop: float


@dataclass(frozen=True, eq=False)
class Emissions:
    """One pass of a recording through a network. Every decoder starts from here."""

    features: Features
    log_probs: NDArray[np.float32]  # (steps, labels); step t starts at t * hop seconds
    labels: tuple[str, ...]
    hop: float
    duration: float
    device: str
    seconds: float  # how long the pass took
    phoneme_log_probs: NDArray[np.float32] | None = None  # a second head, over CTC_PHONEMES
    speechless: tuple[slice, ...] = ()  # steps of silence or steady noise, where no word can be
    cuts: tuple[int, ...] = ()  # steps at which a long recording was cut


@dataclass(frozen=True)
class Word:
    word: str
    start: float
    end: float
    confidence: float


@dataclass(frozen=True)
class Alternative:
    """One of the n best readings of the passage from `start` to `end`. Scores are in nats."""

    text: str
    start: float
    end: float
    acoustic: float  # log P(text | sound), by the network
    language: float  # log P(text), by the n-gram, not yet weighted
    score: float  # what the search maximises


@dataclass(frozen=True)
class Transcript:
    model: str
    decoder: str
    duration: float
    words: tuple[Word, ...]
    alternatives: tuple[Alternative, ...] = ()  # passage by passage, the best of each first

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)


@dataclass(frozen=True)
class Phoneme:
    phoneme: str
    start: float
    end: float
    confidence: float  # its mean posterior over its frames
    error_indication: float  # the PPRNN's E_indication: 1 if expected, more if surprising
    starts_word: bool


@dataclass(frozen=True)
class PhonemeTranscript:
    model: str
    smoother: str
    correction: str
    duration: float
    phonemes: tuple[Phoneme, ...]  # without silence
    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)
