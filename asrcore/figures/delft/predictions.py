"""A phoneme predictor's outputs for a stream, as panels for the time axis."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.decoding.phoneme_runs import Run
from asrcore.decoding.pprnn.indications import Reading
from asrcore.decoding.pprnn.joint import SUSPECT
from asrcore.figures.panels import tier
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, RED, VIOLET
from asrcore.figures.timeline import Panel, time_axis
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.language.error_rates import align
from asrcore.language.phones import Notation

Flags = NDArray[np.bool_]


def names(runs: Sequence[Run], notation: Notation) -> list[str]:
    return [notation[run.phoneme] for run in runs]


def expectations(reading: Reading, notation: Notation) -> list[str]:
    """Return the three best guesses at each phoneme, such as "D 61%, T 20%, S 4%"."""
    return [
        ", ".join(f"{notation[FRAME_PHONES[i]]} {row[i]:.0%}" for i in np.argsort(-row)[:3])
        for row in reading.predictions
    ]


@dataclass(frozen=True, eq=False)
class StreamPanels:
    """The rows for one stream of phonemes, and the predictor's reading of it."""

    runs: Sequence[Run]
    hop: float
    reading: Reading
    notation: Notation

    def phonemes(self, reference: Sequence[str]) -> Panel:
        """Draw the phonemes, with their errors if the reference is known."""
        if not reference:
            return self._phonemes("Phonemes", self.runs)
        return self._against(reference, "Phonemes", self.runs, RED, "red if wrong; ▲ is deleted")

    def boundaries(self, threshold: float, rise: float) -> list[Panel]:
        reading = self.reading
        peaks, marked = reading.starts_at_peaks(threshold, rise), reading.starts_by_output()
        s_e = self._curve(reading.s_e, threshold, peaks, ORANGE)
        output = self._curve(reading.boundary, 0.5, marked, VIOLET)
        return [
            Panel("S_e", 95, s_e, _axis(0, 2.1), "the prediction error; ◆ starts a word"),
            self._chunks("Cut at the peaks of S_e", peaks, ORANGE),
            Panel("Boundary output", 60, output, _axis(-0.12, 1.12), "chance that a word starts"),
            self._chunks("Cut by the boundary output", marked, VIOLET),
        ]

    def suspects(self, threshold: float) -> list[Panel]:
        reading, notation = self.reading, self.notation
        suspects = reading.e_indication > threshold
        curve = self._curve(reading.e_indication, threshold, suspects, RED)
        decades = np.log10(max(reading.e_indication.max(), threshold, 10))
        axis = _axis(-0.1 * decades, 1.15 * decades)
        axis |= {"type": "log", "dtick": 1 + int(decades // 4)}
        where, guesses = suspects.nonzero()[0].tolist(), expectations(reading, notation)
        expected = [self.runs[i]._replace(label=int(reading.expected[i])) for i in where]
        hover = [guesses[i] for i in where]
        return [
            Panel(
                "E_indication",
                95,
                curve,
                axis,
                "the talk's, by the predictor alone; ◆ is a suspect",
            ),
            self._phonemes("Expected in place of the suspects", expected, colour=RED, hover=hover),
        ]

    def joint(self, indication: Floats) -> Panel:
        curve = self._curve(indication, SUSPECT, indication > SUSPECT, GREEN)
        note = "chance of an error, by the sound and the predictor together"
        return Panel("Joint indication", 70, curve, _axis(-0.12, 1.12), note)

    def corrected(self, runs: Sequence[Run]) -> Panel:
        """Draw the corrected phonemes, with what the correction changed."""
        before = [run.phoneme for run in self.runs]
        return self._against(before, "Corrected", runs, GREEN, "green if new; ▲ was removed")

    def _against(
        self, reference: Sequence[str], title: str, runs: Sequence[Run], colour: str, note: str
    ) -> Panel:
        """Colour the runs that differ from `reference`, and point at each phoneme they lack."""
        colours: list[str] = []
        missing: dict[int, list[str]] = defaultdict(list)  # by the number of runs before the gap
        for edit in align(reference, [run.phoneme for run in runs]):
            if edit.hypothesis:
                colours.append(BLUE if edit.kind == "correct" else colour)
            elif edit.reference:
                missing[len(colours)].append(self.notation[edit.reference])
        panel = self._phonemes(title, runs, colour=colours, note=note)
        if not missing:
            return panel
        gaps = [runs[0].start if runs else 0, *(run.end for run in runs)]
        marks = {
            "type": "scatter",
            "mode": "markers+text",
            "meta": "row",
            "name": f"Missing from {title}",
            "x": [gaps[place] * self.hop for place in missing],
            "y": [-0.7] * len(missing),
            "text": [" ".join(phonemes) for phonemes in missing.values()],
            "textposition": "bottom center",
            "textfont": {"size": 12, "color": colour},
            "marker": {"symbol": "triangle-up", "size": 10, "color": colour},
            "hoverinfo": "text",
            "cliponaxis": False,
        }
        yaxis = panel.yaxis | {"range": [-1.5, 0.5]}
        return replace(panel, traces=[*panel.traces, marks], yaxis=yaxis, height=2 * panel.height)

    def _curve(
        self, values: Floats, threshold: float, flags: Flags, colour: str
    ) -> list[dict[str, Any]]:
        points = {
            "type": "scatter",
            "mode": "lines+markers",
            "x": [(run.start + run.end) / 2 * self.hop for run in self.runs],
            "y": values.astype(np.float32),
            "text": names(self.runs, self.notation),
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
            "x": [0, self.runs[-1].end * self.hop],
            "y": [threshold] * 2,
            "line": {"color": colour, "width": 1.5, "dash": "dash"},
            "hoverinfo": "skip",
        }
        return [limit, points]

    def _phonemes(self, title: str, runs: Sequence[Run], **look: Any) -> Panel:
        return self._tier(title, [[run] for run in runs], **look)

    def _chunks(self, title: str, starts: Flags, colour: str) -> Panel:
        edges = pairwise([*starts.nonzero()[0], len(self.runs)])
        return self._tier(title, [self.runs[a:b] for a, b in edges], colour=colour)

    def _tier(self, title: str, boxes: Sequence[Sequence[Run]], **look: Any) -> Panel:
        spans = [
            (box[0].start * self.hop, box[-1].end * self.hop, " ".join(names(box, self.notation)))
            for box in boxes
        ]
        return tier(title, spans, height=32, size=13, **look)


def phoneme_axis(panels: Sequence[Panel], count: int) -> go.Figure:
    """Stack the panels of typed phonemes, which take one step each."""
    figure = time_axis(panels, count)
    figure.layout.xaxis.title.text = "Phonemes (any errors are simulated)"
    return figure


def _axis(low: float, high: float) -> dict[str, Any]:
    return {"range": [float(low), float(high)], "showgrid": True, "nticks": 4}
