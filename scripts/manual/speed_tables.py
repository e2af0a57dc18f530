"""What `scripts/benchmark.py` measured of the commands, the pages and a class, as tables."""

import json

import pandas as pd

from asrcore.evaluation.leaderboard import SPEED


def commands() -> pd.DataFrame:
    rows = _rows("commands").fillna({"speech": "No speech"})
    return _across(rows, "what", "seconds").rename(columns={"what": "Command"})


def pages(what: str) -> pd.DataFrame:
    """The longest wait of this kind on each page, by the length of the recording."""
    rows = _rows("pages").fillna({"speech": "First visit"})
    kinds = {"switch": ["first visit", "switch"], "controls": ["slider", "tab"]}.get(what, [what])
    table = _across(rows[rows.what.isin(kinds)], "page", "seconds")
    return table.rename(columns={"page": "Page"})


def summary() -> pd.DataFrame:
    runs, visits = _rows("commands").set_index("what").seconds, _rows("pages")
    uploads = visits[(visits.what == "upload") & (visits.speech == "10 s")].set_index("page")
    rows = [
        ("`asrcore --help`", 0.3, runs["--help"]),
        ("`asrcore models`", 0.3, runs["models"]),
        ("Start to the first analysed example", 8, visits[visits.what == "start"].seconds.max()),
        ("10 s upload, drawn on Transcribe", 1, uploads.seconds["Transcribe"]),
        ("10 s upload, through the six on Compare", 1.5, uploads.seconds["Compare"]),
    ]
    table = [(what, f"{goal} s", f"{seconds:.2f} s") for what, goal, seconds in rows]
    for kind, what in (("slider", "A slider"), ("switch", "A page switch")):
        waits = visits[visits.what == kind].seconds
        spread = f"median {waits.median():.2f} s, slowest {waits.max():.2f} s"
        table.append((what, "0.5 s", f"{spread}; {(waits <= 0.5).sum()} of {len(waits)} in time"))
    table.append(("Data sent for a page", "2 MB", f"at most {visits.megabytes.max():.1f} MB"))
    return pd.DataFrame(table, columns=["What", "Goal", "Measured"])


def classroom() -> pd.DataFrame:
    headings = {
        "within_seconds": "All send within (s)",
        "right": "Right results",
        "median_seconds": "Median wait (s)",
        "slowest_seconds": "Slowest (s)",
        "server_megabytes": "Server (MB)",
    }
    rows = _rows("class")
    rows["right"] = rows.right.astype(str) + " of " + rows.visitors.astype(str)
    return rows[list(headings)].astype(str).rename(columns=headings)


def _rows(part: str) -> pd.DataFrame:
    return pd.DataFrame(json.loads(SPEED.read_bytes())[part])


def _across(rows: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    table = rows.pivot_table(value, name, "speech", "max", sort=False)
    return table.map("{:.2f}".format, na_action="ignore").reset_index()
