"""Sliders between two buttons that move them by one step, since a phone has no arrow keys."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st

from asrcore.server.window import Window
from asrcore.ui.shared import controls
from asrcore.ui.shared.recording import about_window


def stepped_slider(
    label: str, low: float, high: float, value: float, step: float | None, **options: Any
) -> None:
    """Draw `st.slider` with step buttons. It is a `widget` for `controls.number`."""
    with _between_buttons(options["key"]):
        st.slider(label, low, high, value, step, **options)


def stepped_select(label: str, offered: Sequence[Any], value: Any, **options: Any) -> None:
    """Draw `st.select_slider` with step buttons. It is a `widget` for `controls.one_of`."""
    with _between_buttons(options["key"]):
        st.select_slider(label, offered, value, **options)


def choose_step(key: str, label: str, window: Window, steps: int, start: int, hop: float) -> int:
    """Show a slider in seconds, and return a step's number. Each clip has its own."""
    first, last, at = (seconds_at(window, step, hop) for step in (0, max(steps - 1, 1), start))
    look: dict[str, Any] = {"widget": stepped_slider, "format": "%.2f s"}
    seconds = controls.number(
        key, label, first, last, at, round(hop, 3), scope=about_window(window), **look
    )
    return max(min(round((seconds - window.start) / hop), steps - 1), 0)


def seconds_at(window: Window, step: int, hop: float) -> float:
    """Return the value that the slider of `choose_step` has at this step."""
    return round(window.start + step * hop, 3)


@contextmanager
def _between_buttons(key: str) -> Iterator[None]:
    """Draw the two buttons. They do their work in the browser: see shared/static/frame.js."""
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        st.button("←", key=f"asr-step-back {key}", width=44)
        yield
        st.button("→", key=f"asr-step-forward {key}", width=44)
