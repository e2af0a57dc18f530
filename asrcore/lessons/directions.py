"""Lesson 3: what a network says about the past once the future is cut off."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.greedy import best_path, spell
from asrcore.recognition.neural import NeuralRecogniser
from asrcore.recognition.results import Emissions
from asrcore.sound.audio import SAMPLE_RATE, Recording

EARLIEST_CUT = 0.3  # seconds; a shorter clip would be padded, which is not the same as cut
NOTICEABLE = 0.05


@dataclass(frozen=True, eq=False)
class Cut:
    whole: Emissions
    cut: Emissions

    @property
    def change(self) -> NDArray[np.float32]:
        """Return, for each step before the cut, the probability that moved to other symbols."""
        after = np.exp(self.cut.log_probs)
        return np.abs(np.exp(self.whole.log_probs[: len(after)]) - after).sum(axis=1) / 2

    @property
    def reach(self) -> float:
        """Return the seconds from the first noticeable change to the cut."""
        changed = np.flatnonzero(self.change > NOTICEABLE)
        return float(len(self.change) - changed[0]) * self.cut.hop if len(changed) else 0.0


def cut_future(model: NeuralRecogniser, clip: Recording, whole: Emissions, seconds: float) -> Cut:
    return Cut(whole, model.emit(Recording(clip.samples[: round(seconds * SAMPLE_RATE)])))


def inside_a_word(emissions: Emissions) -> float:
    """Return the time halfway through the longest word, where a cut has most effect."""
    words = spell(best_path(emissions.log_probs, emissions.labels))
    if not words:
        return emissions.duration / 2
    longest = max(words, key=lambda word: len(word.label))
    return (longest.start + longest.end) / 2 * emissions.hop
