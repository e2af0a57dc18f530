"""Lesson 3: posteriors with and without the future."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from asrcore.figures.ctc_panels import spikes
from asrcore.figures.lessons.marks import mark_time
from asrcore.figures.panels import line, tier
from asrcore.figures.style import BLUE, GREEN, RED
from asrcore.figures.timeline import time_axis
from asrcore.lessons.directions import Cut
from asrcore.lessons.excerpt import Excerpt
from asrcore.recognition.results import Word


def with_and_without(
    cuts: Mapping[str, Cut], reference: Sequence[Word], at: float, offset: float, excerpt: Excerpt
) -> go.Figure:
    """Draw each network's letters with the whole clip, and with the clip cut `at` a time."""
    words = excerpt.of_spans([(word.start, word.end, word.word) for word in reference])
    panels = [tier("Reference", words, colour=GREEN)]
    for name, cut in cuts.items():
        hop = cut.cut.hop
        whole = spikes(excerpt.of_emissions(cut.whole), f"{name}: whole clip", BLUE)
        short = spikes(excerpt.of_emissions(cut.cut), f"{name}: cut off", BLUE)
        moved = cut.change[excerpt.steps(hop)]
        change = line("", moved, hop, name="change Δ", colour=RED, steps=True)
        panels += [whole, short + change]
    figure = time_axis(panels, excerpt.duration, offset + excerpt.start)
    return mark_time(figure, offset + at, shade_until=offset + excerpt.end)
