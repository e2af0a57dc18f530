"""Lesson 5: the trellis of two states, and Viterbi's answer so far on real frames."""

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from asrcore.decoding.phoneme_runs import phoneme_runs
from asrcore.figures.delft.posteriorgram import in_seconds, phoneme_tier, posteriorgram
from asrcore.figures.lessons.marks import HIDDEN, Trace, curve, follow, texts, without_hover
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREY, ORANGE, faded
from asrcore.figures.timeline import time_axis
from asrcore.language.phones import NOTATIONS
from asrcore.lessons.viterbi import STATES, Trellis
from asrcore.recognition.results import Emissions

_GAP = 0.2  # of a frame, between the middle of a node and its lines


def trellis_figure(trellis: Trellis, upto: int) -> go.Figure:
    """Draw δ in each node, the one way in that it keeps, and the best path so far."""
    best, traces = trellis.best(upto), []
    kinds: dict[str, tuple[str, Trace]] = {
        "best path so far": (ORANGE, {"width": 6}),
        "kept": (BLUE, {"width": 2.5}),
        "dropped": (GREY, {"width": 1.5, "dash": "dot"}),
    }
    named: set[str] = set()
    for t in range(1, upto + 1):
        for i, j in np.ndindex(1 if t == 1 else 2, 2):
            if best[t - 1 : t + 1] == [i, j]:
                kind = "best path so far"
            else:
                kind = "kept" if trellis.survivors[t][j][-2] == i else "dropped"
            colour, style = kinds[kind]
            x, y = [t - 1 + _GAP, t - _GAP], [i + _GAP * (j - i), j - _GAP * (j - i)]
            traces.append(curve(x, y, colour, "" if kind in named else kind, **style))
            named.add(kind)
            inwards = 1 if i == 0 else -1
            beside = i + inwards * (0.2 if i != j else -0.1)
            traces.append(texts([t - 0.64], [beside], [f"{trellis.transitions[i, j]:.2g}"], 13))
    for t, j in np.ndindex(trellis.delta.shape):
        colour = GREY if t > upto else ORANGE if best[t] == j else BLUE
        marker = {"size": 62, "color": faded(colour, 0.2), "line": {"color": colour, "width": 2}}
        traces.append(curve([t], [j], colour) | {"mode": "markers", "marker": marker})
        traces.append(texts([t], [j], [f"{trellis.delta[t, j]:.3g}" if t <= upto else "?"], 14))
        if t:
            emitted = f"b = {trellis.emissions[t - 1, j]:.2g}"
            outside = -0.31 if j == 0 else 1.31
            traces.append(texts([t], [outside], [emitted], 14))
    frames = range(len(trellis.delta))
    x_axis = HIDDEN | {"visible": True, "showgrid": False, "showline": False}
    y_axis = x_axis | {"range": [1.45, -0.45], "tickvals": [0, 1], "ticktext": list(STATES)}
    x_axis |= {"range": [-0.4, frames[-1] + 0.4], "tickvals": list(frames)}
    x_axis |= {"ticktext": [f"frame {t}" if t else "start" for t in frames]}
    return plain_figure(
        without_hover(traces), x_axis, y_axis | {"tickfont": {"size": 18}}, height=350
    )


def real_frames(
    emissions: Emissions, so_far: NDArray[np.int64], final: NDArray[np.int64], offset: float
) -> go.Figure:
    notation, hop = NOTATIONS["ARPAbet"], emissions.hop
    paths = {
        "Raw": emissions.log_probs.argmax(axis=1),
        "Viterbi": so_far,
        "Viterbi at the end": final,
    }
    panels = [
        phoneme_tier(title, in_seconds(phoneme_runs(path), hop), notation)
        for title, path in paths.items()
    ]
    panels.append(posteriorgram(emissions, {"Viterbi": so_far}, notation))
    figure = time_axis(panels, emissions.duration, offset)
    return follow(figure, offset + len(so_far) * hop, offset, offset + emissions.duration)
