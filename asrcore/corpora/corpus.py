"""A corpus is a list of utterances, whatever layout it came in."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from asrcore.errors import InputError
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio


@dataclass(frozen=True)
class Utterance:
    id: str
    audio: Path
    text: str  # as the corpus writes it, not yet normalised
    speaker: str = ""  # empty when the corpus does not say
    start: float = 0.0  # seconds, for an utterance that is part of a longer file
    end: float | None = None
    origin: str = field(default="", compare=False)  # the table and row that list it
    # The audio file's bytes, when it is in a zip or an upload and not on the disk.
    content: Callable[[], bytes] | None = field(default=None, compare=False, repr=False)

    def read(self) -> Recording:
        return self.cut_from(self.read_whole())

    def read_whole(self) -> Recording:
        """The whole audio file, which several utterances may share."""
        try:
            return read_audio(self.content() if self.content else self.audio, str(self.audio))
        except InputError as error:
            raise InputError(f"{self.origin}: {error}" if self.origin else str(error)) from error

    def cut_from(self, whole: Recording) -> Recording:
        end = None if self.end is None else round(self.end * SAMPLE_RATE)
        samples = whole.samples[round(self.start * SAMPLE_RATE) : end]
        if not len(samples):
            raise InputError(f"{self.id}: starts at {self.start:g} s, after {whole.name} ends")
        return replace(whole, samples=samples)


@dataclass(frozen=True)
class Corpus:
    name: str
    utterances: list[Utterance]


def spread(utterances: list[Utterance], count: int) -> list[Utterance]:
    """At most `count`, evenly spread, so that every speaker is there."""
    count = min(count, len(utterances))
    return [utterances[i * len(utterances) // count] for i in range(count)]
