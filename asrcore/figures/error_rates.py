"""Figures of WER against a setting, and of WER by group."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from asrcore.evaluation.breakdown import Breakdown
from asrcore.evaluation.scores import Scores
from asrcore.evaluation.sweeps import AXES, curves_against
from asrcore.figures.curves import SYMBOLS, distinct_colours
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import faded, literal

MOST_GROUPS = 40
_DASHES = ("solid", "dash", "dot", "dashdot")
_MOST_WITH_INTERVALS = 4  # more curves than this would be lost among their bars


def wer_against(scored: Sequence[Scores], against: str) -> go.Figure:
    """Draw WER against "noise", "beam_width" or "language_weight", with a curve for each system."""
    curves = curves_against(scored, against)
    values = sorted({value for curve in curves.values() for value in curve})
    places, x_axis = _setting_axis(against, values)
    colours = distinct_colours([system.model for system in curves])
    drawn: Counter[str] = Counter()
    traces = []
    for number, (system, curve) in enumerate(curves.items()):
        colour, points = colours[system.model], list(curve.values())
        trace = {
            "type": "scatter",
            "mode": "lines+markers",
            "name": literal(system.label),
            "x": [places[value] for value in curve],
            "y": _rates(points),
            "line": {"color": colour, "dash": _DASHES[drawn[system.model] % len(_DASHES)]},
            "marker": {"symbol": SYMBOLS[number % len(SYMBOLS)], "size": 8},
            "text": [literal(scores.system.label) for scores in points],
            "hovertemplate": "%{text}: WER %{y:.1f}%<extra></extra>",
        }
        if len(curves) <= _MOST_WITH_INTERVALS:
            trace["error_y"] = interval_bars(points, colour)
        traces.append(trace)
        drawn[system.model] += 1
    return plain_figure(traces, x_axis, {"title": "WER (%)", "rangemode": "tozero"}, height=460)


def _setting_axis(against: str, values: list[float]) -> tuple[dict[float, float], dict[str, Any]]:
    """Return where each value lies, and the axis. Noise grows to the right, from none at all."""
    places = {value: value for value in values}
    axis: dict[str, Any] = {"title": AXES[against].title}
    if against == "noise":
        finite = [value for value in values if math.isfinite(value)]
        places[math.inf] = max(finite, default=0) + 10
        axis["autorange"] = "reversed"
    elif against == "beam_width":
        axis["type"] = "log"
    if against != "language_weight":  # a tuned weight may lie too close to another for a label
        axis["tickvals"] = [places[value] for value in values]
        axis["ticktext"] = [f"{value:g}" if value < math.inf else "no noise" for value in values]
    return places, axis


def wer_by_group(breakdowns: Sequence[Breakdown]) -> go.Figure:
    """Draw each system's WER for the largest groups. A group that was not compared is hollow."""
    groups = breakdowns[0].groups
    largest = set(sorted(groups, key=lambda group: -len(group.scores.table))[:MOST_GROUPS])
    shown = [number for number, group in enumerate(groups) if group in largest]
    series = {b.scores.system.label: [b.groups[i].scores for i in shown] for b in breakdowns}
    title = f"WER (%) by {breakdowns[0].column}"
    if len(shown) < len(groups):
        title += f", for the {len(shown)} largest of {len(groups):,} groups"
    hollow = [bool(groups[i].not_compared) for i in shown]
    return _dots(series, [groups[i].name for i in shown], title, hollow)


def wer_by_system(scored: Sequence[Scores]) -> go.Figure:
    """Draw each system's WER with its interval, the best first."""
    ranked = sorted(scored, key=lambda scores: scores.summary["wer"])
    labels = [scores.system.label for scores in ranked]
    figure = _dots({ranked[0].corpus: ranked}, labels, "WER (%)", [False] * len(ranked))
    return figure.update_layout(showlegend=False)


def interval_bars(scored: Sequence[Scores], colour: str) -> dict[str, Any]:
    """Return plotly's error bars for the intervals of these WERs."""
    rates = np.array(_rates(scored))
    intervals = [s.summary["wer_interval"] or (s.summary["wer"],) * 2 for s in scored]
    lows, highs = 100 * np.array(intervals).T
    return {
        "array": (highs - rates).tolist(),
        "arrayminus": (rates - lows).tolist(),
        "color": faded(colour, 0.6),
        "width": 0,
    }


def _dots(
    series: Mapping[str, Sequence[Scores]], rows: Sequence[str], title: str, hollow: Sequence[bool]
) -> go.Figure:
    """Draw a row for each name in `rows`, with a dot and an interval from each series."""
    colours = distinct_colours([points[0].system.model for points in series.values()])
    traces = []
    for number, (name, points) in enumerate(series.items()):
        colour, symbol = colours[points[0].system.model], SYMBOLS[number % len(SYMBOLS)]
        shift = 0.7 * (number + 0.5) / len(series) - 0.35
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": literal(name),
                "x": _rates(points),
                "y": [row + shift for row in range(len(rows))],
                "text": [literal(row) for row in rows],
                "error_x": interval_bars(points, colour),
                "marker": {
                    "color": colour,
                    "size": 10,
                    "symbol": [f"{symbol}-open" if is_hollow else symbol for is_hollow in hollow],
                },
                "hovertemplate": "%{text}: WER %{x:.1f}%<extra></extra>",
            }
        )
    y_axis = {
        "title": "",
        "tickvals": list(range(len(rows))),
        "ticktext": [literal(row if len(row) <= 45 else f"{row[:44]}…") for row in rows],
        "range": [len(rows) - 0.5, -0.5],
    }
    height = 120 + len(rows) * min(14 + 10 * len(series), 60)
    return plain_figure(traces, {"title": literal(title), "rangemode": "tozero"}, y_axis, height)


def _rates(scored: Sequence[Scores]) -> list[float]:
    return [100 * scores.summary["wer"] for scores in scored]
