"""The PPRNN's measurements: against the size of the vocabulary, and precision against recall."""

from typing import Any

import plotly.graph_objects as go

from asrcore.evaluation.delft.pprnn_measures import RECALLS
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREEN, GREY, ORANGE, RED, VIOLET
from asrcore.studies import delft_words
from asrcore.studies.delft_words import Rows, vocabulary

_HEIGHT = 340
_SIZES = {"title": "Vocabulary", "type": "category"}


def parsing_figure(rows: Rows) -> go.Figure:
    rows = [row for row in rows if row["predictor"] != "pprnn-lstm"]
    sizes = list(map(vocabulary, rows))
    traces = [
        _line("Peaks of S_e", sizes, [row["s_e"]["total"] for row in rows], ORANGE, "diamond"),
        _line("Boundary output", sizes, [row["output"]["total"] for row in rows], VIOLET, "circle"),
        _level("The talk", sizes, delft_words.TALK_PARSING_ERRORS),
    ]
    return plain_figure(traces, _SIZES, _per_cent("Parsing errors"), _HEIGHT)


def correction_figure(rows: Rows) -> go.Figure:
    rows = [row for row in rows if row["model"] == "recnet"]
    sizes, (before, after) = list(map(vocabulary, rows)), delft_words.TALK_CORRECTION
    traces = [
        _line("Rule", sizes, [row["rule"]["removed"] for row in rows], RED, "diamond"),
        _line("Search", sizes, [row["search"]["removed"] for row in rows], GREEN, "circle"),
        _level("The talk's rule", sizes, 1 - after / before),
    ]
    return plain_figure(traces, _SIZES, _per_cent("Viterbi's errors removed"), _HEIGHT)


def detection_figure(row: dict[str, Any]) -> go.Figure:
    recalls = RECALLS.round(2).tolist()
    looks = (RED, "diamond"), (BLUE, "circle"), (GREEN, "square")
    traces = [
        _line(name, recalls, row[key], *look, size=6)
        for (key, name), look in zip(delft_words.DETECTORS.items(), looks, strict=True)
    ]
    traces.append(_level("Guessing", [0, 1], row["wrong"]))
    precision = _per_cent("Precision") | {"range": [0, 1.03]}
    return plain_figure(traces, _per_cent("Recall"), precision, _HEIGHT)


def _line(
    name: str, x: list[Any], y: list[float], colour: str, symbol: str, size: int = 10
) -> dict[str, Any]:
    look = {
        "line": {"color": colour},
        "marker": {"symbol": symbol, "size": size},
        "cliponaxis": False,
    }
    return {"type": "scatter", "mode": "lines+markers", "name": name, "x": x, "y": y} | look


def _level(name: str, x: list[Any], y: float) -> dict[str, Any]:
    look = {"mode": "lines", "line": {"color": GREY, "dash": "dash"}}
    return {"type": "scatter", "name": name, "x": x, "y": [y] * len(x)} | look


def _per_cent(title: str) -> dict[str, Any]:
    return {"title": title, "tickformat": ".0%", "hoverformat": ".1%", "rangemode": "tozero"}
