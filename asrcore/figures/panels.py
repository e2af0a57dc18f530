"""The kinds of row that `time_axis` stacks. However long its data, a panel stays small."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from asrcore.figures.style import BLUE, GREY, faded, literal
from asrcore.figures.timeline import Panel
from asrcore.sound.audio import SAMPLE_RATE, Samples

MAX_COLUMNS = 1600  # about one for each pixel of a wide screen
MAX_HEATMAP_BYTES = 240_000
_MANY_BOXES = 60  # their outlines would cross the labels, so they are faint


def waveform(samples: Samples, height: int = 56) -> Panel:
    """Draw the highest and the lowest sample of each short block of time."""
    blocks = _blocks(samples, MAX_COLUMNS)
    step = blocks.shape[1] / SAMPLE_RATE
    edge = {"type": "scatter", "x0": step / 2, "dx": step, "mode": "lines", "hoverinfo": "skip"}
    edge["line"] = {"color": BLUE, "width": 0.7}
    high = edge | {"y": blocks.max(1)}
    low = edge | {"y": blocks.min(1), "fill": "tonexty", "fillcolor": BLUE}
    peak = max(float(np.abs(samples).max()), 1e-3)
    ticks = {"tickvals": [-0.8 * peak, 0, 0.8 * peak], "tickformat": ".1~g"}
    return Panel("Waveform", height, [high, low], {"range": [-peak, peak]} | ticks, "amplitude")


def heatmap(
    title: str,
    values: NDArray[Any],
    hop: float,
    rows: Sequence[str] | None = None,
    *,
    limits: tuple[float, float] | None = None,
    unit: str = "",
    axis: str = "",
    colours: str | list[Any] | None = None,
    height: int | None = None,
    note: str = "",
) -> Panel:
    """Draw (frames, rows) values. Row 0 is at the bottom, or at the top if `rows` names them.

    Without `colours` the scale is the theme's: diverging if `limits` straddle zero. Small integer
    types travel as they are, so they keep more frames. Merged frames keep their peak.
    """
    if values.dtype.kind not in "iu" or values.itemsize > 2:
        values = values.astype(np.float32)
    low, high = limits or (float(values.min()), float(values.max()))
    count = values.shape[1]
    blocks = _blocks(values, min(MAX_COLUMNS, MAX_HEATMAP_BYTES // (count * values.itemsize)))
    merged = blocks.mean(1).astype(values.dtype) if low < 0 < high else blocks.max(1)
    step = hop * blocks.shape[1]
    trace = {
        "type": "heatmap",
        "z": np.ascontiguousarray(merged.T),
        "x0": step / 2,
        "dx": step,
        "zmin": low,
        "zmax": high,
        "colorbar": {"ticksuffix": unit},
        "hovertemplate": f"%{{x}} s, {axis} %{{y}}: %{{z:.3~g}}{unit}<extra></extra>",
    } | ({"colorscale": colours} if colours else {"autocolorscale": True})
    yaxis: dict[str, Any] = {"range": [-0.5, count - 0.5]}
    yaxis["title"] = {"text": literal(axis), "font": {"size": 13}, "standoff": 4}
    if rows is not None:
        yaxis |= {"range": [count - 0.5, -0.5], "tickvals": list(range(count))}
        yaxis |= {"ticktext": [literal(row) for row in rows], "tickfont": {"size": 11}}
    return Panel(title, height or (11 * count if rows else 100), [trace], yaxis, note)


def probabilities(
    title: str, values: NDArray[Any], hop: float, rows: Sequence[str] | None, **options: Any
) -> Panel:
    """Draw values from 0 to 1 as a heatmap, in per cent."""
    per_cent = np.rint(100 * values).astype(np.uint8)
    return heatmap(title, per_cent, hop, rows, limits=(0, 100), unit="%", **options)


def line(
    title: str,
    values: ArrayLike,
    hop: float,
    *,
    name: str = "",
    colour: str = BLUE,
    steps: bool = False,
    limits: tuple[float, float] | None = None,
    height: int = 90,
    note: str = "",
) -> Panel:
    """Draw one value a frame. Added to a heatmap, with rows for values, it draws a path."""
    points = np.asarray(values, dtype=np.float32)
    stride = ceil(len(points) / (4 * MAX_COLUMNS)) or 1
    trace = {
        "type": "scatter",
        "mode": "lines",
        "x0": hop / 2,
        "dx": hop * stride,
        "y": points[::stride].copy(),
        "name": literal(name),
        "showlegend": bool(name),
        "line": {"color": colour, "width": 2, "shape": "hvh" if steps else "linear"},
    }
    yaxis = {"showgrid": True, "nticks": 4} | ({"range": list(limits)} if limits else {})
    return Panel(title, height, [trace], yaxis, note)


def tier(
    title: str,
    segments: Iterable[tuple[float, float, str]],
    *,
    colour: str | Sequence[str] = BLUE,
    hover: Sequence[str] | None = None,
    height: int = 34,
    size: int = 15,
    note: str = "",
) -> Panel:
    """Draw a box for each (start, end, label), in one colour or one each. A click plays it."""
    spans = [(float(start), float(end), label) for start, end, label in segments]
    colours = [colour] * len(spans) if isinstance(colour, str) else colour
    outline = 0.8 if len(spans) < _MANY_BOXES else 0.35
    boxes = {
        "type": "bar",
        "meta": "tier",
        "orientation": "h",
        "base": [start for start, _, _ in spans],
        "x": [round(end - start, 3) for start, end, _ in spans],
        "y": [0] * len(spans),
        "width": 1,
        "marker": {
            "color": [faded(c, 0.14 if c == GREY else 0.3) for c in colours],
            "line": {
                "color": [faded(c, 0.3 if c == GREY else outline) for c in colours],
                "width": 1,
            },
        },
        "hovertext": [literal(text) for text in hover or (label for _, _, label in spans)],
        "hoverinfo": "text",
    }
    yaxis = {"range": [-0.5, 0.5], "visible": False}
    return Panel(title, height, [boxes, labels(spans, 0, size)], yaxis, note)


def labels(spans: Sequence[tuple[float, float, str]], y: float, size: int) -> dict[str, Any]:
    """Centre a text on each span, as a trace of its own, since a word may outgrow its box."""
    labelled = [span for span in spans if span[2]]
    return {
        "type": "scatter",
        "mode": "text",
        "meta": "row",  # the app keeps these from colliding: see ui/shared/static/labels.js
        "x": [(start + end) / 2 for start, end, _ in labelled],
        "y": [y] * len(labelled),
        "text": [literal(label) for _, _, label in labelled],
        "textfont": {"size": size},
        "hoverinfo": "skip",
    }


def _blocks(values: NDArray[Any], most: int) -> NDArray[Any]:
    """Reshape (frames, ...) to (at most `most` blocks, frames in a block, ...)."""
    size = ceil(len(values) / max(most, 1)) or 1
    padding = [(0, -len(values) % size)] + [(0, 0)] * (values.ndim - 1)
    return np.pad(values, padding, mode="edge").reshape(-1, size, *values.shape[1:])
