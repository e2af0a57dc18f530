"""The example clip as a network heard it while it learnt."""

from functools import cache

import numpy as np

from asrcore.corpora.examples import example_clips
from asrcore.language.alphabet import Alphabet
from asrcore.recognition.results import Emissions, Features
from asrcore.sound.audio import Recording
from asrcore.studies.training_curves import Curves

NOISE, BLANK, SPIKES = "Noise", "Blank above all", "Spikes"
PHASES = {
    NOISE: "The weights are still close to random, so no symbol stands out for long.",
    BLANK: "The first easy gain is to bet on the blank, and a few common letters, everywhere.",
    SPIKES: "Letters rise out of the blank as short spikes, where the network has heard them.",
}


@cache
def example_clip() -> tuple[Recording, str]:
    """The clip whose posteriors the trainer keeps, and what is said in it."""
    first = example_clips()[0]
    return first.read(), first.text


def snapshots(run: Curves) -> dict[int, Emissions]:
    """By training step."""
    duration = example_clip()[0].duration
    nothing = Features(np.zeros((0, 0), np.float32), "", 0)
    return {
        step: Emissions(
            nothing,
            kept.astype("f4"),
            Alphabet.of(run.folder),
            duration / len(kept),
            duration,
            "",
            0,
        )
        for step, kept in run.folder.example_posteriors().items()
    }


def phase(emissions: Emissions) -> str:
    posteriors = np.exp(emissions.log_probs)
    if np.count_nonzero(posteriors[:, 2:].max(axis=0) > 0.5) >= 5:  # letters that it is sure of
        return SPIKES
    return NOISE if posteriors[:, 0].mean() < 0.2 else BLANK
