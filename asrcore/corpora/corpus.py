"""A corpus is a list of utterances, whatever layout it came in."""

from dataclasses import dataclass
from pathlib import Path

from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio


@dataclass(frozen=True)
class Utterance:
    id: str
    audio: Path
    text: str  # as the corpus writes it, not yet normalised
    speaker: str = ""  # empty when the corpus does not say
    start: float = 0.0  # seconds, for an utterance that is part of a longer file
    end: float | None = None

    def read(self) -> Recording:
        return self.cut_from(read_audio(self.audio))

    def cut_from(self, whole: Recording) -> Recording:
        end = None if self.end is None else round(self.end * SAMPLE_RATE)
        samples = whole.samples[round(self.start * SAMPLE_RATE) : end]
        return Recording(samples, whole.name, whole.cut_off)


@dataclass(frozen=True)
class Corpus:
    name: str
    utterances: list[Utterance]
