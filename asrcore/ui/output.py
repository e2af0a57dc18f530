"""Charts, tables and downloads, the same on every page."""

from collections.abc import Callable
from typing import Any

import pandas as pd  # not lazily: plotly trips over it while another thread is importing it
import plotly.graph_objects as go
import streamlit as st

from asrcore.exports import csv_text

_PLOTLY = {
    "displaylogo": False,
    "showTips": False,
    "showAxisDragHandles": False,
    "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
    "toImageButtonOptions": {"filename": "asrcore", "scale": 2},
}


def chart(figure: go.Figure, key: str | None = None, **options: Any) -> Any:
    return st.plotly_chart(figure, key=key, config=_PLOTLY, **options)


def download(label: str, make: Callable[[], str], file_name: str, key: str | None = None) -> None:
    """A button whose file is made only when it is clicked."""
    # Without a byte-order mark, Excel reads UTF-8 as a legacy code page.
    encoding = "utf-8-sig" if file_name.endswith(".csv") else "utf-8"
    st.download_button(
        label,
        lambda: make().encode(encoding),
        file_name,
        key=key or f"download-{file_name}",
        on_click="ignore",
        icon=":material/download:",
        size="small",
    )


def table(frame: pd.DataFrame, name: str, **options: Any) -> Any:
    """`st.dataframe`, and a button that downloads it as `name`.csv."""
    options.setdefault("hide_index", True)
    shown = st.dataframe(frame, **options)
    download("CSV", lambda: csv_text(frame), f"{name}.csv")
    return shown
