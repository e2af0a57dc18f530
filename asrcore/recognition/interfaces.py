"""What a model can do. Code that needs more than a transcript asks with `isinstance`."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from asrcore.language.alphabet import Alphabet
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.results import Emissions, Progress, Transcript
from asrcore.sound.audio import Audio, Recording


class Recogniser(Protocol):
    """Turns a recording, or a file's path or bytes, into words. Every model does."""

    info: ModelInfo
    name: str
    decoders: tuple[str, ...]  # the best first

    def transcribe(
        self,
        recording: Audio,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript: ...


@runtime_checkable
class AcousticModel(Recogniser, Protocol):
    """Also gives the posteriors that the words come from, so that one pass serves every decoder."""

    alphabet: Alphabet
    hop: float  # seconds from one output step to the next
    beam: BeamSettings  # as tuned for this model

    def emit(self, recording: Audio, progress: Progress | None = None) -> Emissions: ...

    def decode(
        self,
        emissions: Emissions,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript: ...


@runtime_checkable
class BatchRecogniser(Recogniser, Protocol):
    """Also gives the bare text of many recordings at once, which is quicker when scoring."""

    batch_size: int

    def texts(self, recordings: Sequence[Recording]) -> list[str]: ...


@runtime_checkable
class LanguageDetector(Protocol):
    """A model that leaves out speech in other languages, unless it is told that there is none."""

    detects_language: bool
