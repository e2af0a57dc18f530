"""Lesson 5: the trellis of two states, and Viterbi's path over real frames."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.decoding.phoneme_runs import phoneme_runs
from asrcore.figures.delft.posteriorgram import in_seconds, phoneme_tier
from asrcore.figures.lessons.marks import HIDDEN, Trace, box, curve, texts, without_hover
from asrcore.figures.panels import line, probabilities
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREY, ORANGE
from asrcore.figures.timeline import Panel, time_axis
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.language.phones import CLASS, EXAMPLE_WORD, NOTATIONS
from asrcore.lessons.excerpt import Excerpt
from asrcore.lessons.viterbi import STATES, Trellis

# Half a box, in frames and in rows. Lines end at its edge, however wide the picture is drawn.
_HALF_WIDTH, _HALF_HEIGHT = 0.36, 0.16
_MOVES: dict[str, tuple[str, Trace]] = {
    "best path": (ORANGE, {"width": 5}),
    "kept": (BLUE, {"width": 2.5}),
    "dropped": (GREY, {"width": 1.5, "dash": "dot"}),
}
_NOTABLE = 0.2  # the probability that earns a phone its row
_ARPABET = NOTATIONS["ARPAbet"]


def viterbi_trellis(trellis: Trellis, upto: int) -> go.Figure:
    """Draw δ in each box up to a frame, the ways in that it keeps, and every best path so far."""
    return _trellis(trellis, trellis.delta[: upto + 1], drops=True)


def summed_trellis(trellis: Trellis, values: Floats) -> go.Figure:
    """Draw α, β or γ in each box, under Viterbi's best paths. No way in is dropped."""
    return _trellis(trellis, values, drops=False)


def _trellis(trellis: Trellis, values: Floats, drops: bool) -> go.Figure:
    upto, frames = len(values) - 1, range(len(trellis.delta))
    best, size = trellis.best_paths(upto), 16 if len(frames) <= 4 else 13
    traces, named = [], set()
    for t, i, j in product(range(1, upto + 1), (0, 1), (0, 1)):
        if (t, i) == (1, 1):  # no path starts in /b/
            continue
        kind = "dropped" if drops and i not in trellis.ways_in(t, j) else "kept"
        if any(path[t - 1 : t + 1] == [i, j] for path in best):
            kind = "best path"
        colour, style = _MOVES[kind]
        traces.append(curve(*_ends(t, i, j), colour, "" if kind in named else kind, **style))
        traces.append(_chance_of_move(t, i, j, trellis.transitions[i, j]))
        named.add(kind)
    for t, j in product(frames, (0, 1)):
        colour = GREY if t > upto else ORANGE if any(path[t] == j for path in best) else BLUE
        traces.append(box(t, j, _HALF_WIDTH, _HALF_HEIGHT, colour, 0.2))
        value = f"{values[t, j]:.3g}" if t <= upto else "?"
        traces.append(texts([t], [j - 0.06 if t else j], [value], size))
        if t:
            traces.append(texts([t], [j + 0.08], [f"b={trellis.emissions[t - 1, j]:.2g}"], 13))
    x_axis = HIDDEN | {"visible": True, "showgrid": False, "showline": False}
    y_axis = x_axis | {"range": [1.34, -0.34], "tickvals": [0, 1], "ticktext": list(STATES)}
    x_axis |= {"range": [-0.4, frames[-1] + 0.4], "tickvals": list(frames), "tickangle": 0}
    x_axis |= {"ticktext": [f"frame {t}" if t else "start" for t in frames]}
    return plain_figure(
        without_hover(traces), x_axis, y_axis | {"tickfont": {"size": 18}}, height=300
    )


def _ends(t: int, i: int, j: int) -> tuple[list[float], list[float]]:
    """Return the x and y of a move's line. One to the other state joins a floor to a roof."""
    across, down = (_HALF_WIDTH, 0) if i == j else (_HALF_WIDTH / 2, _HALF_HEIGHT * (j - i))
    return [t - 1 + across, t - across], [i + down, j - down]


def _chance_of_move(t: int, i: int, j: int, chance: float) -> Trace:
    """Write a move's chance on the side of its line where no other line runs."""
    if i == j:
        x, y = t - 0.5, (-1.5 * _HALF_HEIGHT, 1 + 1.5 * _HALF_HEIGHT)[i]
        position = "middle center"
    else:
        x, y = (0.8 * start + 0.2 * end for start, end in _ends(t, i, j))
        x, position = x - 0.04, ("bottom left", "top left")[i]
    return texts([x], [y], [f"{chance:.2g}"], 13) | {"textposition": position}


def real_frames(
    paths: Mapping[str, NDArray[np.int64]],
    title: str,
    chances: Floats,
    hop: float,
    excerpt: Excerpt,
    offset: float,
) -> go.Figure:
    """Draw each path as a tier, and the one called Viterbi over a map of (frames, phones)."""
    steps = excerpt.steps(hop)
    panels = [
        phoneme_tier(name, in_seconds(phoneme_runs(path[steps]), hop), _ARPABET)
        for name, path in paths.items()
    ]
    panels.append(_notable_phones(title, chances[steps], paths["Viterbi"][steps], hop))
    return time_axis(panels, excerpt.duration, offset + excerpt.start)


def _notable_phones(title: str, chances: Floats, path: NDArray[np.int64], hop: float) -> Panel:
    """Draw only the phones that are likely or on the path, so that the map fits a screen."""
    in_order = map(FRAME_PHONES.index, CLASS)
    units = [unit for unit in in_order if unit in path or chances[:, unit].max() > _NOTABLE]
    phones = [FRAME_PHONES[unit] for unit in units]
    names = [f"{EXAMPLE_WORD[phone]}  {_ARPABET[phone]}" for phone in phones]
    panel = probabilities(title, chances[:, units], hop, names, height=13 * max(len(units), 8))
    rows = [units.index(unit) for unit in path]
    return panel + line("", rows, hop, name="Viterbi", colour=ORANGE, steps=True)
