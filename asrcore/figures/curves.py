"""Training curves, overlaid."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREY, ORANGE, PALETTE, literal, model_colour
from asrcore.studies.training_curves import AXES, SPLITS, Curves, metric

_DASHES = ("solid", "dot", "dash")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down", "cross")
_SPARE_COLOURS = ("#A6761D", "#D6249F", "#9AAA00", "#00B3B3", "#E0484F")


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
    """Draw one metric, with a colour and a marker for each run and a dash for each split."""
    column, unit = AXES[axis]
    measure = metric(name)
    colours = colours or _distinct_colours([run.name for run in runs])
    traces = []
    for number, run in enumerate(runs):
        present = [split for split in splits if (split, name) in run.series]
        for split in present:
            rows = run.series[split, name]
            values = rows.value.ewm(alpha=1 - smoothing).mean() * (100 if measure.percent else 1)
            label = f"{literal(run.name)}, {SPLITS.get(split, split)}"
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines+markers",
                    "name": literal(run.name),
                    "legendgroup": run.name,
                    "showlegend": split == present[0],
                    "x": (rows[column] / unit).to_numpy("f4"),
                    "y": values.to_numpy("f4"),
                    "line": {"color": colours[run.name], "dash": _DASHES[splits.index(split)]},
                    "marker": {"symbol": _SYMBOLS[number % len(_SYMBOLS)], "maxdisplayed": 8},
                    "hovertemplate": f"{label}: %{{y:.4~g}} at %{{x:.3~g}}<extra></extra>",
                }
            )
    y = {"title": literal(title or measure.label) + (" (%)" if measure.percent else "")}
    log = {"type": "log", "tickformat": ",~g", "minorloglabels": "complete"}
    if 10 < _ratio(traces) < 10_000:  # plotly would label all nine digits, and they collide
        log["dtick"] = "D2"
    y |= log if logarithmic else {"rangemode": "tozero"}
    return plain_figure(traces, {"title": axis, "rangemode": "tozero"}, y, height)


def race_curves(pair: Sequence[Curves], goal: float, axis: str) -> go.Figure:
    """Draw two runs, close up on where each crosses the loss `goal`."""
    colours = {run.name: colour for run, colour in zip(pair, (ORANGE, BLUE), strict=True)}
    title = "Validation loss"
    figure = curves(pair, "loss", axis=axis, logarithmic=False, title=title, colours=colours)
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": goal, "y1": goal}
    line |= {"line": {"color": GREY, "dash": "dash", "width": 1.5}}
    line |= {"name": "loss reached", "showlegend": True}
    return figure.update_layout(shapes=[line], yaxis={"range": [0.6 * goal, 2.6 * goal]})


def _ratio(traces: Sequence[dict[str, Any]]) -> float:
    """Return the ratio of the largest value to the smallest positive one."""
    values = [value for trace in traces for value in trace["y"].tolist() if value > 0]
    return max(values, default=1) / min(values, default=1)


def _distinct_colours(names: Sequence[str]) -> dict[str, str]:
    """Give each run its model's usual colour, unless an earlier run has taken that."""
    chosen: dict[str, str] = {}
    for name in names:
        wanted = (model_colour(name), *PALETTE, *_SPARE_COLOURS)
        free = (colour for colour in wanted if colour not in chosen.values())
        chosen[name] = next(free, model_colour(name))
    return chosen
