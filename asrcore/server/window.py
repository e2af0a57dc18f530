"""The part of a long recording that a page shows, and each result's share of it."""

from dataclasses import dataclass, replace

from asrcore.language.error_rates import compare_texts
from asrcore.recognition.alignment.reference import time_reference
from asrcore.recognition.results import Alternative, Emissions, Transcript, Word
from asrcore.sound.audio import Recording


@dataclass(frozen=True)
class Window:
    recording: Recording
    clip: Recording  # the part on the screen, or the recording itself if that is short
    start: float  # of the clip, in seconds

    @property
    def is_whole(self) -> bool:
        return self.clip is self.recording

    @property
    def part(self) -> tuple[float, float] | None:
        """The clip's start and end in seconds, or None if it is the whole recording."""
        return None if self.is_whole else (self.start, self.start + self.clip.duration)

    def holds(self, time: float) -> bool:
        return self.is_whole or self.start <= time < self.start + self.clip.duration

    def emissions(self, of_recording: Emissions, of_clip: Emissions) -> Emissions:
        """Return the posteriors that were decoded, with the features, which a long pass drops."""
        first = round(self.start / of_recording.hop)
        steps = slice(first, first + len(of_clip.log_probs))
        return replace(of_clip, log_probs=of_recording.log_probs[steps])

    def words(self, transcript: Transcript) -> tuple[Word, ...]:
        return tuple(word for word in transcript.words if self.holds(word.start))

    def alternatives(self, transcript: Transcript) -> list[Alternative]:
        """Return the n best readings of each passage that has a word on the screen."""
        middles = [(word.start + word.end) / 2 for word in self.words(transcript)]
        return [
            alternative
            for alternative in transcript.alternatives
            if any(alternative.start <= middle < alternative.end for middle in middles)
        ]


@dataclass(frozen=True)
class ScoredReference:
    """A long recording's reference: its error rates, and a time for each of its words."""

    wer: float
    cer: float
    timed_words: list[tuple[float, str]]

    @classmethod
    def of(cls, reference: str, transcript: Transcript) -> "ScoredReference":
        errors = compare_texts(reference, transcript.text, transcript.language)
        return cls(errors.words.rate, errors.characters.rate, time_reference(reference, transcript))

    def text_in(self, window: Window) -> str:
        return " ".join(word for time, word in self.timed_words if window.holds(time))
