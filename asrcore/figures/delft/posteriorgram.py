"""The posteriorgram with its paths, tiers of phonemes, and matrices of phone against phone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from plotly.subplots import make_subplots

from asrcore.decoding.phoneme_runs import Run
from asrcore.figures.panels import probabilities, tier
from asrcore.figures.plain import quick_figure
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, PINK, faded
from asrcore.figures.timeline import Panel
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.language.phones import CLASS, EXAMPLE_WORD, IPA, Notation
from asrcore.recognition.results import Emissions

PATH_COLOURS = {"Raw": PINK, "Viterbi": ORANGE, "Elman": GREEN}
_SWEEPS = (
    ("method I", "alpha", "α: Recnet's share of the training input"),
    ("look-ahead", "look_ahead", "Frames of look-ahead"),
)
_UNITS = [FRAME_PHONES.index(phone) for phone in CLASS]  # the output unit of each row
_ROWS = np.argsort(_UNITS)  # the row of each output unit
_CLASS_SIZES = {kind: len(list(phones)) for kind, phones in groupby(CLASS.values())}
_CLASS_ENDS = np.cumsum(list(_CLASS_SIZES.values())) - 0.5


def posteriorgram(
    emissions: Emissions, paths: Mapping[str, NDArray[np.integer]], notation: Notation
) -> Panel:
    """Draw the posteriors with the phones grouped by class, and each path as a line."""
    panel = probabilities(
        "Posteriorgram",
        np.exp(emissions.log_probs[:, _UNITS]),
        emissions.hop,
        [f"{EXAMPLE_WORD[phone]}  {notation[phone]}" for phone in CLASS],
        height=13 * len(CLASS),
        note=f"how probable each phone is, every {1000 * emissions.hop:.0f} ms",
    )
    traces = [*panel.traces, *_class_marks(emissions.duration)]
    for i, (name, path) in enumerate(paths.items()):
        # Each path has its own height within a row, so that none hides another where they agree.
        rows = _ROWS[path] + 0.28 * (i - (len(paths) - 1) / 2)
        traces += _path(name, rows, emissions.hop)
    return replace(panel, traces=traces)


def in_seconds(
    runs: Iterable[Run], hop: float, offset: float = 0
) -> list[tuple[float, float, str]]:
    return [(offset + run.start * hop, offset + run.end * hop, run.phoneme) for run in runs]


def phoneme_tier(
    title: str, spans: Sequence[tuple[float, float, str]], notation: Notation, note: str = ""
) -> Panel:
    return tier(
        title,
        [(start, end, notation[phone]) for start, end, phone in spans],
        colour=PATH_COLOURS.get(title, GREY),
        hover=[
            f"{phone} /{IPA[phone]}/ as in {EXAMPLE_WORD[phone]}, {1000 * (end - start):.0f} ms"
            for start, end, phone in spans
        ],
        height=32,
        size=13,
        note=f"{len(spans)} phonemes; {note}" if note else f"{len(spans)} phonemes",
    )


def phone_matrix(counts: NDArray[Any], notation: Notation, rows: str, columns: str) -> go.Figure:
    """Draw each row as shares of its total, in logarithmic colours so that rare ones show."""
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9))[_UNITS][:, _UNITS]
    names = [notation[phone] for phone in CLASS]
    heat = {
        "type": "heatmap",
        "x": names,
        "y": names,
        "z": np.log10(np.maximum(shares, 1e-4)).astype(np.float32),
        "customdata": shares.astype(np.float32),
        "zmin": -3,
        "zmax": 0,
        "autocolorscale": True,
        "colorbar": {"tickvals": [-3, -2, -1, 0], "ticktext": ["0.1%", "1%", "10%", "100%"]},
        "hovertemplate": "%{y} → %{x}: %{customdata:.2%}<extra></extra>",
    }
    rule = {"type": "line", "line": {"color": faded(GREY, 0.6), "width": 1}}
    axis = {"type": "category", "dtick": 1, "tickfont": {"size": 11}, "constrain": "domain"}
    layout = {
        "height": 740,
        "margin": {"t": 10},
        "xaxis": axis | {"title": {"text": columns}, "tickangle": -90},
        "yaxis": axis | {"title": {"text": rows}, "autorange": "reversed", "scaleanchor": "x"},
        "shapes": [
            rule | {f"{a}0": end, f"{a}1": end, f"{b}0": -0.5, f"{b}1": len(names) - 0.5}
            for end in _CLASS_ENDS[:-1].tolist()
            for a, b in ("xy", "yx")
        ],
    }
    return quick_figure([heat], layout)


def sweep_figure(rows: Sequence[Mapping[str, Any]]) -> go.Figure:
    """Draw total errors against α and look-ahead, between the raw output's and the HMM's."""
    figure = make_subplots(cols=2, shared_yaxes=True)
    for column, (stage, key, title) in enumerate(_SWEEPS, start=1):
        swept = [row for row in rows if row["stage"] == stage]
        for steady, colour in ((False, BLUE), (True, GREEN)):
            points = sorted((r[key], r["total"]) for r in swept if bool(r["steadiness"]) == steady)
            name = "Elman, with steadiness" if steady else "Elman"
            style = {
                "name": name,
                "legendgroup": name,
                "showlegend": column == 1,
                "line_color": colour,
            }
            x, y = np.reshape(points, (-1, 2)).T
            figure.add_scatter(x=x, y=y, mode="lines+markers", row=1, col=column, **style)
        figure.update_xaxes(title=title, col=column)
    for row in rows:
        if name := {"raw": "Raw", "hmm": "Viterbi"}.get(row["stage"], ""):
            figure.add_hline(
                row["total"],
                line={"color": PATH_COLOURS[name], "dash": "dash"},
                annotation_text=name,
                annotation_position="top left",
            )
    figure.update_yaxes(tickformat=".0%").update_yaxes(title="Total errors", col=1)
    return figure.update_layout(height=360, margin={"t": 10}, legend={"orientation": "h", "y": 1.1})


def _path(name: str, rows: NDArray[Any], hop: float) -> list[dict[str, Any]]:
    """Draw a stroke for each run, and faint jumps that do not hide the posteriors."""
    starts = np.flatnonzero(np.diff(rows, prepend=np.inf))
    x = np.stack([starts, np.append(starts, len(rows))[1:]], axis=1) * hop  # (stays, 2)
    y = np.stack([rows[starts]] * 2, axis=1).round(2)
    colour = PATH_COLOURS[name]
    trace = {"type": "scatter", "mode": "lines", "hoverinfo": "skip"}
    trace |= {"name": name, "legendgroup": name}
    jumps = {"x": x.ravel(), "y": y.ravel(), "line": {"color": faded(colour, 0.25), "width": 1}}
    stays = {
        "x": x[:, [0, 1, 1]].ravel(),
        "y": np.column_stack([y, np.full(len(y), np.nan)]).ravel(),  # NaN lifts the pen
        "line": {"color": colour, "width": 2},
        "showlegend": True,
    }
    return [trace | jumps, trace | stays]


def _class_marks(duration: float) -> list[dict[str, Any]]:
    """Draw a line under each class of phones, and its name at the left."""
    mark = {"type": "scatter", "hoverinfo": "skip"}
    stroke = {"mode": "lines", "line": {"color": faded(GREY, 0.5), "width": 1}}
    font = {"size": 12, "style": "italic"}
    text = {"mode": "text", "textposition": "middle right", "textfont": font}
    ends, names = _CLASS_ENDS[:-1], [f" {kind}" for kind in _CLASS_SIZES][:-1]
    return [
        mark | stroke | {"x": [0, duration, np.nan] * len(ends), "y": ends.repeat(3)},
        mark | text | {"x": [0] * len(ends), "y": ends - 0.7, "text": names},
    ]
