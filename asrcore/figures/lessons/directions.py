"""Lesson 3: posteriors with and without the future."""

from collections.abc import Mapping
from dataclasses import replace

import plotly.graph_objects as go

from asrcore.figures.ctc_panels import spikes
from asrcore.figures.lessons.marks import mark_time
from asrcore.figures.panels import line, waveform
from asrcore.figures.style import RED, model_colour
from asrcore.figures.timeline import time_axis
from asrcore.lessons.directions import Cut
from asrcore.sound.audio import Recording


def with_and_without(
    clip: Recording, offset: float, cuts: Mapping[str, Cut], at: float
) -> go.Figure:
    panels = [waveform(clip.samples, height=44)]
    for name, cut in cuts.items():
        colour = model_colour(name)
        change = line(f"{name}: change Δ", cut.change, cut.cut.hop, colour=RED, steps=True)
        axis = {"range": [-0.08, 1.05], "tickvals": [0, 1], "tickformat": ".0%", "showgrid": True}
        panels += [
            replace(spikes(cut.whole, f"{name}: whole clip", colour), height=58),
            replace(spikes(cut.cut, f"{name}: future cut off", colour), height=58),
            replace(change, height=50, yaxis=axis),
        ]
    figure = time_axis(panels, clip.duration, offset)
    return mark_time(figure, offset + at, shade_until=offset + clip.duration)
