"""The tables of speed, from `scripts/benchmark.py` and `scripts/live_delay.py`."""

import json

import pandas as pd

from asrcore.evaluation.leaderboard import SPEED, benchmark
from manual.markdown import markdown
from saving import LIVE_DELAY


def recognisers() -> str:
    _, how = benchmark()
    rows = _rows("results").sort_values("times_real_time", ascending=False)
    headings = {
        "model": "Model",
        "decoder": "Decoder",
        "times_real_time": "Times real time, utterances",
        "long_times_real_time": "Times real time, one long file",
    }
    return f"{how}\n\n{markdown(rows.filter(items=headings).rename(columns=headings))}"


def commands() -> str:
    rows = _rows("commands").fillna({"speech": "No speech"})
    return markdown(_across(rows, "what", "seconds").rename(columns={"what": "Command"}))


def pages(*kinds: str) -> str:
    """Return each page's longest wait of these kinds, by the length of the recording."""
    rows = _rows("pages").fillna({"speech": "First visit"})
    table = _across(rows[rows.what.isin(kinds)], "page", "seconds")
    return markdown(table.rename(columns={"page": "Page"}))


def summary() -> str:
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
    return markdown(pd.DataFrame(table, columns=["What", "Goal", "Measured"]))


def classroom() -> str:
    """Return a table of the class's rounds, and one of its trials of Live if there were any."""
    costs = {"cpu_seconds": "Server's CPU (s)", "server_megabytes": "Server (MB)"}
    of_rounds = {
        "pages": "Pages",
        "within_seconds": "All send within (s)",
        "right": "Right results",
        "median_seconds": "Median wait (s)",
        "slowest_seconds": "Slowest (s)",
    }
    of_live = {
        "speakers": "Speaking to Live",
        "others": "On mixed pages",
        "median_delay": "Sound to screen, median (s)",
        "high_delay": "95% within (s)",
        "worst_delay": "Worst (s)",
        "line_delay": "Final text, median (s)",
        "slowest_seconds": "Slowest page (s)",
    }
    rows = json.loads(SPEED.read_bytes())["class"]
    live = [row for row in rows if "speakers" in row]
    rounds = [
        row | {"right": "{right} of {visitors}".format(**row)} for row in rows if row not in live
    ]
    tables = [
        pd.DataFrame(some, dtype=object).filter(items=headings).rename(columns=headings)
        for some, headings in ((rounds, of_rounds | costs), (live, of_live | costs))
        if some
    ]
    return "\n\n".join(markdown(table.fillna("").astype(str)) for table in tables)


def live_delay() -> str:
    saved = json.loads(LIVE_DELAY.read_bytes())
    delay = "a median of {median_ms} ms, and 95% within {percentile_95_ms} ms".format(**saved)
    rows = [
        ("sound to screen", delay),
        ("samples lost", str(saved["samples_lost"])),
        ("the server's memory", "from {:.1f} to {:.1f} GB".format(*saved["server_gigabytes"])),
        ("the page's process", "from {} to {} MB".format(*saved["page_megabytes"])),
    ]
    source = (
        f"Over {saved['minutes']:g} minutes with the default models, "
        f"the server and Chromium sharing {saved['cores']} cores:"
    )
    return f"{source}\n\n{markdown(pd.DataFrame(rows, columns=['what', 'measured']))}"


def _rows(part: str) -> pd.DataFrame:
    return pd.DataFrame(json.loads(SPEED.read_bytes())[part])


def _across(rows: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    table = rows.pivot_table(value, name, "speech", "max", sort=False)
    return table.map("{:.2f}".format, na_action="ignore").reset_index()
