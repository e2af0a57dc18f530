"""Draw a student's own results, in the app's colours. Each function shows its figure."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from asrcore.figures.panels import heatmap
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import GREY, PALETTE, RED, literal
from asrcore.figures.timeline import time_axis
from asrcore.notebook.theme import app_template

_MOST_NAMED = 8  # curves; more would need a legend longer than the picture


def over_time(
    maps: Mapping[str, np.ndarray], hop: float, axis: str = "", height: int = 110
) -> None:
    """Stack heatmaps of (frames, rows) values on one time axis. `hop` is in seconds."""
    panels = [
        heatmap(title, values, hop, limits=_limits(values), axis=axis, height=height)
        for title, values in maps.items()
    ]
    _show(time_axis(panels, hop * max(map(len, maps.values()))))


def curves(
    x: ArrayLike, lines: Mapping[str, ArrayLike], x_title: str, y_title: str, log: bool = False
) -> None:
    """Draw a curve for each name in `lines`. With `log`, the vertical axis is logarithmic."""
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": np.asarray(x),
            "y": np.asarray(y),
            "name": literal(name),
            "showlegend": 1 < len(lines) <= _MOST_NAMED,
        }
        for name, y in lines.items()
    ]
    y_axis = {"title": y_title} | ({"type": "log", "exponentformat": "power"} if log else {})
    _show(plain_figure(traces, {"title": x_title}, y_axis, height=320))


def error_rates(reports: Mapping[str, pd.DataFrame]) -> None:
    """Draw each system's report: a row for each group, with its `wer`, `low` and `high`."""
    traces = [
        _bars(report.wer * 100, report.low * 100, report.high * 100, colour)
        | {"x": [literal(str(group)) for group in report.index], "name": literal(name)}
        for (name, report), colour in zip(reports.items(), cycle(PALETTE))
    ]
    y_axis = {"title": "WER (%), with its 95% interval", "rangemode": "tozero"}
    figure = plain_figure(traces, {"title": "Group", "type": "category"}, y_axis, height=380)
    _show(figure.update_layout(scattermode="group", scattergap=0.6))


def coverage(intervals: Sequence[tuple[float, float]], truth: float, title: str) -> None:
    """Draw the intervals of many experiments, in red if they miss the true rate."""
    low, high = 100 * np.array(intervals).T
    holds = (low <= 100 * truth) & (100 * truth <= high)
    kinds = {"hold the true WER": (holds, GREY), "miss it": (~holds, RED)}
    traces = [
        _bars((low[rows] + high[rows]) / 2, low[rows], high[rows], colour, size=4)
        | {"x": np.flatnonzero(rows) + 1, "name": f"{rows.sum()} {name}"}
        for name, (rows, colour) in kinds.items()
    ]
    figure = plain_figure(traces, {"title": literal(title)}, {"title": "WER (%)"}, height=260)
    _show(figure.add_hline(100 * truth, line_width=1))


def _bars(
    middle: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, size: int = 10
) -> dict[str, object]:
    above, below = np.subtract(high, middle), np.subtract(middle, low)
    symbols = np.where(np.isnan(above), "circle-open", "circle")  # hollow without an interval
    return {
        "type": "scatter",
        "mode": "markers",
        "y": np.asarray(middle),
        "marker": {"color": colour, "size": size, "symbol": symbols.tolist()},
        "error_y": {"array": above.tolist(), "arrayminus": below.tolist(), "width": 0},
    }


def _limits(values: np.ndarray) -> tuple[float, float]:
    """Return a range of colours that a few extreme values do not take up."""
    if values.min() >= 0:
        return 0, float(values.max())
    limit = float(np.percentile(np.abs(values), 94))
    return (-limit, limit) if values.max() > 0 else (float(values.min()), 0)


def _show(figure: go.Figure) -> None:
    figure.layout.template = app_template()
    figure.show()
