"""The joint indication: the chance of an error, judged by the sound and by the PPRNN together.

It is our addition to the talk's E_indication, which knows nothing of the sound. A logistic
regression weighs a few features of each phoneme.
"""

from collections.abc import Sequence

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.decoding.phoneme_runs import Run, confidences

SUSPECT = 0.5  # above this, a phoneme is more likely wrong than right
_USUAL_SURPRISAL = 2.0  # nats; it stands in for the phonemes past the end
_FLOOR = 1e-3  # keeps the logarithms finite


def joint_indication(features: Floats, weights: Sequence[float]) -> Floats:
    """Return the probability that each phoneme is wrong, or follows a deletion."""
    return 0.5 + 0.5 * np.tanh(features @ np.array(weights) / 2)  # the logistic function


def error_features(runs: Sequence[Run], log_probs: Floats, predictions: Floats) -> Floats:
    """Return (phonemes, 6) features, from the frames' posteriors and the PPRNN's predictions.

    They are a constant; the log odds of the phoneme's confidence; the PPRNN's surprisal at this
    phoneme and at each of the next two, which an error upsets too; and the evidence for a rival.
    """
    confidence = confidences(runs, log_probs).clip(_FLOOR, 1 - _FLOOR)
    predicted = predictions[np.arange(len(runs)), [run.label for run in runs]]
    surprisal = np.append(-np.log(predicted + 1e-12), [_USUAL_SURPRISAL] * 2)
    return np.column_stack(
        [
            np.ones(len(runs)),
            np.log(confidence / (1 - confidence)),
            surprisal[:-2],
            surprisal[1:-1],
            surprisal[2:],
            np.log(_rivals(runs, log_probs, predictions) + _FLOOR),
        ]
    )


def _rivals(runs: Sequence[Run], log_probs: Floats, predictions: Floats) -> Floats:
    """Return how much the sound and the PPRNN agree on another phoneme, just before each run.

    Each other phoneme's predicted probability is multiplied by its peak posterior between the
    middle of the last run and the middle of this one.
    """
    agreement = np.empty(len(runs))
    previous = Run(label=0, start=0, end=0)
    for i, run in enumerate(runs):
        peaks = np.exp(log_probs[previous.middle : run.middle + 1].max(axis=0))
        peaks[[previous.label, run.label]] = 0
        agreement[i] = peaks @ predictions[i]
        previous = run
    return agreement
