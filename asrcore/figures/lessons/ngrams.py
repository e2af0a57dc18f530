"""The lesson on language models: the words that an n-gram expects, and its surprise at each."""

from collections.abc import Sequence

import plotly.graph_objects as go

from asrcore.figures.lessons.marks import Trace, bars
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREEN, ORANGE, RED, literal
from asrcore.lessons.ngrams import Estimate

_ORDERS = {3: ("3-gram", GREEN), 2: ("2-gram", BLUE), 1: ("1-gram", ORANGE)}
_KEY = " ".join(
    f'<span style="color:{colour}">■</span> {name}' for name, colour in _ORDERS.values()
)
_ROW = 24  # pixels


def next_words(expected: Sequence[Estimate], came: Estimate) -> go.Figure:
    """Draw the likeliest words, and the one that came, which is outlined."""
    rows = list(expected) if came in expected else [*expected, came]
    values = [each.probability for each in rows]
    axis = {"title": "Probability of coming next", "tickformat": ".1~%"}
    return _by_order(rows, values, rows.index(came), axis, "%{x:.3~%}")


def surprises(found: Sequence[Estimate], place: int) -> go.Figure:
    """Draw each word's surprise, with the one at `place` outlined."""
    values = [each.bits for each in found]
    return _by_order(found, values, place, {"title": "Surprise (bits)"}, "%{x:.1f} bits")


def _by_order(
    rows: Sequence[Estimate], values: Sequence[float], marked: int, axis: Trace, hover: str
) -> go.Figure:
    """Draw a bar for each word, in the colour of the n-gram in which it was found."""
    traces = []
    for order, (_, colour) in _ORDERS.items():
        if places := [place for place, each in enumerate(rows) if min(each.order, 3) == order]:
            outline = {"color": RED, "width": [3 * (place == marked) for place in places]}
            traces.append(
                bars([values[place] for place in places], places, colour)
                | {"orientation": "h", "width": 0.75, "hovertemplate": f"{hover}<extra></extra>"}
                | {"marker": {"color": colour, "line": outline}}
            )
    words = {
        "title": "",
        "range": [len(rows) - 0.5, -0.5],
        "tickvals": list(range(len(rows))),
        "ticktext": [literal(each.word) for each in rows],
        "tickfont": {"size": 15},
        "showgrid": False,
        "fixedrange": True,
    }
    figure = plain_figure(traces, axis | {"fixedrange": True}, words, 90 + _ROW * len(rows))
    figure.layout.barmode = "overlay"
    # A legend would stack its entries in so narrow a figure.
    corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "xanchor": "right"}
    figure.layout.annotations = [corner | {"text": _KEY, "yanchor": "bottom", "showarrow": False}]
    return figure
