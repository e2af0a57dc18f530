"""Write a table as Markdown."""

import pandas as pd


def markdown(table: pd.DataFrame) -> str:
    if table.empty:
        return ""
    body = [map(_cell, row) for row in table.to_numpy(object)]
    rows = [list(table), ["---"] * table.shape[1], *body]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(value: object) -> str:
    if not isinstance(value, float | int):
        return str(value or "")
    if pd.isna(value):
        return ""
    return f"{value:,.1f}" if value < 1000 else f"{value:,.0f}"
