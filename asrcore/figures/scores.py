"""Figures of the Leaderboard."""

import math
from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from asrcore.evaluation.leaderboard import GROUPS
from asrcore.evaluation.scores import Scores
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, faded, literal

MOST_POINTS = 5000
_LOOKS = {
    "scratch": {"color": BLUE, "symbol": "circle"},
    "pretrained": {"color": ORANGE, "symbol": "diamond"},
    "given": {"color": GREEN, "symbol": "square"},
}


def accuracy_against(board: Sequence[Scores], values: pd.Series, title: str) -> go.Figure:
    """WER, with its interval, against one positive value for each system."""
    points = [(s, value) for s, value in zip(board, values, strict=True) if value > 0]
    places = _label_places(points)
    traces = []
    for kind, look in _LOOKS.items():
        group = [(s, value) for s, value in points if s.system.kind == kind]
        rates = [100 * s.summary["wer"] for s, _ in group]
        ends = [s.summary["wer_interval"] or [s.summary["wer"]] * 2 for s, _ in group]
        trace = {
            "type": "scatter",
            "mode": "markers+text",
            "name": GROUPS[kind],
            "x": [value for _, value in group],
            "y": rates,
            "text": [literal(s.system.model) for s, _ in group],
            "textposition": [places[s] for s, _ in group],
            "textfont": {"size": 14},
            "cliponaxis": False,
            "marker": look | {"size": 11},
            "error_y": {
                "array": [100 * end[1] - rate for rate, end in zip(rates, ends, strict=True)],
                "arrayminus": [rate - 100 * end[0] for rate, end in zip(rates, ends, strict=True)],
                "color": faded(look["color"], 0.6),
                "width": 0,
            },
            "hovertemplate": "%{text}: WER %{y:.1f}% at %{x:,.3~r}<extra></extra>",
        }
        traces += [trace] if group else []
    powers = [math.log10(value) for _, value in points] or [0]
    x = {"title": title, "type": "log", "dtick": "D2", "minorloglabels": "complete"}
    x |= {"range": [min(powers) - 0.3, max(powers) + 0.4], "tickformat": ",~r"}  # type: ignore[dict-item]
    return plain_figure(traces, x, {"title": "WER (%)", "rangemode": "tozero"}, height=430)


def _label_places(points: Sequence[tuple[Scores, float]]) -> dict[Scores, str]:
    """Each name to the right of its point, or wherever else it is furthest from those placed."""
    top = max((s.summary["wer"] for s, _ in points), default=1) or 1
    powers = [math.log10(value) for _, value in points]
    width = max(powers, default=0) - min(powers, default=0) + 0.7
    # Measured in a name's width and height.
    spots = [
        (7 * x / width, 18 * s.summary["wer"] / top)
        for (s, _), x in zip(points, powers, strict=True)
    ]
    shifts = {"middle right": (0.6, 0.0), "middle left": (-0.6, 0.0)}
    shifts |= {"top center": (0.0, 0.9), "bottom center": (0.0, -0.9)}
    names: list[tuple[float, float]] = []
    places = {}
    for (scores, _), (x, y) in zip(points, spots, strict=True):
        taken = [(a, b, 1.0) for a, b in names] + [
            (a, b, 0.55) for a, b in spots if (a, b) != (x, y)
        ]
        room = {
            place: min([1, *(max(abs(x + dx - a) / w, abs(y + dy - b) / w) for a, b, w in taken)])
            for place, (dx, dy) in shifts.items()
        }
        places[scores] = place = max(room, key=room.__getitem__)
        names.append((x + shifts[place][0], y + shifts[place][1]))
    return places


def step_bars(steps: pd.DataFrame) -> go.Figure:
    """The WER after each step, a bar for each test set."""
    names = [
        f"<b>{row.iloc[0]}</b><br>{'<br>'.join(wrap(row.iloc[1], 22))}"
        for _, row in steps.iterrows()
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
    """A point for each utterance. Above the diagonal, the first system did better."""
    both = first.beside(second)
    shown = both.iloc[:: math.ceil(len(both) / MOST_POINTS) or 1]
    x, y = (100 * e / shown.words.clip(lower=1) for e in (shown.errors, shown.other_errors))
    limit = min(max(x.max(), y.max(), 10), 150)
    lead = both.other_errors - both.errors
    sides = (
        (f"{first.system.label} better", lead > 0, BLUE, "triangle-up"),
        (f"{second.system.label} better", lead < 0, ORANGE, "triangle-down"),
        ("the same", lead == 0, GREY, "circle"),
    )
    diagonal = {"x": [0, limit], "y": [0, limit], "line": {"color": GREY, "width": 1}}
    traces: list[dict[str, Any]] = [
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
