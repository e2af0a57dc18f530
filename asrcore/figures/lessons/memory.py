"""Lesson 2: gates and states over time, and the gradient fading back through it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from math import ceil
from operator import add

import numpy as np
import plotly.graph_objects as go

from asrcore.decoding.beam import Floats
from asrcore.figures.ctc_panels import spikes
from asrcore.figures.lessons.marks import curve
from asrcore.figures.panels import heatmap, line, probabilities
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, PINK, VIOLET, model_colour
from asrcore.figures.timeline import Panel, time_axis
from asrcore.lessons.memory import FADED, Inside
from asrcore.recognition.results import Emissions

GATES = {
    "i": ("Input gate i", GREEN),
    "f": ("Forget gate f", ORANGE),
    "o": ("Output gate o", PINK),
    "z": ("Update gate z", ORANGE),
    "r": ("Reset gate r", GREEN),
}
STATES = {"c": ("Memory c", VIOLET), "ĥ": ("Candidate ĥ", GREY), "h": ("Output h", BLUE)}
_UNITS_DRAWN = 64


def gates_and_states(inside: Inside, unit: int, emissions: Emissions, offset: float) -> go.Figure:
    hop, values = emissions.hop, inside.values
    panels = [spikes(emissions, "What the network writes", BLUE)]
    for title, parts, limits in (("gates", GATES, (-0.05, 1.05)), ("state", STATES, None)):
        lines = [
            line("", values[key][:, unit], hop, name=key, colour=colour, limits=limits)
            for key, (_, colour) in parts.items()
            if key in values
        ]
        if lines:
            panels.append(replace(reduce(add, lines), title=f"Unit {unit + 1}: {title}"))
    panels += [_many_units(key, value, hop) for key, value in values.items() if key != "ĥ"]
    return time_axis(panels, emissions.duration, offset)


def _many_units(key: str, values: Floats, hop: float) -> Panel:
    stride = ceil(values.shape[1] / _UNITS_DRAWN)
    drawn = values[:, ::stride]
    if key in GATES:
        panel = probabilities(GATES[key][0], drawn, hop, None, axis="unit", height=80)
    else:
        limit = max(float(np.percentile(np.abs(drawn), 95)), 1e-3)
        limits = (-limit, limit)
        panel = heatmap(STATES[key][0], drawn, hop, limits=limits, axis="unit", height=80)
    return replace(
        panel,
        traces=[panel.traces[0] | {"y0": 1, "dy": stride}],
        yaxis=panel.yaxis | {"range": [values.shape[1] + 0.5, 0.5], "nticks": 3},
        note="slow units on top",
    )


def fading(reaches: Mapping[str, tuple[Floats, float]]) -> go.Figure:
    """Draw each model's gradient, given by steps back and with its hop in seconds."""
    traces = [
        curve(-hop * np.arange(len(sizes)), sizes.clip(1e-30), model_colour(name), name, width=3)
        for name, (sizes, hop) in reaches.items()
    ]
    earliest = min(trace["x"][-1] for trace in traces)
    smallest = min(sizes.min() for sizes, _ in reaches.values())
    lowest = np.log10(np.clip(smallest, 1e-12, 1e-3))
    traces.append(curve([earliest, 0], [FADED] * 2, GREY, f"{FADED:.0%}", dash="dot", width=1.5))
    y = {"type": "log", "range": [float(lowest), 0.2], "exponentformat": "power", "dtick": 1}
    x = {"title": "Time before the answer (s)", "hoverformat": ".2f"}
    return plain_figure(traces, x, y | {"title": "Gradient, over its largest"}, height=420)
