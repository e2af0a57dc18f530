"""The lesson on attention: where the decoder looks, and three ways to align on one time axis."""

from dataclasses import replace
from math import ceil

import numpy as np
import plotly.graph_objects as go

from asrcore.decoding.beam import Floats
from asrcore.figures.ctc_panels import spikes
from asrcore.figures.lessons.transducer import written
from asrcore.figures.panels import line, probabilities, waveform
from asrcore.figures.style import BLUE, ORANGE, faded, literal
from asrcore.figures.timeline import Panel, time_axis
from asrcore.lessons.attention import Attended
from asrcore.lessons.transducer import Heard
from asrcore.recognition.results import Emissions
from asrcore.sound.audio import Recording

_ROW, _LONGEST_NAME = 15, 8  # pixels for a token's name, and its letters that fit the margin


def looking(
    attended: Attended, weights: Floats, place: int | None, emissions: Emissions, offset: float
) -> go.Figure:
    """Draw every token's attention under CTC's spikes, and that of the token at `place` alone."""
    panels = [spikes(emissions, "CTC", BLUE), _map(attended, weights, 300, place)]
    if place is not None:
        title = f"For “{attended.tokens[place].strip()}”"
        curve = line(title, weights[place], attended.hop, colour=ORANGE, height=50)
        area = {"fill": "tozeroy", "fillcolor": faded(ORANGE, 0.4)}
        curve = replace(curve, traces=[curve.traces[0] | area])
        axis = {"rangemode": "tozero", "tickformat": ".0%", "nticks": 2}
        panels.insert(1, replace(_without_lead(curve, attended), yaxis=axis))
    return time_axis(panels, emissions.duration, offset)


def three_ways(
    clip: Recording,
    offset: float,
    emissions: Emissions,
    heard: Heard | None,
    attended: Attended | None,
) -> go.Figure:
    """Draw CTC's spikes and the transducer's words, from `emissions`, over the attention."""
    panels = [waveform(clip.samples, 40), spikes(emissions, "CTC", BLUE)]
    if heard:
        panels.append(written(heard, emissions))
    if attended:
        panels.append(_map(attended, attended.mean_of(attended.aligning_heads()), 180))
    return time_axis(panels, clip.duration, offset)


def _map(attended: Attended, weights: Floats, tallest: int, place: int | None = None) -> Panel:
    """Draw a row for each token. Each row is scaled to its own peak, and as many named as fit."""
    count = len(attended.tokens)
    height = max(min(_ROW * count, tallest), 60)
    scaled = weights / np.maximum(weights.max(axis=1, keepdims=True), 1e-6)
    note = "a row for each token, scaled to its peak"
    panel = probabilities("Attention", scaled.T, attended.hop, None, height=height, note=note)
    every = ceil(_ROW * count / height)
    rows = range((place or 0) % every, count, every)
    names = [literal(attended.tokens[row].strip()[:_LONGEST_NAME]) for row in rows]
    marked = [
        f"<b>{name}</b>" if row == place else name for row, name in zip(rows, names, strict=True)
    ]
    axis = {"range": [count - 0.5, -0.5], "tickvals": list(rows), "ticktext": marked}
    return replace(_without_lead(panel, attended), yaxis=axis)


def _without_lead(panel: Panel, attended: Attended) -> Panel:
    return replace(panel, traces=[t | {"x0": t["x0"] - attended.lead} for t in panel.traces])
