"""Drawings that follow the playhead of the page's `player` in the browser, with no rerun."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

STATIC = Path(__file__).parent / "static"


def drawing(name: str) -> Callable[..., Any]:
    """Return the component that static/`name`.js draws, in the style of static/`name`.css."""
    script = _read("playhead.js") + _read(f"{name}.js")
    return st.components.v2.component(name, js=script, css=_read(f"{name}.css"))


@cache
def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
