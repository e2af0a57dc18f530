"""Figures of the Leaderboard."""

import math
from collections.abc import Sequence
from textwrap import wrap

import pandas as pd
import plotly.graph_objects as go

from asrcore.evaluation.leaderboard import GROUPS
from asrcore.evaluation.scores import Scores
from asrcore.figures.error_rates import interval_bars
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, literal

MOST_POINTS = 5000
_LOOKS = {
    "scratch": {"color": BLUE, "symbol": "circle"},
    "pretrained": {"color": ORANGE, "symbol": "diamond"},
    "given": {"color": GREEN, "symbol": "square"},
}


def accuracy_against(board: Sequence[Scores], values: pd.Series, title: str) -> go.Figure:
    """Plot each system's WER, with its interval, against a positive value such as its speed."""
    points = {scores: value for scores, value in zip(board, values, strict=True) if value > 0}
    powers = [math.log10(value) for value in points.values()] or [0]
    x_range = [min(powers) - 0.3, max(powers) + 0.4]
    traces = []
    for kind, look in _LOOKS.items():
        group = [scores for scores in points if scores.system.kind == kind]
        if not group:
            continue
        traces.append(
            {
                "type": "scatter",
                "mode": "markers+text",
                "name": GROUPS[kind],
                "x": [points[scores] for scores in group],
                "y": [100 * scores.summary["wer"] for scores in group],
                "text": [literal(scores.system.name) for scores in group],
                "textposition": "middle right",
                "meta": "names",  # the app moves each to a free place
                "textfont": {"size": 14},
                "cliponaxis": False,
                "marker": look | {"size": 11},
                "error_y": interval_bars(group, look["color"]),
                "hovertemplate": "%{text}: WER %{y:.1f}% at %{x:,.3~r}<extra></extra>",
            }
        )
    x_axis = {
        "title": title,
        "type": "log",
        "dtick": "D2",
        "minorloglabels": "complete",
        "range": x_range,
        "tickformat": ",~r",
    }
    return plain_figure(traces, x_axis, {"title": "WER (%)", "rangemode": "tozero"}, height=430)


def step_bars(steps: pd.DataFrame) -> go.Figure:
    """Plot the WER after each step, with a bar for each test set."""
    names = [
        f"<b>{kind}</b><br>{'<br>'.join(wrap(change, 22))}"
        for kind, change in zip(steps["Step"], steps["What changes"], strict=True)
    ]
    rates = steps.filter(like="WER")
    traces = [
        {
            "type": "bar",
            "name": column.removesuffix(" WER %"),
            "x": names,
            "y": list(rates[column]),
            "text": [f"{rate:.1f}" for rate in rates[column]],
            "textposition": "outside",
            "cliponaxis": False,
            "marker": {"color": colour},
            "hoverinfo": "skip",
        }
        for column, colour in zip(rates, (BLUE, ORANGE), strict=True)
    ]
    return plain_figure(traces, {"title": "", "showgrid": False}, {"title": "WER (%)"}, height=380)


def head_to_head(first: Scores, second: Scores) -> go.Figure:
    """Plot a point for each utterance. Above the diagonal, the first system did better."""
    both = first.beside(second)
    shown = both.iloc[:: math.ceil(len(both) / MOST_POINTS) or 1]
    words = shown.words.clip(lower=1)
    x, y = 100 * shown.errors / words, 100 * shown.other_errors / words
    limit = min(max(x.max(), y.max(), 10), 150)
    lead = both.other_errors - both.errors
    sides = (
        (f"{first.system.label} better", lead > 0, BLUE, "triangle-up"),
        (f"{second.system.label} better", lead < 0, ORANGE, "triangle-down"),
        ("the same", lead == 0, GREY, "circle"),
    )
    diagonal = {"x": [0, limit], "y": [0, limit], "line": {"color": GREY, "width": 1}}
    traces: list[dict[str, object]] = [
        {"type": "scatter", "mode": "lines", "showlegend": False, "hoverinfo": "skip"} | diagonal
    ]
    for name, side, colour, symbol in sides:
        here = side[shown.index]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": f"{literal(name)}: {side.sum():,}",
                "x": x[here].clip(upper=limit).to_numpy("f4"),
                "y": y[here].clip(upper=limit).to_numpy("f4"),
                "text": [literal(key) for key in shown.id[here]],
                "marker": {"color": colour, "symbol": symbol, "size": 7 if len(x) > 200 else 11},
                "opacity": 0.55 if len(x) > 200 else 0.9,
                "hovertemplate": "%{text}: %{x:.0f}% and %{y:.0f}%<extra></extra>",
            }
        )
    extent = {"range": [-0.03 * limit, 1.03 * limit], "constrain": "domain"}
    return plain_figure(
        traces,
        {"title": f"WER of {literal(first.system.label)} (%)"} | extent,
        {"title": f"WER of {literal(second.system.label)} (%)"} | extent,
        height=520,
    )
