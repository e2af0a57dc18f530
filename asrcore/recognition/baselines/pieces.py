"""What outside models share: they recognise half a minute at a time, and only speech."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace

from asrcore.errors import InputError
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.results import Progress, Transcript, Word
from asrcore.sound.audio import SAMPLE_RATE, Audio, Recording, Samples, as_recording
from asrcore.sound.pauses import cut_at_pauses, has_speech

LONGEST_PIECE = 30.0  # seconds: Whisper's window


def pieces(recording: Recording) -> Iterator[tuple[float, Samples]]:
    """Cut a recording at pauses, and yield the start in seconds and samples of each with speech."""
    for part in cut_at_pauses(recording.samples, LONGEST_PIECE):
        if has_speech(samples := recording.samples[part]):
            yield part.start / SAMPLE_RATE, samples


class PieceRecogniser(ABC):
    """A recogniser that joins the words of a recording's pieces into one transcript."""

    decoders: tuple[str, ...]

    def __init__(self, info: ModelInfo) -> None:
        self.info, self.name = info, info.name

    @abstractmethod
    def recognise_piece(self, samples: Samples) -> list[Word]:
        """Return the words of one piece, timed from its start."""

    def require_own_decoder(self, decoder: str | None, beam: BeamSettings | None = None) -> None:
        if beam or decoder not in (None, *self.decoders):
            raise InputError(f"{self.name} has only its own decoder, {self.decoders[0]}")

    def transcribe(
        self,
        recording: Audio,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript:
        self.require_own_decoder(decoder, beam)
        recording = as_recording(recording)

        def within(seconds: float) -> float:
            return round(min(seconds, recording.duration), 3)

        words = []
        for start, samples in pieces(recording):
            words += [
                replace(word, start=within(start + word.start), end=within(start + word.end))
                for word in self.recognise_piece(samples)
            ]
            if progress:
                progress(min((start + len(samples) / SAMPLE_RATE) / recording.duration, 1))
        return Transcript(
            self.name,
            self.decoders[0],
            recording.duration,
            tuple(words),
            language=self.info.language,
        )
