"""Panels for what a CTC network reads and writes."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from plotly.colors import make_colorscale, sequential

from asrcore.decoding import greedy
from asrcore.figures.panels import heatmap, labels, line, probabilities, tier
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, faded
from asrcore.figures.timeline import Panel
from asrcore.language.alphabet import BLANK, SPACE
from asrcore.recognition.results import Emissions, Features, Word
from asrcore.sound.audio import SAMPLE_RATE, Samples

DOUBTFUL = 0.5  # a word with less confidence than this is marked
_FEATURE_ROWS = 64
_SYMBOL_ROWS = 60  # a larger alphabet is drawn in part
_NOTABLE = 0.1  # the posterior that earns a symbol of such an alphabet its row
_LETTERS_FIT = 6.0  # seconds of speech whose letters can be read side by side
_MAGMA = make_colorscale(sequential.Magma)
ROW_NAMES = {BLANK: "blank", SPACE: "space"}
PATH_MARKS = {BLANK: "", SPACE: "␣"}


def spectrogram(samples: Samples, height: int = 96) -> Panel:
    """Draw a spectrogram with short windows, which show formants. No network reads it."""
    window, hop = 192, max(48, len(samples) // 1200)
    frames = sliding_window_view(np.pad(samples - samples.mean(), window // 2), window)[::hop]
    magnitude = np.abs(np.fft.rfft(frames * np.hanning(window)))
    decibels = 20 * np.log10(np.maximum(magnitude / max(magnitude.max(), 1e-4), 1e-5))
    panel = heatmap(
        "Spectrogram",
        decibels.astype(np.int8),
        hop / SAMPLE_RATE,
        limits=(-70, 0),
        unit=" dB",
        axis="kHz",
        colours=_MAGMA,
        height=height,
    )
    trace = panel.traces[0] | {"x0": 0, "y0": 0, "dy": SAMPLE_RATE / window / 1000}
    return replace(panel, traces=[trace], yaxis=panel.yaxis | {"range": [0, 8], "dtick": 4})


def features(received: Features, height: int = 96, role: str = "what the network reads") -> Panel:
    """Draw a network's input. If it has too many coefficients, they are sampled evenly."""
    count = received.values.shape[1]
    every = ceil(count / _FEATURE_ROWS)
    values = received.values[:, ::every]
    limit = max(float(np.percentile(np.abs(values), 94)), 1e-3)
    note = f"{role}: {count:,} numbers every {1000 * received.hop:.0f} ms"
    if every > 1:
        note += f" (1 in {every} is drawn)"
    panel = heatmap(
        received.name[:1].upper() + received.name[1:],
        values,
        received.hop,
        limits=(-limit, limit),
        axis="index",
        height=height,
        note=note,
    )
    yaxis = panel.yaxis | {"range": [every * edge for edge in panel.yaxis["range"]]}
    return replace(panel, traces=[panel.traces[0] | {"y0": 0, "dy": every}], yaxis=yaxis)


def posteriors(
    emissions: Emissions,
    title: str = "CTC posteriors",
    forced: NDArray[np.intp] | None = None,
    **options: Any,
) -> Panel:
    """Draw a row for each symbol that matters, with rings on the path of a `forced` alignment."""
    chances = np.exp(emissions.log_probs)
    shown = symbols_to_draw(emissions, forced)
    values, rows = chances[:, shown], [_row_name(emissions.labels[index]) for index in shown]
    note = f"how probable each symbol is, every {1000 * emissions.hop:.0f} ms"
    if len(shown) < len(emissions.labels):
        values = np.column_stack([values, (1 - values.sum(axis=1)).clip(0)])
        rows.append("others")
        note += f"; the {len(shown)} likeliest of {len(emissions.labels):,}, in order of time"
    options.setdefault("note", note)
    panel = probabilities(title, values, emissions.hop, rows, **options)
    if forced is None:
        return panel
    row_of_symbol = np.full(len(emissions.labels), len(shown))
    row_of_symbol[shown] = np.arange(len(shown))
    return panel + _rings(emissions, row_of_symbol[forced])


def symbols_to_draw(emissions: Emissions, forced: NDArray[np.intp] | None = None) -> list[int]:
    """Return all of a small alphabet, or the blank and the notable symbols of a large one."""
    if len(emissions.labels) <= _SYMBOL_ROWS:
        return list(range(len(emissions.labels)))
    chances = np.exp(emissions.log_probs)
    if forced is not None:  # a symbol of the reference matters most where the network missed it
        chances[np.arange(len(forced)), forced] += 1
    peaks = chances.max(axis=0)
    likeliest = 1 + np.argsort(-peaks[1:], kind="stable")[: _SYMBOL_ROWS - 1]
    first_steps = (chances >= peaks / 2).argmax(axis=0)
    notable = likeliest[peaks[likeliest] >= _NOTABLE].tolist()
    return [0, *sorted(notable, key=lambda symbol: first_steps[symbol])]


def _row_name(label: str) -> str:
    return ROW_NAMES.get(label, _mark(label))


def _mark(label: str) -> str:
    """Return a label as it is written on a path, where a subword's space must be seen."""
    return PATH_MARKS.get(label, label.replace(SPACE, PATH_MARKS[SPACE]))


def best_path(emissions: Emissions) -> Panel:
    """Draw the likeliest symbol at each step, before repeats merge and blanks are dropped."""
    spans = _in_seconds(greedy.best_path(emissions.log_probs, emissions.labels), emissions)
    hint = "" if emissions.duration <= _LETTERS_FIT else "; zoom in to read it"
    return tier(
        "Best path",
        [(start, end, _mark(label)) for start, end, label in spans],
        colour=[GREY if label == BLANK else BLUE for _, _, label in spans],
        hover=[_row_name(label) for _, _, label in spans],
        note=f"the likeliest symbol at each step, grey for the blank{hint}",
    )


def spikes(emissions: Emissions, title: str, colour: str, note: str = "") -> Panel:
    """Draw the highest posterior other than the blank's in one row, under what it spells."""
    chance = np.exp(emissions.log_probs[:, 1:].max(1))
    panel = line(title, chance, emissions.hop, colour=colour, steps=True, height=62, note=note)
    area: dict[str, Any] = {
        "fill": "tozeroy",
        "fillcolor": faded(colour, 0.55),
        "hovertemplate": "%{x} s: %{y:.0%}<extra></extra>",
    }
    area["line"] = panel.traces[0]["line"] | {"width": 1}
    path = greedy.best_path(emissions.log_probs, emissions.labels)
    in_words = emissions.duration > _LETTERS_FIT
    spans = _in_seconds(greedy.spell(path) if in_words else path, emissions)
    named = [(start, end, _mark(label)) for start, end, label in spans]
    top = 2.2 if in_words else 1.5  # words may need two or three lines
    yaxis = {"range": [0, top], "tickvals": [0, 1], "tickformat": ".0%", "showgrid": True}
    traces = [panel.traces[0] | area, labels(named, (1 + top) / 2, 15)]
    return replace(panel, traces=traces, yaxis=yaxis, height=70 if in_words else panel.height)


def _rings(emissions: Emissions, path: NDArray[np.intp]) -> Panel:
    """Draw a ring at each step where a path through the rows of `posteriors` is off the blank."""
    steps = np.flatnonzero(path)
    size = 14 if emissions.duration <= _LETTERS_FIT else 9
    rings = {
        "type": "scatter",
        "mode": "markers",
        "x": (steps + 0.5) * emissions.hop,
        "y": path[steps].tolist(),
        "marker": {"symbol": "circle-open", "size": size, "color": GREEN, "line": {"width": 1.5}},
        "name": "forced alignment",
        "showlegend": True,
        "hoverinfo": "skip",
    }
    return Panel("", 0, [rings])


def _in_seconds(spans: list[greedy.Span], emissions: Emissions) -> list[tuple[float, float, str]]:
    return [(span.start * emissions.hop, span.end * emissions.hop, span.label) for span in spans]


def words(hypothesis: Sequence[Word], title: str = "Words", note: str = "") -> Panel:
    return tier(
        title,
        [(word.start, word.end, word.word) for word in hypothesis],
        colour=[ORANGE if word.confidence < DOUBTFUL else BLUE for word in hypothesis],
        hover=[f"{word.word}: {word.confidence:.0%} confident" for word in hypothesis],
        height=38,
        size=16,
        note=note,
    )
