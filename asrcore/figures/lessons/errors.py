"""Lesson 7: the alignment grid, and rival spellings against the language weight."""

from textwrap import shorten

import numpy as np
import plotly.graph_objects as go

from asrcore.figures.lessons.marks import curve, mark_time, shown, texts, without_hover
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, PALETTE, PINK, faded, literal
from asrcore.lessons.edit_grid import Grid
from asrcore.lessons.homophones import Contest

# The colours of `ui.shared.text.show_diff`.
_EDITS = {
    "correct": (GREEN, "circle"),
    "substitution": (ORANGE, "square"),
    "deletion": (PINK, "diamond"),
    "insertion": (BLUE, "hexagon"),
}


def grid_figure(grid: Grid) -> go.Figure:
    path, cell = grid.path, 44 if len(grid.reference) < 10 else 23
    traces = [curve([0, *path[:, 1]], [0, *path[:, 0]], faded(GREY, 0.35), width=3)]
    for kind, (colour, symbol) in _EDITS.items():
        cells = path[[edit.kind == kind for edit in grid.edits]]
        marker = {"symbol": symbol, "size": 0.75 * cell, "color": faded(colour, 0.45)}
        look = {"mode": "markers", "marker": marker}
        traces.append(curve(cells[:, 1], cells[:, 0], colour, kind) | look)
    rows, columns = np.indices(grid.costs.shape).reshape(2, -1)
    traces.append(texts(columns, rows, list(map(str, grid.costs.flat)), 16 if cell > 30 else 13))

    def axis(title: str, symbols: list[str]) -> dict[str, object]:
        names = ["·", *(literal(shorten(shown(s), 20, placeholder="…")) for s in symbols)]
        ticks = {"tickvals": list(range(len(names))), "ticktext": names, "tickfont": {"size": 16}}
        return ticks | {"title": title, "showgrid": False, "showline": False, "fixedrange": True}

    x = axis("Heard", grid.hypothesis) | {"side": "top"}
    y = axis("Said", grid.reference)
    x["range"] = [-0.6, len(grid.hypothesis) + 0.6]
    y["range"] = [len(grid.reference) + 0.6, -0.6]
    height = 130 + cell * (len(grid.reference) + 1)
    figure = plain_figure(without_hover(traces), x, y, height)
    figure.layout.legend.y, figure.layout.legend.yanchor = -0.01, "top"
    return figure


def contest_figure(contest: Contest, weight: float, most: float) -> go.Figure:
    """Draw each spelling's score against the language weight. The top line wins."""
    ends = np.array([contest.scores(0), contest.scores(most)])
    traces = [
        curve([0, most], scores, colour, word, width=5 if word == contest.winner(weight) else 2)
        for word, scores, colour in zip(contest.words, ends.T, PALETTE, strict=False)
    ]
    x = {"title": "Language weight λ", "range": [0, most]}
    y = {"title": "Score (nats)"}
    return mark_time(plain_figure(traces, x, y, height=270), weight)
