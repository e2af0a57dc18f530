"""Lesson 3: what a network says about the past once the future is cut off."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.greedy import best_path, greedy_text, spell
from asrcore.language.error_rates import count_errors
from asrcore.recognition.neural import NeuralRecogniser
from asrcore.recognition.results import Emissions, Word
from asrcore.sound.audio import SAMPLE_RATE, Recording

EARLIEST_CUT = 0.3  # seconds; a shorter clip would be padded, which is not the same as cut
NOTICEABLE = 0.05
JUDGED = 1.2  # seconds before the cut in which the letters are set against the reference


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


class Spelling(NamedTuple):
    text: str
    errors: int  # in letters


class Verdict(NamedTuple):
    """The last words before a cut: as they were said, and as spelled with and without the rest."""

    reference: str
    whole: Spelling
    cut: Spelling


def judge(cut: Cut, reference: Sequence[Word]) -> Verdict:
    """Count each pass's errors just before the cut, given the reference's words with their times.

    A word that the cut falls in may be spelled as far as the network likes, but must be right.
    """
    hop, steps = cut.cut.hop, len(cut.cut.log_probs)
    now = steps * hop
    earlier = [word for word in reference if word.end <= now - JUDGED]
    later = reference[len(earlier) :]
    finished = " ".join(word.word for word in later if word.end <= now)
    # The cut network may write a word's first letter a little before the alignment has it.
    begun = " ".join(word.word for word in later if word.start < now + 0.1)
    first = round((earlier[-1].end + later[0].start) / 2 / hop) if earlier and begun else 0
    if not begun:  # the cut is in a long pause, or before the speech
        first = max(steps - round(JUDGED / hop), 0)

    def spelling(emissions: Emissions) -> Spelling:
        text = greedy_text(emissions.log_probs[first:steps], emissions.alphabet).strip()
        ends = range(len(finished), len(begun) + 1)
        return Spelling(text, min(count_errors(begun[:end], text).errors for end in ends))

    return Verdict(begun, spelling(cut.whole), spelling(cut.cut))


def inside_a_word(emissions: Emissions) -> float:
    """Return the time halfway through the longest word, where a cut has most effect."""
    words = spell(best_path(emissions.log_probs, emissions.labels))
    if not words:
        return emissions.duration / 2
    longest = max(words, key=lambda word: len(word.label))
    return (longest.start + longest.end) / 2 * emissions.hop
