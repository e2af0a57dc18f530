"""The app's light theme as a plotly template, for figures that Streamlit does not colour."""

import tomllib
from functools import cache

import plotly.graph_objects as go
from plotly.colors import make_colorscale

from asrcore.store import ROOT


@cache
def app_template() -> go.layout.Template:
    theme = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))["theme"]
    light = theme["light"]
    axis = dict.fromkeys(["gridcolor", "linecolor", "tickcolor"], light["borderColor"])
    axis |= {"automargin": True, "title": {"standoff": 12}}
    layout = {
        "font": {"family": "Source Sans, sans-serif", "color": light["textColor"]},
        "paper_bgcolor": light["backgroundColor"],
        "plot_bgcolor": light["backgroundColor"],
        "colorway": theme["chartCategoricalColors"],
        "colorscale": {
            "sequential": make_colorscale(light["chartSequentialColors"]),
            "sequentialminus": make_colorscale(light["chartSequentialColors"]),
            "diverging": make_colorscale(light["chartDivergingColors"]),
        },
        "xaxis": axis,
        "yaxis": axis,
    }
    return go.layout.Template(layout=layout)
