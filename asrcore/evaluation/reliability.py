"""Whether confidences can be believed: how often words are right at each level of confidence."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asrcore.recognition.beam_settings import ATTENTION_FILE, FILE
from asrcore.store import ModelFolder

Table = dict[str, Any]  # as `reliability` returns it and a model's folder saves it, in JSON


def saved_reliability(folder: ModelFolder, decoder: str = "beam") -> Table | None:
    """Return the table that tuning saved, or None for a model whose decoder was not tuned."""
    return folder.read_json(ATTENTION_FILE if decoder == "attention" else FILE, _checked_table)


def reliability(confidence: NDArray[np.floating], right: NDArray, bins: int = 10) -> Table:
    """Return how often words were right at each level of confidence, and two summaries of that.

    `auc` is the chance that a right word is more confident than a wrong one. `calibration_error`
    is the mean gap between confidence and accuracy.
    """
    right = np.asarray(right, bool)
    of_right, of_wrong = confidence[right], np.sort(confidence[~right])
    wins = of_wrong.searchsorted(of_right, "left").sum()
    ties = of_wrong.searchsorted(of_right, "right").sum() - wins
    auc = (wins + ties / 2) / max(len(of_right) * len(of_wrong), 1)

    level = np.minimum(confidence * bins, bins - 1).astype(int)
    used = np.unique(level)
    words = np.bincount(level)[used]
    expected_right = np.bincount(level, confidence)[used]
    really_right = np.bincount(level, right)[used]
    calibration_error = np.abs(expected_right - really_right).sum() / words.sum()
    return {
        "auc": round(float(auc), 3),
        "calibration_error": round(float(calibration_error), 3),
        "words": words.tolist(),
        "confidence": (expected_right / words).round(3).tolist(),
        "accuracy": (really_right / words).round(3).tolist(),
    }


def _checked_table(saved: Mapping[str, Table]) -> Table | None:
    try:
        table = saved["validation"]["reliability"]
        return {
            "confidence": [float(value) for value in table["confidence"]],
            "accuracy": [float(value) for value in table["accuracy"]],
            "words": [int(value) for value in table["words"]],
            "auc": float(table["auc"]),
        }
    except KeyError:
        return None
