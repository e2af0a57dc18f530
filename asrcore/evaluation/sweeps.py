"""Arrange the scores of a sweep as curves of WER against one setting."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from asrcore.evaluation.scores import Scores, System


class Axis(NamedTuple):
    title: str
    change: str  # its name in `System.changes`
    value: Callable[[System], float | None]  # None if the system has no such setting


AXES = {
    "noise": Axis(
        "Signal-to-noise ratio (dB)",
        "noise",
        lambda system: None if system.kind == "given" else _or_infinity(system.noise),
    ),
    "beam_width": Axis("Beam width", "beam width", lambda system: system.beam_width),
    "language_weight": Axis(
        "Language weight", "language weight", lambda system: system.language_weight
    ),
}

Curve = dict[float, Scores]  # by the setting's value, ascending; no noise is an infinite ratio


def curves_against(scored: Sequence[Scores], against: str) -> dict[System, Curve]:
    """Return a curve for each system that was scored with several values of this setting.

    Its key is the system without that setting, so each combination of the others has its own.
    """
    axis = AXES[against]
    curves: dict[str, Curve] = defaultdict(dict)
    systems = {}
    for scores in scored:
        if (value := axis.value(scores.system)) is not None:
            others = tuple(change for change in scores.system.changes if change[0] != axis.change)
            system = replace(scores.system, changes=others)
            systems[system.label] = system
            curves[system.label][value] = scores
    return {systems[label]: dict(sorted(c.items())) for label, c in curves.items() if len(c) > 1}


def swept(scored: Sequence[Scores]) -> list[str]:
    """Return the settings against which there is a curve."""
    return [against for against in AXES if curves_against(scored, against)]


def _or_infinity(snr: float | None) -> float:
    return inf if snr is None else snr
