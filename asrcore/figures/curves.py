"""Training curves, overlaid."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from asrcore.evaluation.curves import AXES, SPLITS, Curves, metric
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import PALETTE, literal, model_colour

_DASHES = ("solid", "dot", "dash")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down", "cross")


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
    """A colour and a marker for each run, and a kind of line for each split."""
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
    y = {"title": literal(title or measure.label) + " (%)" * measure.percent}
    log = {"type": "log", "tickformat": ",~g", "minorloglabels": "complete"}
    if 10 < _ratio(traces) < 10_000:  # plotly would label all nine digits, and they collide
        log["dtick"] = "D2"
    y |= log if logarithmic else {"rangemode": "tozero"}
    return plain_figure(traces, {"title": axis, "rangemode": "tozero"}, y, height)


def _ratio(traces: Sequence[dict[str, Any]]) -> float:
    """Of the largest value to the smallest that a logarithmic axis can show."""
    values = [value for trace in traces for value in trace["y"].tolist() if value > 0]
    return max(values, default=1) / min(values, default=1)


def _distinct_colours(names: Sequence[str]) -> dict[str, str]:
    """Each model's usual colour, unless a run before it has taken that."""
    chosen: dict[str, str] = {}
    for name in names:
        free = (c for c in (model_colour(name), *PALETTE) if c not in chosen.values())
        chosen[name] = next(free, model_colour(name))
    return chosen
