"""Lesson 1: where a clip's letters and phonemes lie, so that a student can find a sound."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.greedy import Span, best_path, spell
from asrcore.decoding.phoneme_runs import phoneme_runs
from asrcore.language.alphabet import BLANK, SPACE
from asrcore.language.phones import CLASS
from asrcore.recognition.results import Emissions

Spans = list[tuple[float, float, str]]  # start and end in seconds, and a label

SOUNDS = {
    "vowel": {phone for phone, kind in CLASS.items() if kind in ("vowels", "diphthongs")},
    "“s”": {"S"},
}


@dataclass(frozen=True)
class Landmarks:
    letters: Spans
    words: Spans
    phonemes: Spans  # a CTC letter is a spike near its sound, but a phoneme covers its frames

    @classmethod
    def of(cls, spelled: Emissions, phone_path: NDArray[np.int64], phone_hop: float) -> "Landmarks":
        """Take the letters from a CTC network's output, and the phonemes from a path of frames."""

        def in_seconds(spans: list[Span]) -> Spans:
            return [(s.start * spelled.hop, s.end * spelled.hop, s.label.strip()) for s in spans]

        path = best_path(spelled.mask_non_speech(spelled.log_probs), spelled.labels)
        return cls(
            in_seconds([span for span in path if span.label not in (BLANK, SPACE)]),
            in_seconds(spell(path)),
            [(r.start * phone_hop, r.end * phone_hop, r.phoneme) for r in phoneme_runs(phone_path)],
        )

    def phoneme_at(self, seconds: float) -> str | None:
        return next((phone for start, end, phone in self.phonemes if start <= seconds < end), None)

    def next_of(self, phones: Collection[str], after: float) -> float | None:
        """Return the middle of the next of these phonemes. After the last comes the first."""
        spans = [(start, end) for start, end, phone in self.phonemes if phone in phones]
        ahead = [(start, end) for start, end in spans if start > after] or spans
        return sum(ahead[0]) / 2 if ahead else None
