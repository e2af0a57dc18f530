"""Training curves, overlaid."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREY, ORANGE, PALETTE, faded, literal, model_colour
from asrcore.studies.training_curves import AXES, SPLITS, Curves, metric

_DASHES = ("solid", "dot", "dash")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down", "cross")
_SPARE_COLOURS = ("#A6761D", "#D6249F", "#9AAA00", "#00B3B3", "#E0484F")

Floats = NDArray[np.float32]


def curves(
    runs: Sequence[Curves],
    name: str,
    splits: Sequence[str] = ("valid",),
    axis: str = "Epochs",
    logarithmic: bool = True,
    smoothing: float = 0.0,
    height: int = 460,
    title: str = "",
    colours: Mapping[str, str] | None = None,
) -> go.Figure:
    """Draw one metric, with a colour and a marker for each run and a dash for each split.

    The mean of several seeds lies in a band of one standard deviation to each side.
    """
    column, unit = AXES[axis]
    measure = metric(name)
    colours = colours or distinct_colours([run.first_name for run in runs])
    traces, bands = [], []
    for number, run in enumerate(runs):
        present = [split for split in splits if (split, name) in run.series]
        for split in present:
            rows = run.series[split, name]
            smoothed = rows.filter(["value", "spread"]).ewm(alpha=1 - smoothing).mean()
            smoothed *= 100 if measure.percent else 1
            x, values = (rows[column] / unit).to_numpy("f4"), smoothed.value.to_numpy("f4")
            colour = colours[run.first_name]
            if run.seeds:
                band = _band(x, values, smoothed.spread.to_numpy("f4"), colour)
                bands.append(band | {"legendgroup": run.name})
            label = f"{literal(run.name)}, {SPLITS.get(split, split)}"
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines+markers",
                    "name": literal(run.name),
                    "legendgroup": run.name,
                    "showlegend": split == present[0],
                    "x": x,
                    "y": values,
                    "line": {"color": colour, "dash": _DASHES[splits.index(split)]},
                    "marker": {"symbol": SYMBOLS[number % len(SYMBOLS)], "maxdisplayed": 8},
                    "hovertemplate": f"{label}: %{{y:.4~g}} at %{{x:.3~g}}<extra></extra>",
                }
            )
    y = {"title": literal(title or measure.label) + (" (%)" if measure.percent else "")}
    log = {"type": "log", "tickformat": ",~g", "minorloglabels": "complete"}
    if 10 < _ratio(traces) < 10_000:  # plotly would label all nine digits, and they collide
        log["dtick"] = "D2"
    y |= log if logarithmic else {"rangemode": "tozero"}
    return plain_figure(bands + traces, {"title": axis, "rangemode": "tozero"}, y, height)


def race_curves(pair: Sequence[Curves], goal: float, axis: str) -> go.Figure:
    """Draw two runs, close up on where each crosses the loss `goal`."""
    colours = {run.first_name: colour for run, colour in zip(pair, (ORANGE, BLUE), strict=True)}
    title = "Validation loss"
    figure = curves(pair, "loss", axis=axis, logarithmic=False, title=title, colours=colours)
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": goal, "y1": goal}
    line |= {"line": {"color": GREY, "dash": "dash", "width": 1.5}}
    line |= {"name": "loss reached", "showlegend": True}
    return figure.update_layout(shapes=[line], yaxis={"range": [0.6 * goal, 2.6 * goal]})


def _band(x: Floats, mean: Floats, spread: Floats, colour: str) -> dict[str, Any]:
    low = np.maximum(mean - spread, mean / 10)  # a logarithmic axis has no room below zero
    return {
        "type": "scatter",
        "mode": "none",
        "x": np.concatenate([x, x[::-1]]),
        "y": np.concatenate([mean + spread, low[::-1]]),
        "fill": "toself",
        "fillcolor": faded(colour, 0.3),
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _ratio(traces: Sequence[dict[str, Any]]) -> float:
    """Return the ratio of the largest value to the smallest positive one."""
    values = [value for trace in traces for value in trace["y"].tolist() if value > 0]
    return max(values, default=1) / min(values, default=1)


def distinct_colours(names: Sequence[str]) -> dict[str, str]:
    """Give each run its model's usual colour, unless an earlier run has taken that."""
    chosen: dict[str, str] = {}
    for name in dict.fromkeys(names):
        wanted = (model_colour(name), *PALETTE, *_SPARE_COLOURS)
        free = (colour for colour in wanted if colour not in chosen.values())
        chosen[name] = next(free, model_colour(name))
    return chosen
