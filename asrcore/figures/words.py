"""What a phoneme predictor makes of a stream, as panels for the time axis."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.decoding.pprnn import Reading
from asrcore.decoding.runs import Run
from asrcore.figures.panels import tier
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, RED, VIOLET
from asrcore.figures.timeline import Panel
from asrcore.language.alphabets import FRAME_PHONES
from asrcore.language.edits import align

Flags = NDArray[np.bool_]


def names(runs: Sequence[Run]) -> list[str]:
    return [FRAME_PHONES[run.label] for run in runs]


def expectations(reading: Reading, most: int = 3) -> list[str]:
    """For each phoneme, such as "D 61%, T 20%, S 4%"."""
    return [
        ", ".join(f"{FRAME_PHONES[i]} {row[i]:.0%}" for i in np.argsort(-row)[:most])
        for row in reading.predictions
    ]


def boundary_panels(
    runs: Sequence[Run], hop: float, reading: Reading, threshold: float, rise: float
) -> list[Panel]:
    peaks, marked = reading.starts_at_peaks(threshold, rise), reading.starts_by_output()
    s_e = _curve(runs, hop, reading.s_e, threshold, peaks, ORANGE)
    output = _curve(runs, hop, reading.boundary, 0.5, marked, VIOLET)
    return [
        _phonemes("Phonemes", runs, hop, [BLUE] * len(runs)),
        Panel("S_e", 95, s_e, _axis(0, 2.1), "the prediction error; ◆ starts a word"),
        _chunks("Cut at the peaks of S_e", runs, hop, peaks, ORANGE),
        Panel("Boundary output", 60, output, _axis(-0.12, 1.12), "chance that a word starts"),
        _chunks("Cut by the boundary output", runs, hop, marked, VIOLET),
    ]


def error_panels(
    runs: Sequence[Run], hop: float, reading: Reading, threshold: float, mended: Sequence[Run]
) -> list[Panel]:
    indication = reading.e_indication
    suspects = indication > threshold
    curve = _curve(runs, hop, indication, threshold, suspects, RED)
    decades = np.log10(max(indication.max(), threshold, 10))
    axis = _axis(-0.1 * decades, 1.15 * decades) | {"type": "log", "dtick": 1 + int(decades // 4)}
    where, hover = suspects.nonzero()[0].tolist(), expectations(reading)
    expected = [runs[i]._replace(label=int(reading.expected[i])) for i in where]
    edits = [edit for edit in align(names(runs), names(mended)) if edit.hypothesis]
    changed = [GREY if edit.kind == "correct" else GREEN for edit in edits]
    return [
        Panel("E_indication", 95, curve, axis, "◆ is a suspect"),
        tier(
            "Expected in place of the suspects",
            _spans(expected, hop),
            colour=RED,
            hover=[hover[i] for i in where],
            height=26,
            size=_size(runs),
        ),
        _phonemes("Corrected", mended, hop, changed, "repairs are green"),
    ]


def _curve(
    runs: Sequence[Run], hop: float, values: Floats, threshold: float, flags: Flags, colour: str
) -> list[dict[str, Any]]:
    points = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [(run.start + run.end) / 2 * hop for run in runs],
        "y": values.astype(np.float32),
        "text": names(runs),
        "line": {"color": GREY, "width": 1.2},
        "marker": {
            "color": [colour if flag else GREY for flag in flags],
            "symbol": ["diamond" if flag else "circle" for flag in flags],
            "size": [11 if flag else 5 for flag in flags],
            "opacity": 1,
            "line": {"width": 0},
        },
        "hovertemplate": "%{text}: %{y:.3~g}<extra></extra>",
    }
    limit = {
        "type": "scatter",
        "mode": "lines",
        "x": [0, runs[-1].end * hop],
        "y": [threshold] * 2,
        "line": {"color": colour, "width": 1.5, "dash": "dash"},
        "hoverinfo": "skip",
    }
    return [limit, points]


def _phonemes(
    title: str, runs: Sequence[Run], hop: float, colours: Sequence[str], note: str = ""
) -> Panel:
    return tier(title, _spans(runs, hop), colour=colours, height=26, size=_size(runs), note=note)


def _chunks(title: str, runs: Sequence[Run], hop: float, starts: Flags, colour: str) -> Panel:
    pieces = [runs[a:b] for a, b in pairwise([*starts.nonzero()[0], len(runs)])]
    spans = [(p[0].start * hop, p[-1].end * hop, " ".join(names(p))) for p in pieces]
    return tier(title, spans, colour=colour, height=26, size=_size(runs) - 1)


def _spans(runs: Sequence[Run], hop: float) -> list[tuple[float, float, str]]:
    return [(run.start * hop, run.end * hop, FRAME_PHONES[run.label]) for run in runs]


def _size(runs: Sequence[Run]) -> int:
    return 13 if len(runs) < 50 else 10


def _axis(low: float, high: float) -> dict[str, Any]:
    return {"range": [float(low), float(high)], "showgrid": True, "nticks": 4}
