"""Stack panels on one time axis, with one zoom.

time_axis([waveform(samples), posteriors(emissions), tier("Words", spans)], duration)
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from asrcore.figures.plain import quick_figure
from asrcore.figures.style import literal

_TITLE, _GAP, _AXIS = 24, 8, 46  # pixels above each panel, below it, and for the time axis


@dataclass(frozen=True)
class Panel:
    """One row of the figure. Its traces count seconds from the start of the clip."""

    title: str
    height: int
    traces: list[dict[str, Any]]
    yaxis: dict[str, Any] = field(default_factory=dict)
    note: str = ""  # in lighter type after the title

    def __add__(self, other: "Panel") -> "Panel":
        """Return this panel, with the other's traces drawn over it."""
        return replace(self, traces=self.traces + other.traces)


def time_axis(panels: Sequence[Panel], duration: float, offset: float = 0.0) -> go.Figure:
    """Stack the panels. `offset` is the second at which the clip starts in its recording."""
    height = sum(_TITLE + panel.height + _GAP for panel in panels)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": []}
    top = 1.0
    for row, panel in enumerate(panels, 1):
        n = str(row) if row > 1 else ""
        top -= _TITLE / height
        bottom = top - panel.height / height
        traces += [_placed(trace, n, bottom, top, offset) for trace in panel.traces]
        layout[f"yaxis{n}"] = {
            "domain": [bottom, top],
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
            "automargin": False,
            "tickfont": {"size": 12},
            **panel.yaxis,
        }
        layout[f"legend{n}"] = {"orientation": "h", "bgcolor": "rgba(0,0,0,0)"} | _above(1, top)
        layout["annotations"].append(_heading(panel) | _above(0, top))
        top = bottom - _GAP / height
    right = 58 if any("colorbar" in trace for trace in traces) else 14
    layout |= {
        "xaxis": {
            "range": [offset, offset + duration],
            "minallowed": offset,
            "maxallowed": offset + duration,
            "anchor": "free",
            "position": 0,
            "title": {"text": "Time (s)", "standoff": 4},
            "tickfont": {"size": 13},
            "ticks": "outside",
            "showline": True,
            "showgrid": False,
            "zeroline": False,
            "automargin": False,
            "hoverformat": ".2f",
        },
        "height": height + _AXIS,
        "margin": {"l": 62, "r": right, "t": 0, "b": _AXIS, "pad": 2, "autoexpand": False},
        "barmode": "overlay",
        "hovermode": "closest",
        "showlegend": True,
        "uirevision": f"{offset} {duration}",  # a chart keeps its zoom while this is the same
    }
    return quick_figure(traces, layout)


def _above(x: int, top: float) -> dict[str, Any]:
    """Return the position of a heading (x = 0) or a legend (x = 1) just above a panel."""
    side = "right" if x else "left"
    return {
        "xref": "paper",
        "yref": "paper",
        "x": x,
        "y": top,
        "xanchor": side,
        "yanchor": "bottom",
    }


def _heading(panel: Panel) -> dict[str, Any]:
    note = f"  <span style='opacity:0.7;font-size:13px'>{literal(panel.note)}</span>"
    text = f"<b>{literal(panel.title)}</b>{note}"
    return {
        "name": "heading",
        "text": text,
        "showarrow": False,
        "font": {"size": 14},
        "borderpad": 0,
    }


def _placed(
    trace: dict[str, Any], n: str, bottom: float, top: float, offset: float
) -> dict[str, Any]:
    """Attach a trace to the axis and legend of row `n`, and shift its times by `offset`."""
    trace = {"showlegend": False} | trace | {"yaxis": f"y{n}", "legend": f"legend{n}"}
    if "x0" in trace:
        trace["x0"] = trace["x0"] + offset
    else:
        times = "base" if trace["type"] == "bar" else "x"
        trace[times] = np.add(trace[times], offset).round(3).tolist()
    if "colorbar" in trace:
        place = {
            "x": 1,
            "xpad": 6,
            "y": bottom,
            "yanchor": "bottom",
            "len": top - bottom,
            "ypad": 4,
        }
        look = {"thickness": 9, "outlinewidth": 0, "tickfont": {"size": 12}, "nticks": 4}
        trace["colorbar"] = place | look | trace["colorbar"]
    return trace
