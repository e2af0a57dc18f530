"""What a visitor has chosen and typed, kept for the whole visit and mirrored in the address.

Streamlit forgets a widget that is not on the screen, and its own links spell out labels. So
every control (see controls.py) takes its value from here.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import streamlit as st

from asrcore.ui.shared.text import plain


class Scope(NamedTuple):
    """What a choice is about, such as one recording. Each scope has its own value for a key."""

    name: str = ""
    shareable: bool = True  # whether its choices go into the address


EVERYWHERE = Scope()
PRIVATE = Scope(shareable=False)
PRIVATE_RECORDING = "private"  # stands in the address for any recording that is not an example
_TEXT_LEFT_OUT = (
    "This address was made with a typed text that it does not hold, so you may see other results."
)


@dataclass
class Choices:
    link: dict[str, str]  # from the address that opened the visit, until a control takes them
    values: dict[tuple[str, str], Any] = field(default_factory=dict)  # by key and scope
    address: dict[str, str] = field(default_factory=dict)  # of the page that is being drawn
    refused: list[str] = field(default_factory=list)  # what the link asked for in vain
    typed: set[str] = field(default_factory=set)  # the keys of this page's changed texts


def choices() -> Choices:
    if "choices" not in st.session_state:
        st.session_state["choices"] = Choices(st.query_params.to_dict())
    kept: Choices = st.session_state["choices"]
    return kept


def chosen(key: str, default: Any = None, scope: Scope = EVERYWHERE) -> Any:
    """Return what was chosen for a control, which need not be on the screen."""
    return choices().values.get((key, scope.name), default)


def set_choice(key: str, value: object, scope: Scope = EVERYWHERE) -> None:
    """Choose for the visitor. The control shows the value when it is next drawn."""
    choices().values[key, scope.name] = value


def forget_choice(key: str, scope: Scope = EVERYWHERE) -> None:
    choices().values.pop((key, scope.name), None)


def start_page() -> None:
    kept = choices()
    kept.address, kept.typed = {}, set()


def finish_page() -> None:
    """Put the page's choices into the address, and say what a link could not bring."""
    kept = choices()
    if kept.address.get("example") == PRIVATE_RECORDING:  # any text might be about that recording
        kept.address = {key: value for key, value in kept.address.items() if key not in kept.typed}
    elif kept.typed - kept.address.keys():
        kept.address["typed"] = "private"
    if kept.link.pop("typed", None):
        st.toast(_TEXT_LEFT_OUT, duration="infinite")
    if kept.address != st.query_params.to_dict():
        st.query_params.from_dict(kept.address)
    while kept.refused:
        asked = plain(kept.refused.pop(0)[:80])
        st.toast(f"The link asks for {asked}, which is not on offer here.", duration="infinite")
