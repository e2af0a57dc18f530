"""Charts, tables and downloads, the same on every page."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import pandas as pd  # not lazily: plotly trips over it while another thread is importing it
import plotly.graph_objects as go
import streamlit as st

from asrcore.exports.transcripts import csv_text
from asrcore.ui.shared.visit import as_this_visitor

_MOST_ROWS = 1000
_PLOTLY = {
    "displaylogo": False,
    "showTips": False,
    "showAxisDragHandles": False,
    "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
    "toImageButtonOptions": {"filename": "asrcore", "scale": 2},
}


def chart(figure: go.Figure, key: str | None = None, **options: Any) -> Any:
    return st.plotly_chart(figure, key=key, config=_PLOTLY, **options)


def wide_chart(figure: go.Figure, key: str) -> None:
    """Draw a chart that keeps its width on a phone, and scrolls sideways. See style.css."""
    with st.container(key=f"asr-wide-{key}", gap=None):
        chart(figure, key)


def download(label: str, make: Callable[[], str], file_name: str, key: str | None = None) -> None:
    """Draw a button whose file is made only when it is clicked."""
    # Without a byte-order mark, Excel reads UTF-8 as a legacy code page.
    encoding = "utf-8-sig" if file_name.endswith(".csv") else "utf-8"
    st.download_button(
        label,
        as_this_visitor(lambda: make().encode(encoding)),
        file_name,
        key=key or f"download-{file_name}",
        on_click="ignore",
        icon=":material/download:",
        size="small",
    )


def table(frame: pd.DataFrame, name: str, **options: Any) -> Any:
    """Show `st.dataframe`, and a button that downloads it as `name`.csv."""
    shown = _dataframe(frame, **options)
    download("CSV", lambda: csv_text(frame), f"{name}.csv")
    return shown


def _dataframe(frame: pd.DataFrame, hide_index: bool = True, **options: Any) -> Any:
    """Round each column to its `step` first. Streamlit would cut 2/3 down to 66.6%."""
    decimals = {}
    for name, column in (options.get("column_config") or {}).items():
        if isinstance(column, dict) and (step := (column.get("type_config") or {}).get("step")):
            decimals[name] = -Decimal(str(step)).adjusted()
    return st.dataframe(frame.round(decimals), hide_index=hide_index, **options)


def rounded_table(frame: pd.DataFrame, name: str, **options: Any) -> None:
    """Show a table with one decimal, even where it is 0, so that a column's digits line up."""
    formats = dict.fromkeys(frame.select_dtypes("float"), "%,.1f")
    formats |= dict.fromkeys(frame.select_dtypes("integer"), "%,d")
    columns = {key: st.column_config.NumberColumn(format=form) for key, form in formats.items()}
    table(frame.round(1), name, column_config=columns, **options)


def long_table(frame: pd.DataFrame, name: str, **options: Any) -> Any:
    """Show the first rows of a table, and offer all of them as a download."""
    shown = _dataframe(frame.head(_MOST_ROWS), **options)
    with st.container(horizontal=True, vertical_alignment="center"):
        download("CSV", lambda: csv_text(frame), f"{name}.csv")
        if len(frame) > _MOST_ROWS:
            st.caption(f"The first {_MOST_ROWS:,} of {len(frame):,} rows; the CSV has them all.")
    return shown
