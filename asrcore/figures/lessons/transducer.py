"""The lesson on the transducer: its grid, its letters in time, and its expectations."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from asrcore.decoding.beam import Floats
from asrcore.decoding.greedy import spell
from asrcore.figures.ctc_panels import ROW_NAMES, spikes
from asrcore.figures.lessons.ctc_paths import row_names
from asrcore.figures.lessons.marks import bars, mark_time, shown
from asrcore.figures.panels import probabilities, tier
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, literal
from asrcore.figures.timeline import Panel, time_axis
from asrcore.lessons.excerpt import Excerpt
from asrcore.lessons.transducer import Heard, Surprise
from asrcore.recognition.results import Emissions

_LIKELIEST = 5
_CTC = "CTC on the same encoder"


def grid(
    shares: Floats, title: str, text: str, heard: Heard, emissions: Emissions, offset: float
) -> go.Figure:
    """Draw one of the grid's maps. Row u is reached by writing letter u."""
    height = min(max(15 * len(text), 200), 320)
    names = row_names(list(text), height)
    panel = probabilities(title, shares, heard.hop, None, height=height, note="letters written")
    trace = panel.traces[0] | {"x0": panel.traces[0]["x0"] - heard.delay}
    axis = {"tickvals": [place + 1 for place in names], "ticktext": list(names.values())}
    panel = replace(panel, traces=[trace], yaxis=axis | {"range": [len(text) + 0.5, -0.5]})
    figure = time_axis([panel], emissions.duration, offset)
    figure.layout.margin.l = 124  # for a few words in each name
    return figure


def written(heard: Heard, emissions: Emissions) -> Panel:
    """Draw the words that greedy decoding wrote."""
    words = spell(heard.letters(emissions.labels))
    return _tier([(heard.time(word.start), heard.time(word.end), word.label) for word in words])


def step_in_clip(heard: Heard, emissions: Emissions, step: int, offset: float) -> go.Figure:
    """Draw the letters of each step around this one, under CTC's."""
    by_step: dict[int, str] = defaultdict(str)
    for letter in heard.letters(emissions.labels):
        by_step[letter.start] += shown(letter.label)
    spans = [(heard.time(t), heard.time(t + 1), letters) for t, letters in by_step.items()]
    now = min(max(heard.time(step + 1), 0), emissions.duration)
    part = Excerpt.around(now, emissions.duration, before=0.5, after=0.3)
    panels = [spikes(part.of_emissions(emissions), _CTC, BLUE), _tier(part.of_spans(spans))]
    figure = time_axis(panels, part.duration, offset + part.start)
    return mark_time(figure, offset + now, shade_until=offset + part.end)


def _tier(spans: list[tuple[float, float, str]]) -> Panel:
    return tier("Transducer", spans, colour=GREEN, height=38, size=16)


def both_heads(heard: Heard, emissions: Emissions, offset: float) -> go.Figure:
    panels = [spikes(emissions, _CTC, BLUE), written(heard, emissions)]
    return time_axis(panels, emissions.duration, offset)


def likeliest_labels(chances: Floats, labels: Sequence[str], marked: int) -> go.Figure:
    """Draw the likeliest labels, and the `marked` one in green even if it is not among them."""
    drawn = list(dict.fromkeys([*np.argsort(-chances)[:_LIKELIEST].tolist(), marked]))
    names = [ROW_NAMES.get(labels[label], labels[label]) for label in drawn]
    colours = [GREEN if label == marked else GREY for label in drawn]
    places = list(range(len(drawn)))
    trace = bars(places, chances[drawn], colours) | {"hovertemplate": "%{y:.1%}<extra></extra>"}
    x = {"title": "", "tickvals": places, "ticktext": list(map(literal, names)), "showgrid": False}
    y = {"title": "", "range": [0, 1], "tickformat": ".0%", "fixedrange": True}
    return plain_figure([trace], x | {"fixedrange": True}, y, height=150)


def surprises(readers: Mapping[str, Surprise]) -> go.Figure:
    """Draw a row of bars for each network, with the same stretch of text across each row."""
    panels, tallest = [], max(float(surprise.bits.max()) for surprise in readers.values())
    for title, (symbols, bits, starts) in readers.items():
        edges = np.linspace(0, 1, len(symbols) + 1)
        boxes = {
            "type": "bar",
            "x0": edges[1] / 2,
            "dx": edges[1],
            "y": bits.round(2).tolist(),
            "marker": {"color": [ORANGE if start else BLUE for start in starts]},
            "hovertemplate": "%{y} bits<extra></extra>",
        }
        axis = {"range": [0, 1.05 * tallest], "showgrid": True, "nticks": 4}
        spans = zip(edges, edges[1:], map(shown, symbols), strict=False)
        panels += [
            Panel(title, 70, [boxes], axis, "surprise in bits"),
            tier("", spans, colour=GREY),
        ]
    figure = time_axis(panels, 1)
    figure.layout.xaxis.visible = False
    figure.layout.margin.b = figure.layout.margin.r = 8
    return figure
