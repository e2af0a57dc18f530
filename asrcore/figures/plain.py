"""Figures from plain dictionaries."""

from typing import Any

import plotly.graph_objects as go


def quick_figure(traces: list[dict[str, Any]], layout: dict[str, Any]) -> go.Figure:
    """Make a figure without plotly's validation, which takes longer than a network."""
    return go.Figure({"data": traces, "layout": layout}, _validate=False)


def plain_figure(
    traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], height: int
) -> go.Figure:
    """Make a figure with two axes, and the legend on top."""

    def axis(given: dict[str, Any]) -> dict[str, Any]:
        look = {"showgrid": True, "zeroline": False, "showline": True, "tickfont": {"size": 13}}
        return look | given | {"title": {"text": given["title"], "font": {"size": 15}}}

    legend = {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "font": {"size": 14}}
    layout = {"xaxis": axis(x), "yaxis": axis(y), "height": height, "hovermode": "closest"}
    layout |= {"legend": legend, "showlegend": True, "margin": {"l": 0, "r": 10, "t": 30, "b": 0}}
    return quick_figure(traces, layout)
