"""Lesson 8: a layer's frames in two dimensions, and the probe's accuracy by layer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from asrcore.figures.lessons.marks import HIDDEN, Trace, curve, texts
from asrcore.figures.plain import plain_figure, quick_figure
from asrcore.figures.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    VIOLET,
    faded,
    literal,
)
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.language.phones import CLASS, EXAMPLE_WORD
from asrcore.lessons.probe import Labels, Probed
from asrcore.recognition.neural import Array

# Nobody can tell 39 colours apart, so phonemes that are made alike share one.
CLASS_COLOURS = {
    "vowels": ORANGE,
    "diphthongs": RED,
    "approximants": PINK,
    "nasals": GREEN,
    "stops": GREY,
    "affricates": VIOLET,
    "fricatives": BLUE,
}
_LABEL_SIZE = np.array([0.13, 0.075])  # as shares of the narrowest picture
_PER_CENT = {"range": [0, 1], "tickformat": ".0%", "dtick": 0.25, "fixedrange": True}


def frames_figure(
    points: Array, layer: Probed, labels: Labels, offset: float, height: int
) -> go.Figure:
    """Draw a dot for each frame, and the name of each phoneme in the midst of its dots."""
    phonemes = np.array(FRAME_PHONES)[labels.phonemes]
    hover = [
        f"{phoneme} as in “{EXAMPLE_WORD[phoneme]}”, at {offset + time:.2f} s"
        f"<br>the probe says {FRAME_PHONES[guess]}"
        for phoneme, time, guess in zip(phonemes, labels.times, layer.guesses, strict=True)
    ]
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": points[:, 0].copy(),
        "y": points[:, 1].copy(),
        "marker": {
            "color": [CLASS_COLOURS[CLASS[phoneme]] for phoneme in phonemes],
            "size": 9 if len(points) < 300 else 6,
            "opacity": 0.7,
        },
        "hovertext": hover,
        "hoverinfo": "text",
    }
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.07 * (high - low) + 1e-3
    low, high = low - margin, high + margin
    frame = {"type": "rect", "xref": "paper", "yref": "paper", "x0": 0, "x1": 1, "y0": 0, "y1": 1}
    layout = {
        "xaxis": HIDDEN | {"range": [float(low[0]), float(high[0])]},
        "yaxis": HIDDEN | {"range": [float(low[1]), float(high[1])]},
        "height": height,
        "shapes": [frame | {"line": {"color": faded(GREY, 0.5), "width": 1}}],
        "margin": dict.fromkeys("lrtb", 2),
        "showlegend": False,
        "hovermode": "closest",
    }
    return quick_figure([dots, _names(points, phonemes, _LABEL_SIZE * (high - low))], layout)


def _names(points: Array, phonemes: np.ndarray, room: np.ndarray) -> Trace:
    """Name each phoneme at its most central frame, the commonest first, where there is room."""
    names, counts = np.unique(phonemes, return_counts=True)
    placed: dict[str, Array] = {}
    for name in names[np.argsort(-counts, kind="stable")].tolist():
        own = points[phonemes == name]
        centre = own[np.linalg.norm(own - np.median(own, axis=0), axis=1).argmin()]
        if all((np.abs(centre - other) > room).any() for other in placed.values()):
            placed[name] = centre
    x, y = np.array(list(placed.values())).T
    return texts(x, y, list(placed), 14) | {
        "textfont": {"size": 14, "weight": 700, "shadow": "auto"}
    }


def accuracy_bars(layers: Sequence[Probed], chosen: Probed, baseline: float) -> go.Figure:
    """Draw a bar for each layer, from the MFCCs up, with its name and accuracy above it."""
    rows = list(range(len(layers)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [layer.accuracy for layer in layers],
        "y": rows,
        "width": 0.28,
        "marker": {"color": [BLUE if layer is chosen else faded(GREY, 0.6) for layer in layers]},
        "error_x": _whiskers(layers) | {"color": GREY, "width": 3},
        "hovertemplate": "%{x:.0%}<extra></extra>",
    }
    titles = [f"{layer.title}: {layer.accuracy:.0%}" for layer in layers]
    names = texts([baseline + 0.01] * len(rows), np.add(rows, 0.13), titles, 13)
    chance = curve([baseline] * 2, [-0.5, len(rows)], RED, dash="dot", width=1.5)
    x = _PER_CENT | {"title": "Accuracy", "showgrid": False, "range": [0, 1.08]}
    y = HIDDEN | {"range": [-0.4, len(rows) - 0.1]}
    traces = [bars, chance | {"hoverinfo": "skip"}, names | {"textposition": "top right"}]
    figure = plain_figure(traces, x | {"dtick": 0.5}, y, max(330, 30 * len(rows) + 60))
    return figure.update_layout(showlegend=False, margin_t=0)


def accuracy_curves(
    networks: Mapping[str, Sequence[Probed]], depth: int, baseline: float
) -> go.Figure:
    """Draw each network's accuracy by depth, with a large dot for the layer that is on show."""
    traces = []
    for (name, layers), colour in zip(networks.items(), (GREEN, VIOLET), strict=False):
        depths, accuracies = np.arange(len(layers)), [layer.accuracy for layer in layers]
        low, high = np.array([layer.interval for layer in layers]).T
        band = curve([*depths, *depths[::-1]], [*low, *high[::-1]], colour, width=0)
        traces.append(band | {"fill": "toself", "fillcolor": faded(colour, 0.15)})
        traces[-1]["hoverinfo"] = "skip"
        sizes = np.where(depths == min(depth, depths[-1]), 17, 7).tolist()
        traces.append(
            curve(depths, accuracies, colour, name, width=3)
            | {"mode": "lines+markers", "marker": {"size": sizes, "opacity": 1}}
            | {"text": [literal(layer.title) for layer in layers]}
            | {"hovertemplate": "%{text}: %{y:.0%}<extra></extra>"}
        )
    deepest = max(map(len, networks.values())) - 1
    traces.append(curve([0, deepest], [baseline] * 2, RED, "baseline", dash="dot", width=1.5))
    x = {"title": "Depth (0 is the MFCCs)", "dtick": 1, "fixedrange": True}
    return plain_figure(traces, x, _PER_CENT | {"title": "Accuracy"}, height=240)


def _whiskers(layers: Sequence[Probed]) -> dict[str, Any]:
    return {
        "array": [layer.interval[1] - layer.accuracy for layer in layers],
        "arrayminus": [layer.accuracy - layer.interval[0] for layer in layers],
        "thickness": 1.5,
    }
