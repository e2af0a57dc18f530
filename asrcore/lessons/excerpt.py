"""The second or two of a clip that a lesson draws, since letters are too short to read in all."""

from dataclasses import dataclass, replace
from math import ceil, floor

from asrcore.recognition.results import Emissions
from asrcore.sound.audio import SAMPLE_RATE, Recording

# Seconds by which an excerpt moves. Steps of 10, 16, 20, 30 and 40 ms all start where it does.
_STRIDE = 0.24


@dataclass(frozen=True)
class Excerpt:
    start: float  # seconds into the clip
    end: float

    @classmethod
    def around(cls, now: float, clip_duration: float, before: float, after: float) -> "Excerpt":
        """Return at least so many seconds on each side of `now`, as far as the clip has them.

        It moves in strides, so that a picture stays put while its slider is stepped.
        """
        length = before + after + _STRIDE
        strides = min(floor((now - before) / _STRIDE), ceil((clip_duration - length) / _STRIDE))
        start = max(strides, 0) * _STRIDE
        return cls(start, min(start + length, clip_duration))

    @property
    def duration(self) -> float:
        return self.end - self.start

    def steps(self, hop: float) -> slice:
        return slice(round(self.start / hop), ceil(self.end / hop))

    def of_clip(self, clip: Recording) -> Recording:
        return Recording(clip.samples[self.steps(1 / SAMPLE_RATE)], clip.name)

    def of_emissions(self, emissions: Emissions) -> Emissions:
        """Return the posteriors of these seconds, for drawing. Their other fields are not cut."""
        log_probs = emissions.log_probs[self.steps(emissions.hop)]
        return replace(emissions, log_probs=log_probs, duration=self.duration)

    def of_spans(self, spans: list[tuple[float, float, str]]) -> list[tuple[float, float, str]]:
        """Return the labelled spans that reach into these seconds, timed from their start."""
        return [
            (max(start, self.start) - self.start, min(end, self.end) - self.start, label)
            for start, end, label in spans
            if end > self.start and start < self.end
        ]
