"""Lesson 4: a path collapsing, the lattice, paths piled up by text, and the beam."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import plotly.graph_objects as go

from asrcore.decoding.beam import Floats
from asrcore.figures.ctc_panels import spikes
from asrcore.figures.lessons.marks import HIDDEN, bars, curve, follow, shown, texts, without_hover
from asrcore.figures.panels import line, probabilities, tier
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, faded
from asrcore.figures.timeline import Panel, time_axis
from asrcore.language.alphabet import BLANK, SPACE
from asrcore.lessons.ctc_paths import STEPS_SHOWN, Prefix, Summed, merge_repeats
from asrcore.recognition.results import Emissions

_LETTERS_NAMED = 64  # a longer text has only its words named
_PREFIX_TAIL = 6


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
    summed: Summed, shares: Floats, title: str, emissions: Emissions, offset: float
) -> go.Figure:
    """Draw `shares`, one of the lattice's three maps, with the best path over it."""
    hop, names = emissions.hop, _row_names(summed.symbols)
    height = min(max(11 * len(summed.symbols), 200), 560)
    panel = probabilities(title, shares, hop, None, height=height, note="a blank between rows")
    axis = {"tickvals": [2 * i + 1 for i in names], "ticktext": list(names.values())}
    panel = replace(panel, yaxis=axis | {"range": [shares.shape[1] - 0.5, -0.5]})
    best = line("", summed.best_states, hop, name="best path", colour=ORANGE)
    best.traces[0]["line"]["width"] = 1
    panels = [spikes(emissions, "Posteriors", BLUE), panel + best]
    return time_axis(panels, emissions.duration, offset)


def _row_names(symbols: list[str]) -> dict[int, str]:
    """Name each symbol by its position, or in a long text only as many words as fit."""
    if len(symbols) <= _LETTERS_NAMED:
        return dict(enumerate(map(shown, symbols)))
    starts = [0, *(i for i, symbol in enumerate(symbols) if i and symbol.startswith(SPACE))]
    words = [(a, "".join(symbols[a:b]).strip()) for a, b in pairwise([*starts, len(symbols)])]
    return dict(words[:: 1 + len(words) // 45])


def piles(paths: Mapping[str, Mapping[str, float]]) -> go.Figure:
    """Draw a bar for each text, made of its paths. The likeliest paths are orange."""
    top = max(p for pile in paths.values() for p in pile.values())
    traces, names = [], [f"“{text}”" if text else "no text" for text in paths]
    for name, pile in zip(names, paths.values(), strict=True):
        below = 0.0
        for path, p in sorted(pile.items(), key=lambda item: -item[1]):
            colour = ORANGE if p > top - 1e-9 else BLUE
            label = f"{' '.join(path)}   {p:.3f}"
            marker = {"color": faded(colour, 0.45), "line": {"color": colour, "width": 1.5}}
            look = {"marker": marker, "hovertext": [label], "hoverinfo": "text"}
            traces.append(bars([name], [p], colour) | look)
            if p > 0.045:  # tall enough for its label
                traces.append(texts([name], [below + p / 2], [label], 15))
            below += p
    totals = [sum(pile.values()) for pile in paths.values()]
    traces.append(texts(names, [t + 0.05 for t in totals], [f"{t:.3f}" for t in totals], 17))
    x = {"title": "Text", "showgrid": False, "tickfont": {"size": 17}}
    figure = plain_figure(traces, x, {"title": "Probability", "range": [0, 1.1]}, height=380)
    figure.layout.barmode = "stack"
    return figure


def step_in_clip(emissions: Emissions, step: int, offset: float) -> go.Figure:
    figure = time_axis([spikes(emissions, "Posteriors", BLUE)], emissions.duration, offset)
    return follow(figure, offset + (step + 1) * emissions.hop, offset, offset + emissions.duration)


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
            x = [t - half, t + half, t + half, t - half, t - half]
            y = [rank - 0.42, rank - 0.42, rank + 0.42, rank + 0.42, rank - 0.42]
            fill = {"fill": "toself", "fillcolor": faded(colour, 0.08 + 0.45 * prefix.share)}
            traces.append(curve(x, y, colour, width=1) | fill)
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
        without_hover(traces), x_axis, HIDDEN | {"range": [rows - 0.5, -0.5]}, 60 + 56 * rows
    )
