"""A network's posteriors for the example clip, at several steps of its training."""

from functools import cache

import numpy as np

from asrcore.corpora.examples import example_clips
from asrcore.language.alphabet import SPACE, Alphabet
from asrcore.recognition.results import Emissions, Features
from asrcore.sound.audio import Recording
from asrcore.studies.training_curves import Curves

NOISE, BLANK, SPIKES = "Noise", "Mostly blank", "Spikes"
PHASES = {
    NOISE: "The weights are still close to random, so no symbol stands out for long.",
    BLANK: "The network first learns to give the blank, and a few common letters, at every step.",
    SPIKES: "Letters rise out of the blank as short spikes, where the network has heard them.",
}


@cache
def example_clip() -> tuple[Recording, str]:
    """Return the clip whose posteriors the trainer keeps, and its transcript."""
    first = example_clips()[0]
    return first.read(), first.text


def snapshots(run: Curves) -> dict[int, Emissions]:
    """Return the saved posteriors, by training step."""
    duration = example_clip()[0].duration
    no_features = Features(np.zeros((0, 0), np.float32), "", 0)
    return {
        step: Emissions(
            no_features,
            kept.astype(np.float32),
            Alphabet.of(run.folder),
            hop=duration / len(kept),
            duration=duration,
            device="",
            seconds=0,
        )
        for step, kept in run.folder.example_posteriors().items()
    }


def phase(emissions: Emissions) -> str:
    posteriors = np.exp(emissions.log_probs)
    is_letter = [label not in (emissions.alphabet.blank, SPACE) for label in emissions.labels]
    sure_letters = np.count_nonzero(posteriors[:, is_letter].max(axis=0) > 0.5)
    if sure_letters >= 5:
        return SPIKES
    return NOISE if posteriors[:, 0].mean() < 0.2 else BLANK
