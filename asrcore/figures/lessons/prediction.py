"""Lesson 6: the prediction error along a stream of letters, and by place in the word."""

import numpy as np
import plotly.graph_objects as go

from asrcore.figures.lessons.marks import bars, curve
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREY, ORANGE
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.lessons.prediction import Trial

_LETTERS_SHOWN = 30  # as many as a phone has room for


def along_the_stream(trial: Trial, threshold: float) -> go.Figure:
    n, reading = _LETTERS_SHOWN, trial.reading
    x, errors, starts = np.arange(n), reading.s_e[:n], trial.starts_word[:n]
    expected = np.array(
        [
            ", ".join(f"{ENGLISH_LETTERS.labels[i]} {row[i]:.0%}" for i in np.argsort(-row)[:3])
            for row in reading.predictions[:n]
        ]
    )
    hover = {"hovertemplate": "error %{y:.2f}; expected %{customdata}<extra></extra>", "width": 0.8}
    traces = [
        bars(x[these], errors[these], colour, name) | hover | {"customdata": list(expected[these])}
        for these, colour, name in ((starts, ORANGE, "first letter"), (~starts, BLUE, "the rest"))
    ]
    cuts = trial.cuts(threshold)[:n]
    peaks = {"mode": "markers", "marker": {"symbol": "triangle-down", "size": 9, "color": GREY}}
    traces.append(curve(x[cuts], errors[cuts] + 0.06, GREY, "cut") | peaks | {"hoverinfo": "skip"})
    traces.append(curve([-1, n], [threshold] * 2, GREY, dash="dot", width=1.5))
    letters = {"tickvals": x.tolist(), "ticktext": list(trial.letters[:n]), "tickangle": 0}
    x_axis = letters | {"title": "The stream", "showgrid": False, "range": [-1, n]}
    y_axis = {"title": "Error S<sub>e</sub>", "range": [0, max(1.3, float(errors.max()) + 0.15)]}
    return plain_figure(traces, x_axis | {"tickfont": {"size": 15}}, y_axis, height=280)


def by_place(trial: Trial) -> go.Figure:
    means = trial.error_by_place()
    colours = [ORANGE] + [BLUE] * (len(means) - 1)
    x = {"title": "Place of the letter in its word", "dtick": 1, "showgrid": False}
    y = {"title": "Mean S<sub>e</sub>", "range": [0, max(1.0, float(means.max()))]}
    return plain_figure([bars(np.arange(len(means)) + 1, means, colours)], x, y, height=220)
