"""The choice of α, β or γ, which the lessons on CTC and on Viterbi share."""

from collections.abc import Mapping

from asrcore.decoding.beam import Floats
from asrcore.ui.shared import controls

_TITLES = {"recnet": "Recnet", "alpha": "Forward α", "beta": "Backward β", "gamma": "Both, γ"}


def choose_sum(maps: Mapping[str, Floats]) -> tuple[str, Floats]:
    """Draw a button for each map, and return the chosen one's title and values."""
    name = controls.one_of(
        "show",
        "Show",
        maps,
        "gamma",
        widget=controls.buttons,
        format_func=_TITLES.__getitem__,
        label_visibility="collapsed",
    )
    return _TITLES[name], maps[name]
