"""Small parts that the lessons' figures share."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from asrcore.figures.style import GREY, RED, faded, literal

Trace = dict[str, Any]

HIDDEN = {"title": "", "visible": False, "fixedrange": True}  # an axis of a diagram


def curve(x: ArrayLike, y: ArrayLike, colour: str, name: str = "", **line: Any) -> Trace:
    return _xy("scatter", x, y, name) | {"mode": "lines", "line": {"color": colour} | line}


def bars(x: ArrayLike, y: ArrayLike, colour: str | list[str], name: str = "") -> Trace:
    return _xy("bar", x, y, name) | {"marker": {"color": colour}}


def texts(x: ArrayLike, y: ArrayLike, labels: list[str], size: int) -> Trace:
    words = {"mode": "text", "text": list(map(literal, labels)), "textfont": {"size": size}}
    return _xy("scatter", x, y, "") | words | {"hoverinfo": "skip", "cliponaxis": False}


def box(
    x: float, y: float, half_width: float, half_height: float, colour: str, opacity: float
) -> Trace:
    """Return a filled rectangle, whose size is in the units of the axes."""
    across, down = np.array([-1, 1, 1, -1, -1]), np.array([-1, -1, 1, 1, -1])
    outline = curve(x + half_width * across, y + half_height * down, colour, width=1.5)
    return outline | {"fill": "toself", "fillcolor": faded(colour, opacity)}


def without_hover(traces: list[Trace]) -> list[Trace]:
    return [trace | {"hoverinfo": "skip"} for trace in traces]


def shown(text: str) -> str:
    """Return the text with its spaces made visible."""
    return text.replace(" ", "␣")


def mark_time(
    figure: go.Figure, x: float, shade_until: float | None = None, shade_from: float | None = None
) -> go.Figure:
    """Draw a line through every panel, and perhaps a grey band, by default from that line."""
    upright = {"xref": "x", "yref": "paper", "x0": x, "y0": 0, "y1": 1}
    shapes = [upright | {"type": "line", "x1": x, "line": {"color": RED, "width": 2}}]
    if shade_until is not None:
        shade = {"type": "rect", "fillcolor": faded(GREY, 0.18), "line": {"width": 0}}
        shapes.append(
            upright | shade | {"x0": x if shade_from is None else shade_from, "x1": shade_until}
        )
    figure.layout.shapes = shapes
    return figure


def _xy(kind: str, x: ArrayLike, y: ArrayLike, name: str) -> Trace:
    points = {"x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()}
    return {"type": kind, "name": literal(name), "showlegend": bool(name)} | points
