"""Small parts that the lessons' figures share."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from asrcore.figures.style import GREY, RED, faded, literal

Trace = dict[str, Any]

HIDDEN = {"title": "", "visible": False, "fixedrange": True}  # an axis of a diagram
_SECONDS_SHOWN = 1.3


def curve(x: ArrayLike, y: ArrayLike, colour: str, name: str = "", **line: Any) -> Trace:
    return _xy("scatter", x, y, name) | {"mode": "lines", "line": {"color": colour} | line}


def bars(x: ArrayLike, y: ArrayLike, colour: str | list[str], name: str = "") -> Trace:
    return _xy("bar", x, y, name) | {"marker": {"color": colour}}


def texts(x: ArrayLike, y: ArrayLike, labels: list[str], size: int) -> Trace:
    words = {"mode": "text", "text": list(map(literal, labels)), "textfont": {"size": size}}
    return _xy("scatter", x, y, "") | words | {"hoverinfo": "skip", "cliponaxis": False}


def without_hover(traces: list[Trace]) -> list[Trace]:
    return [trace | {"hoverinfo": "skip"} for trace in traces]


def shown(text: str) -> str:
    """Return the text with its spaces made visible."""
    return text.replace(" ", "␣")


def mark_time(figure: go.Figure, x: float, shade_until: float | None = None) -> go.Figure:
    """Draw a line through every panel, and grey out what follows it if an end is given."""
    upright = {"xref": "x", "yref": "paper", "x0": x, "y0": 0, "y1": 1}
    shapes = [upright | {"type": "line", "x1": x, "line": {"color": RED, "width": 2}}]
    if shade_until is not None:
        shade = {"type": "rect", "fillcolor": faded(GREY, 0.18), "line": {"width": 0}}
        shapes.append(upright | shade | {"x1": shade_until})
    figure.layout.shapes = shapes
    return figure


def follow(figure: go.Figure, now: float, start: float, end: float) -> go.Figure:
    """Mark `now`, and zoom in on it: letters and phonemes are too short to read in a whole clip.

    The view moves half a second at a time, so that it stays put while a slider is stepped.
    """
    first = max(min(int(2 * now) / 2 - 0.5, end - _SECONDS_SHOWN), start)
    figure.layout.xaxis.range = [first, min(first + _SECONDS_SHOWN, end)]
    return mark_time(figure, now, shade_until=end)


def _xy(kind: str, x: ArrayLike, y: ArrayLike, name: str) -> Trace:
    points = {"x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()}
    return {"type": kind, "name": literal(name), "showlegend": bool(name)} | points
