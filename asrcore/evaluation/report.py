"""Scores as text, for the command line."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import pandas as pd

from asrcore.evaluation.bootstrap import Difference
from asrcore.evaluation.scores import ERROR_KINDS, Scores
from asrcore.exports.transcripts import csv_text

NOT_APPLICABLE = "-"


def percent(summary: dict[str, Any], key: str) -> str:
    """Such as `12.3 (11.1-13.6)`."""
    return _with_interval(summary, key, 100)


def verdict(first: Scores, second: Scores) -> str:
    """A sentence on whether two systems really differ."""
    gap = first.minus(second)
    if gap.value > 0:
        first, second, gap = second, first, second.minus(first)
    if gap.value == 0:
        return f"{first.system.label} and {second.system.label} make the same number of errors."
    return (
        f"{first.system.label} has a WER {-100 * gap.value:.1f} points lower than "
        f"{second.system.label}: {_certainty(gap)}."
    )


def text(scored: Sequence[Scores], stages: Sequence[list[dict[str, Any]]] = ()) -> str:
    summaries = [scores.summary for scores in scored]
    rows = [
        {
            "model": s["model"],
            "decoder": s["decoder"] or NOT_APPLICABLE,
            "utterances": s["utterances"],
            "WER %": percent(s, "wer"),
            "CER %": percent(s, "cer"),
            "sub": s["substitutions"],
            "del": s["deletions"],
            "ins": s["insertions"],
            "loss": _with_interval(s, "loss", 1),
            "x real time": _number(s["times_real_time"], "{:.1f}"),
            "parameters": _number(s["parameters"], "{:,}"),
            "MB": _number(s["megabytes"], "{:.1f}"),
        }
        for s in summaries
    ]
    first = summaries[0]
    note = f"in brackets, 95% intervals from a bootstrap over {first['resampled']}"
    lines = [
        f"{first['corpus']}: {first['words']:,} words; "
        + (note if first["wer_interval"] else "too few utterances for intervals"),
        pd.DataFrame(rows).to_string(index=False),
    ]
    ranked = sorted(scored, key=lambda scores: scores.summary["wer"])
    lines += [verdict(better, worse) for better, worse in pairwise(ranked)]
    lines += ["\n" + _stage_table(table) for table in stages if table]
    return "\n".join(lines) + "\n"


def stage_figures(stages: list[dict[str, Any]]) -> dict[str, Any]:
    """What a phoneme chain adds to its model's line: its own figures, and every stage's."""
    taken = ("model", "decoder", "corpus", "utterances", "wer", "cer", "loss")
    last = {k: v for k, v in stages[-1].items() if k not in taken} if stages else {}
    return {f"phoneme_{k}" if k in ERROR_KINDS else k: v for k, v in last.items()} | (
        {"stages": stages} if stages else {}
    )


def flat(rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """Summaries as a table, each interval in two columns."""

    def spread(key: str, value: Any) -> dict[str, Any]:
        if not key.endswith("_interval"):
            return {} if isinstance(value, list) else {key: value}
        ends = (key.replace("interval", "low"), key.replace("interval", "high"))
        return dict(zip(ends, value or (None, None), strict=True))

    return pd.DataFrame(
        [{k: v for item in row.items() for k, v in spread(*item).items()} for row in rows]
    )


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    return csv_text(flat(rows))


def _certainty(gap: Difference) -> str:
    if gap.interval is None:
        return "too few utterances to tell whether that is chance"
    low, high = (-100 * end for end in reversed(gap.interval))
    finding = "significant" if gap.significant else "not significant"
    return f"{finding} (95% interval {low + 0:.1f} to {high + 0:.1f})"


def _with_interval(summary: dict[str, Any], key: str, scale: float) -> str:
    if summary[key] is None:
        return NOT_APPLICABLE
    ends = summary[f"{key}_interval"]
    interval = f" ({scale * ends[0]:.1f}-{scale * ends[1]:.1f})" if ends else ""
    return f"{scale * summary[key]:.1f}{interval}"


def _number(value: float | None, form: str) -> str:
    return NOT_APPLICABLE if value is None else form.format(value)


def _stage_table(stages: list[dict[str, Any]]) -> str:
    table = flat(stages).dropna(axis="columns", how="all")
    return table.to_string(index=False, float_format="{:.1%}".format, na_rep=NOT_APPLICABLE)
