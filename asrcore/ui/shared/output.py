"""Charts, tables and downloads, the same on every page."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import pandas as pd  # not lazily: plotly trips over it while another thread is importing it
import plotly.graph_objects as go
import streamlit as st

from asrcore.exports.transcripts import csv_text
from asrcore.ui.shared import charts
from asrcore.ui.shared.file_names import file_stem
from asrcore.ui.shared.visit import as_this_visitor

_MOST_ROWS = 1000


def chart(figure: go.Figure, key: str | None = None, **options: Any) -> None:
    """Draw a figure. With a key it is updated in place. The options are those of `draw_figure`."""
    charts.draw_figure(figure, key, **options)


def wide_chart(figure: go.Figure, key: str, **options: Any) -> None:
    """Draw a figure that keeps its width on a phone, and scrolls sideways."""
    with st.container(key=f"asr-wide-{key}", gap=None):  # style.css adds a hint on top
        chart(figure, key, wide=True, **options)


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


def download_csv(
    make: Callable[[], pd.DataFrame], name: str, about: Mapping[str, str] = {}, label: str = "CSV"
) -> None:
    """Offer a table as CSV. `about` is what the page says around it, such as its test set.

    That goes into the file's name and its first columns, so that the file can stand alone.
    """

    def text() -> str:
        frame = make()
        return csv_text(frame.assign(**about)[[*about, *frame]] if about else frame)

    download(label, text, f"{file_stem(*about.values(), name)}.csv", key=f"download-{name}")


def table(frame: pd.DataFrame, name: str, about: Mapping[str, str] = {}, **options: Any) -> Any:
    """Show `st.dataframe`, and a button that downloads it as `download_csv` does."""
    shown = _dataframe(frame, **options)
    download_csv(lambda: frame, name, about)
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


def long_table(
    frame: pd.DataFrame, name: str, about: Mapping[str, str] = {}, **options: Any
) -> Any:
    """Show the first rows of a table, and offer all of them as a download."""
    shown = _dataframe(frame.head(_MOST_ROWS), **options)
    with st.container(horizontal=True, vertical_alignment="center"):
        download_csv(lambda: frame, name, about)
        if len(frame) > _MOST_ROWS:
            st.caption(f"The first {_MOST_ROWS:,} of {len(frame):,} rows; the CSV has them all.")
    return shown
