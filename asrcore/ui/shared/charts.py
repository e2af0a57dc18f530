"""Draw a plotly figure with static/chart.js, which updates it in place.

`st.plotly_chart` makes a new chart at every change and draws it twice, which is slow and loses
the zoom and the sideways scroll.
"""

from functools import cache
from pathlib import Path

import plotly
import plotly.graph_objects as go
import streamlit as st
from streamlit.components.v1 import declare_component

from asrcore.ui.shared.file_names import file_stem

_PHONE_WIDTH = 760  # pixels of a wide chart on a phone
_USUAL_HEIGHT = 450
_TOOLS_HEIGHT = 32  # the row of buttons under a figure


def draw_figure(
    figure: go.Figure,
    key: str | None,
    *,
    name: str = "",
    wide: bool = False,
    least_width: int = 0,
    player: bool = False,
    width: int | None = None,
) -> None:
    """Draw a figure, which downloads under the name of its page, its tab and `name` or `key`.

    It scrolls sideways where there is less room than `least_width`, or on a phone if it is `wide`.
    """
    data = {
        "figure": figure.to_json(validate=False),
        "name": file_stem(name or key or "figure"),
        "leastWidth": least_width,
        "phoneWidth": _PHONE_WIDTH if wide else 0,
        "isPlayer": player,
    }
    height = int(figure.layout.height or _USUAL_HEIGHT) + _TOOLS_HEIGHT
    # Streamlit refuses a component's key with a double underscore.
    identity = f"chart-{key.replace('_', '-')}" if key else None
    component = st.components.v2.component("chart", js=_loader(), isolate_styles=False)
    component(key=identity, data=data, height=height, width=width or "stretch")


@cache
def _loader() -> str:
    """Serve our scripts and the plotly.js that came with plotly, and return code to load them."""
    ours = declare_component("scripts", path=Path(__file__).parent / "static")
    theirs = declare_component("plotly", path=Path(plotly.__file__).parent / "package_data")
    return f"""
        const load = (path) => import(new URL(`component/${{path}}`, location.href));
        const loading = [load("{ours.name}/chart.js"), load("{theirs.name}/plotly.min.js")];
        export default async (component) => (await Promise.all(loading))[0].default(component);
    """
