"""Scores as text, JSON and CSV, for the command line."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import pandas as pd

from asrcore.corpora.account import abridged
from asrcore.evaluation.bootstrap import Difference, Interval
from asrcore.evaluation.breakdown import Breakdown, Group
from asrcore.evaluation.scores import ERROR_KINDS, Scores, Summary
from asrcore.exports.transcripts import csv_text

if TYPE_CHECKING:
    from asrcore.evaluation.outcome import Evaluation

NOT_APPLICABLE = "-"
_LONGEST_NAME = 40  # of a group in a table; Common Voice's speakers have 128 characters

Figures = Mapping[str, object]  # a system's summary, or one stage of a phoneme chain
Stages = Sequence[Figures]  # of a Recnet model's chain, on speech without noise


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
    sentence = (
        f"{first.system.label} has a WER {100 * gap.value:.1f} points lower than "
        f"{second.system.label}: {_certainty(gap)}."
    )
    if gap.value < max(first.wer_spread or 0, second.wer_spread or 0):
        sentence += " That is less than the spread between seeds."
    return sentence


def verdicts(scored: Sequence[Scores]) -> list[str]:
    """Return a verdict on each pair of neighbours by WER, among systems with the same noise."""
    lines = []
    for noise in dict.fromkeys(scores.system.noise for scores in scored):
        rivals = [scores for scores in scored if scores.system.noise == noise]
        rivals.sort(key=lambda scores: scores.summary["wer"])
        lines += [verdict(better, worse) for better, worse in pairwise(rivals)]
    return lines


def seed_notes(scored: Sequence[Scores]) -> list[str]:
    """Return a sentence for each mean of several seeds, which says what runs are in it."""
    lines = [
        f"{scores.system.name} is the mean of {abridged([r.system.model for r in scores.runs])}, "
        "which differ only in their seed. The spread is the standard deviation of their WERs."
        for scores in scored
        if scores.runs
    ]
    return list(dict.fromkeys(lines))


def headline(scores: Scores) -> str:
    """Return a line on the corpus, and on how the intervals were made."""
    summary = scores.summary
    if summary["wer_interval"]:
        intervals = f"in brackets, 95% intervals from a bootstrap over {summary['resampled']}"
    else:
        intervals = "too few utterances for intervals"
    language = "" if scores.language == "en" else f", scored as {scores.language}"
    return f"{scores.corpus}: {summary['words']:,} words{language}; {intervals}"


def systems_table(scored: Sequence[Scores]) -> pd.DataFrame:
    """Return a row of text for each system. Columns that apply to none are left out."""
    table = pd.DataFrame(map(_system_row, scored))
    optional = ["setting", "spread", "oracle WER %"]
    return table.drop(columns=[name for name in optional if set(table[name]) == {NOT_APPLICABLE}])


def groups_table(breakdown: Breakdown) -> pd.DataFrame:
    """Return a row of text for each group."""
    table = pd.DataFrame(map(_group_row, breakdown.groups))
    if not breakdown.scores.runs:
        table = table.drop(columns="spread")
    return table


def as_text(evaluation: "Evaluation", stages: Mapping[str, Stages] = {}) -> str:
    """Return a table of the systems with verdicts, then any breakdowns and tables of stages."""
    scored = evaluation.merged
    lines = [headline(scored[0]), systems_table(scored).to_string(index=False)]
    lines += seed_notes(scored) + verdicts(scored)
    for breakdown in evaluation.breakdowns():
        lines.append(f"\n{breakdown.scores.system.label}, by {breakdown.column}")
        lines += [groups_table(breakdown).to_string(index=False), *breakdown.findings()]
    lines += ["\n" + _stage_table(rows) for rows in stages.values() if rows]
    return "\n".join(lines) + "\n"


def as_json(evaluation: "Evaluation", stages: Mapping[str, Stages] = {}) -> str:
    return "".join(json.dumps(row) + "\n" for row in figures(evaluation, stages))


def as_csv(evaluation: "Evaluation", stages: Mapping[str, Stages] = {}) -> str:
    return csv_text(flat_table(list(figures(evaluation, stages))))


def figures(evaluation: "Evaluation", stages: Mapping[str, Stages] = {}) -> Iterator[Figures]:
    """Yield a row for each system and setting, and after it a row for each of its groups."""
    means = {run: mean for mean in evaluation.merged for run in mean.runs}
    left_out = {"left_out": len(evaluation.corpus.left_out)}
    for scores in evaluation.scores:
        system, mean = scores.system, means.get(scores)
        its_stages = stages.get(system.model, ()) if system.noise is None else ()
        whole = with_stages(scores.summary, its_stages)
        yield {**whole, **_seed_figures(mean), "by": None, "group": None, **left_out}
        for column in evaluation.by:
            for group in evaluation.breakdown(scores, column).groups:
                yield {
                    **group.scores.summary,
                    **_seed_figures(mean and mean.only(group.scores.table.id)),
                    "by": column,
                    "group": group.name,
                    "speakers": group.speakers,
                    "significant": group.significant,
                    "worse_than": list(group.worse_than),
                    "better_than": list(group.better_than),
                    "not_compared": group.not_compared or None,
                    **left_out,
                }


def with_stages(summary: Summary, stages: Stages) -> Figures:
    """Return a summary with a phoneme chain's figures added: its last stage's, and every stage."""
    if not stages:
        return summary
    row = dict(summary)
    for key, value in stages[-1].items():
        row.setdefault(f"phoneme_{key}" if key in ERROR_KINDS else key, value)
    return row | {"stages": list(stages)}


def _seed_figures(mean: Scores | None) -> Figures:
    return {
        "seeds": mean and len(mean.runs),
        "wer_mean": mean and mean.summary["wer"],
        "wer_spread": mean and mean.wer_spread,
    }


def _group_row(group: Group) -> Figures:
    summary = group.scores.summary
    is_long = len(group.name) > _LONGEST_NAME
    gaps = {"worse": group.worse_than, "better": group.better_than}
    significant = ", ".join(f"{side} than {len(names)}" for side, names in gaps.items() if names)
    return {
        "group": group.name[: _LONGEST_NAME - 3] + "..." if is_long else group.name,
        "speakers": _number(group.speakers, "{:,}"),
        "utterances": summary["utterances"],
        "words": summary["words"],
        "WER %": percent(summary, "wer"),
        "spread": _spread(group.scores),
        "CER %": percent(summary, "cer"),
        "significant gaps": group.not_compared or significant or NOT_APPLICABLE,
    }


def _spread(scores: Scores) -> str:
    return NOT_APPLICABLE if scores.wer_spread is None else f"±{100 * scores.wer_spread:.1f}"


def _system_row(scores: Scores) -> Figures:
    summary = scores.summary
    return {
        "model": summary["model"],
        "decoder": summary["decoder"] or NOT_APPLICABLE,
        "setting": summary["setting"] or NOT_APPLICABLE,
        "utterances": summary["utterances"],
        "WER %": percent(summary, "wer"),
        "spread": _spread(scores),
        "oracle WER %": _with_interval(summary["oracle_wer"], None, 100),
        "CER %": percent(summary, "cer"),
        "sub": summary["substitutions"],
        "del": summary["deletions"],
        "ins": summary["insertions"],
        "loss": _with_interval(summary["loss"], summary["loss_interval"], 1),
        "x real time": _number(summary["times_real_time"], "{:.1f}"),
        "parameters": _number(summary["parameters"], "{:,}"),
        "MB": _number(summary["megabytes"], "{:.1f}"),
    }


def flat_table(rows: Sequence[Figures]) -> pd.DataFrame:
    """Return the rows as a table, with each interval in two columns and no stages."""
    flat_rows = []
    for row in rows:
        flat = {}
        for key, value in row.items():
            if key.endswith("_interval"):
                name = key.removesuffix("_interval")
                low, high = value if isinstance(value, Sequence) else (None, None)
                flat[f"{name}_low"], flat[f"{name}_high"] = low, high
            elif key.endswith("_than") and isinstance(value, list):
                flat[key] = "; ".join(value)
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


def _stage_table(stages: Stages) -> str:
    table = flat_table(stages).dropna(axis="columns", how="all")
    return table.to_string(index=False, float_format="{:.1%}".format, na_rep=NOT_APPLICABLE)
