"""Whether confidences can be believed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.recognition.beam_settings import FILE
from asrcore.store import ModelFolder


def saved_reliability(folder: ModelFolder) -> dict[str, Any] | None:
    """None for a model whose decoder has not been tuned."""
    return folder.read_json(FILE, _checked_table)


def _checked_table(saved: dict[str, Any]) -> dict[str, Any] | None:
    try:
        table = saved["validation"]["reliability"]
        columns = {key: list(map(float, table[key])) for key in ("confidence", "accuracy")}
        return columns | {"words": list(map(int, table["words"])), "auc": float(table["auc"])}
    except KeyError:
        return None


def reliability(confidence: Floats, right: NDArray, bins: int = 10) -> dict[str, Any]:
    """How often words were right at each level of confidence, and two summaries of that.

    `auc` is the chance that a right word is more confident than a wrong one. `calibration_error`
    is the mean gap between confidence and accuracy.
    """
    right = np.asarray(right, bool)
    wrong = np.sort(confidence[~right])
    below = sum(wrong.searchsorted(confidence[right], side).sum() for side in ("left", "right")) / 2
    level = np.minimum(confidence * bins, bins - 1).astype(int)
    used = np.unique(level)
    words, claimed, earned = (np.bincount(level, w)[used] for w in (None, confidence, right))
    return {
        "auc": round(float(below / max(right.sum() * len(wrong), 1)), 3),
        "calibration_error": round(float(np.abs(claimed - earned).sum() / words.sum()), 3),
        "words": words.tolist(),
        "confidence": (claimed / words).round(3).tolist(),
        "accuracy": (earned / words).round(3).tolist(),
    }
