"""Scores as text, JSON and CSV, for the command line."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise

import pandas as pd

from asrcore.evaluation.bootstrap import Difference, Interval
from asrcore.evaluation.scores import ERROR_KINDS, Scores, Summary
from asrcore.exports.transcripts import csv_text

NOT_APPLICABLE = "-"

Figures = Mapping[str, object]  # a system's summary, or one stage of a phoneme chain


def percent(summary: Summary, key: str) -> str:
    """Return the "wer" or the "cer" with its interval, such as `12.3 (11.1-13.6)`."""
    if key == "wer":
        return _with_interval(summary["wer"], summary["wer_interval"], 100)
    return _with_interval(summary["cer"], summary["cer_interval"], 100)


def verdict(first: Scores, second: Scores) -> str:
    """Return a sentence on whether two systems really differ."""
    if first.minus(second).value > 0:
        first, second = second, first
    gap = second.minus(first)
    if gap.value == 0:
        return f"{first.system.label} and {second.system.label} make the same number of errors."
    return (
        f"{first.system.label} has a WER {100 * gap.value:.1f} points lower than "
        f"{second.system.label}: {_certainty(gap)}."
    )


def as_text(scored: Sequence[Scores], stages: Sequence[Sequence[Figures]] = ()) -> str:
    """Return a table of the systems, a verdict on each pair of neighbours, and any stage tables."""
    first = scored[0].summary
    if first["wer_interval"]:
        intervals = f"in brackets, 95% intervals from a bootstrap over {first['resampled']}"
    else:
        intervals = "too few utterances for intervals"
    table = pd.DataFrame([_text_row(scores.summary) for scores in scored])
    lines = [
        f"{first['corpus']}: {first['words']:,} words; {intervals}",
        table.to_string(index=False),
    ]
    ranked = sorted(scored, key=lambda scores: scores.summary["wer"])
    lines += [verdict(better, worse) for better, worse in pairwise(ranked)]
    lines += ["\n" + _stage_table(rows) for rows in stages if rows]
    return "\n".join(lines) + "\n"


def as_json(rows: Sequence[Figures]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows: Sequence[Figures]) -> str:
    return csv_text(_flat_table(rows))


def with_stages(summary: Summary, stages: Sequence[Figures]) -> Figures:
    """Return a summary with a phoneme chain's figures added: its last stage's, and every stage."""
    if not stages:
        return summary
    row = dict(summary)
    for key, value in stages[-1].items():
        row.setdefault(f"phoneme_{key}" if key in ERROR_KINDS else key, value)
    return row | {"stages": list(stages)}


def _text_row(summary: Summary) -> Figures:
    return {
        "model": summary["model"],
        "decoder": summary["decoder"] or NOT_APPLICABLE,
        "utterances": summary["utterances"],
        "WER %": percent(summary, "wer"),
        "CER %": percent(summary, "cer"),
        "sub": summary["substitutions"],
        "del": summary["deletions"],
        "ins": summary["insertions"],
        "loss": _with_interval(summary["loss"], summary["loss_interval"], 1),
        "x real time": _number(summary["times_real_time"], "{:.1f}"),
        "parameters": _number(summary["parameters"], "{:,}"),
        "MB": _number(summary["megabytes"], "{:.1f}"),
    }


def _flat_table(rows: Sequence[Figures]) -> pd.DataFrame:
    """Return the rows as a table, with each interval in two columns and no lists."""
    flat_rows = []
    for row in rows:
        flat = {}
        for key, value in row.items():
            if key.endswith("_interval"):
                name = key.removesuffix("_interval")
                low, high = value if isinstance(value, Sequence) else (None, None)
                flat[f"{name}_low"], flat[f"{name}_high"] = low, high
            elif not isinstance(value, list):
                flat[key] = value
        flat_rows.append(flat)
    return pd.DataFrame(flat_rows)


def _certainty(gap: Difference) -> str:
    if gap.interval is None:
        return "too few utterances to tell whether that is chance"
    low, high = gap.interval
    finding = "significant" if gap.significant else "not significant"
    return f"{finding} (95% interval {100 * low:z.1f} to {100 * high:z.1f})"


def _with_interval(value: float | None, interval: Interval | None, scale: float) -> str:
    if value is None:
        return NOT_APPLICABLE
    if interval is None:
        return f"{scale * value:.1f}"
    low, high = interval
    return f"{scale * value:.1f} ({scale * low:.1f}-{scale * high:.1f})"


def _number(value: float | None, form: str) -> str:
    return NOT_APPLICABLE if value is None else form.format(value)


def _stage_table(stages: Sequence[Figures]) -> str:
    table = _flat_table(stages).dropna(axis="columns", how="all")
    return table.to_string(index=False, float_format="{:.1%}".format, na_rep=NOT_APPLICABLE)
