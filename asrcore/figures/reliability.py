"""The reliability diagram: the share of words that are right, at each confidence."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from asrcore.figures.style import GREY, model_colour


def wilson_interval(share: NDArray, count: NDArray) -> tuple[NDArray, NDArray]:
    """Return the 95% interval of Wilson (1927), which stays between 0 and 1 for few words."""
    pull = 1.96**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)


def reliability_figure(table: dict[str, Any], model: str) -> go.Figure:
    words, confidence, accuracy = (np.array(table[k]) for k in ("words", "confidence", "accuracy"))
    title = f"{words.sum():,} validation words;<br>AUC {table['auc']:.2f} at finding wrong ones"
    low, high = wilson_interval(accuracy, words)
    ideal = go.Scatter(
        x=[0, 1], y=[0, 1], mode="lines", name="perfect", line={"color": GREY, "dash": "dot"}
    )
    measured = go.Scatter(
        x=confidence,
        y=accuracy,
        error_y={"array": high - accuracy, "arrayminus": accuracy - low, "thickness": 1},
        customdata=words,
        mode="lines+markers",
        name="measured, with 95% interval",
        line={"color": model_colour(model)},
        hovertemplate="%{customdata:,} words of confidence %{x:.0%}: %{y:.0%} right<extra></extra>",
    )
    axis = {"range": [0, 1.02], "tickformat": ".0%"}
    return go.Figure([ideal, measured]).update_layout(
        title={"text": title, "font": {"size": 14}},
        xaxis={"title": "confidence", **axis},
        yaxis={"title": "words that were right", **axis},
        legend={"x": 0.02, "y": 0.98},
        height=380,
        margin={"t": 64, "r": 10},
    )
