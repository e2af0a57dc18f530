"""Lesson 4: a path collapsing, the lattice, paths piled up by text, and the beam."""

from collections.abc import Mapping
from dataclasses import replace
from textwrap import shorten

import numpy as np
import plotly.graph_objects as go

from asrcore.decoding.beam import Floats
from asrcore.figures.ctc_panels import spikes
from asrcore.figures.lessons.marks import (
    HIDDEN,
    bars,
    box,
    curve,
    mark_time,
    shown,
    texts,
    without_hover,
)
from asrcore.figures.panels import line, probabilities, tier
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, faded, literal
from asrcore.figures.timeline import Panel, time_axis
from asrcore.language.alphabet import BLANK, SPACE
from asrcore.lessons.ctc_paths import STEPS_SHOWN, Prefix, Summed, merge_repeats
from asrcore.lessons.excerpt import Excerpt
from asrcore.lessons.ties import leaders
from asrcore.recognition.results import Emissions

_ROW = 12  # pixels for the name of a symbol
_TALLEST, _TALLEST_ALONE = 300, 396  # the lattice, so that its slider stays on the screen
_LETTERS_FIT = 2.5  # seconds
_PREFIX_TAIL = 5


def collapsing(path: str) -> go.Figure:
    def row(title: str, spans: list[tuple[float, float, str]], colour: str) -> Panel:
        colours = [GREY if label == BLANK else colour for *_, label in spans]
        named = [(start, end, shown(label)) for start, end, label in spans]
        return tier(title, named, colour=colours, height=48, size=20)

    merged = [(float(s.start), float(s.end), s.label) for s in merge_repeats(path)]
    panels = [
        row("The path", [(t, t + 1, symbol) for t, symbol in enumerate(path)], BLUE),
        row("1. Merge repeats", merged, BLUE),
        row("2. Drop blanks", [span for span in merged if span[2] != BLANK], GREEN),
    ]
    figure = time_axis(panels, len(path))
    figure.layout.xaxis.title.text = "Step"
    figure.layout.margin.l = figure.layout.margin.r = 10
    return figure


def lattice(
    summed: Summed,
    shares: Floats,
    title: str,
    emissions: Emissions,
    offset: float,
    excerpt: Excerpt,
) -> go.Figure:
    """Draw `shares`, one of the lattice's three maps, with the best path over it."""
    hop, steps = emissions.hop, excerpt.steps(emissions.hop)
    shares, best_states = shares[steps], summed.best_states[steps]
    # Only the symbols that hold the best path or the peak of a column get rows, and one beyond.
    states = np.concatenate([best_states, shares.argmax(axis=1)]).astype(int)
    first = max(states.min() // 2 - 1, 0)
    symbols = summed.symbols[first : states.max() // 2 + 2]
    shares = shares[:, 2 * first : 2 * (first + len(symbols)) + 1]

    is_close_up = excerpt.duration <= _LETTERS_FIT
    height = min(max(_ROW * len(symbols), 200), _TALLEST if is_close_up else _TALLEST_ALONE)
    names = row_names(symbols, height)
    panel = probabilities(title, shares, hop, None, height=height)
    axis = {"tickvals": [2 * i + 1 for i in names], "ticktext": list(names.values())}
    panel = replace(panel, yaxis=axis | {"range": [shares.shape[1] - 0.5, -0.5]})
    best = line("", best_states - 2 * first, hop, name="best path", colour=ORANGE)
    best.traces[0]["line"]["width"] = 1
    panels = [panel + best]
    if is_close_up:
        panels.insert(0, spikes(excerpt.of_emissions(emissions), "Posteriors", BLUE))
    figure = time_axis(panels, excerpt.duration, offset + excerpt.start)
    if len(names) < len(symbols):
        figure.layout.margin.l = 124
    return figure


def row_names(symbols: list[str], height: int) -> dict[int, str]:
    """Name each symbol by its position. Where they do not fit, a name is of one word or more."""
    apart = (_ROW + 2) * len(symbols) / height  # symbols from one name to the next
    if _ROW * len(symbols) <= height:
        return {i: literal(shown(symbol)) for i, symbol in enumerate(symbols)}
    names, start = {0: ""}, 0
    for i, symbol in enumerate(symbols):
        if symbol.startswith(SPACE) and i - start >= apart:
            start = i
        names[start] = names.get(start, "") + symbol
    return {i: literal(shorten(name, 22, placeholder="…")) for i, name in names.items()}


def piles(paths: Mapping[str, Mapping[str, float]]) -> go.Figure:
    """Draw a bar for each text, made of its paths. The likeliest paths are orange."""
    likeliest = leaders(pair for pile in paths.values() for pair in pile.items())
    totals = [sum(pile.values()) for pile in paths.values()]
    top = 1.15 * max(totals)
    traces, names = [], [f"“{text}”" if text else "no text" for text in paths]
    for name, pile in zip(names, paths.values(), strict=True):
        below = 0.0
        for path, p in sorted(pile.items(), key=lambda item: -item[1]):
            colour = ORANGE if path in likeliest else BLUE
            label = f"{' '.join(path)}  {p:.3f}"
            marker = {"color": faded(colour, 0.45), "line": {"color": colour, "width": 1.5}}
            look = {"marker": marker, "hovertext": [label], "hoverinfo": "text"}
            traces.append(bars([name], [p], colour) | look)
            if p > 0.065 * top:  # tall enough for its label
                traces.append(texts([name], [below + p / 2], [label], 14))
            below += p
    traces.append(texts(names, [t + 0.05 * top for t in totals], [f"{t:.3f}" for t in totals], 17))
    x = {"title": "Text", "showgrid": False, "tickfont": {"size": 17}}
    figure = plain_figure(traces, x, {"title": "Probability", "range": [0, top]}, height=340)
    figure.layout.barmode, figure.layout.bargap = "stack", 0.08
    return figure


def step_in_clip(emissions: Emissions, step: int, offset: float) -> go.Figure:
    """Draw the posteriors around a step, and grey out those that the beam has not yet read."""
    now = (step + 1) * emissions.hop
    excerpt = Excerpt.around(now, emissions.duration, before=0.3, after=0.15)
    panel = spikes(excerpt.of_emissions(emissions), "Posteriors", BLUE)
    figure = time_axis([panel], excerpt.duration, offset + excerpt.start)
    return mark_time(figure, offset + now, shade_until=offset + excerpt.end)


def beam_columns(beams: Mapping[int, list[Prefix]]) -> go.Figure:
    """Draw a column for each step. A line joins a prefix to each one that it grew from."""
    # Only the ends of the prefixes fit. Beginnings that differ are told apart by a number.
    prefixes = [prefix.text for beam in beams.values() for prefix in beam]
    cut = max(max(map(len, prefixes)) - _PREFIX_TAIL, 0)
    heads = list(dict.fromkeys(text[:cut] for text in prefixes))
    dots = {head: f"{number}…" for number, head in enumerate(heads, 1)}
    if len(heads) == 1:
        dots = {heads[0]: "…" if cut else ""}
    traces, half = [], 0.36
    for t, beam in beams.items():
        for rank, prefix in enumerate(beam):
            colour = BLUE if prefix.last else GREY
            traces += [
                curve([t - 1 + half, t - half], [parent, rank], colour, width=1.5)
                for parent in prefix.parents
            ]
            traces.append(box(t, rank, half, 0.42, colour, 0.08 + 0.45 * prefix.share))
        tails = [dots[p.text[:cut]] + shown(p.text[cut:]) or "(empty)" for p in beam]
        notes = [f"{p.share:.0%}" if p.last else f"{p.share:.0%} · blank" for p in beam]
        ranks = range(len(beam))
        traces.append(texts([t] * len(beam), [r - 0.15 for r in ranks], tails, 15))
        traces.append(texts([t] * len(beam), [r + 0.22 for r in ranks], notes, 11))
    first, rows = min(beams), max(map(len, beams.values()))
    x_axis = {
        "title": "",
        "range": [first - 0.45, first + STEPS_SHOWN - 0.55],
        "tickvals": list(beams),
        "ticktext": [f"step {t + 1}" for t in beams],
        "showgrid": False,
        "fixedrange": True,
    }
    return plain_figure(
        without_hover(traces), x_axis, HIDDEN | {"range": [rows - 0.5, -0.5]}, 60 + 52 * rows
    )
