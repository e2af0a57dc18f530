"""The tables in the docs, written from the shipped scores so that no figure is typed in.

A document asks for one with a pair of lines: `<!-- scores: NAME -->` and `<!-- /scores -->`.
"""

import re
from collections.abc import Callable
from functools import partial

import pandas as pd

from asrcore.evaluation import leaderboard
from asrcore.evaluation.delft.phoneme_errors import saved_scores
from asrcore.evaluation.report import percent
from asrcore.store import SHIPPED, ModelFolder
from asrcore.studies import comparison, delft_phonemes
from asrcore.studies.training_curves import all_curves
from manual import speed_tables

_BLOCK = re.compile(r"(<!-- scores: ([\w-]+) -->\n).*?(<!-- /scores -->)", re.DOTALL)
_NOTHING = "Not measured yet."


def fill(document: str) -> str:
    return _BLOCK.sub(lambda m: f"{m[1]}{_BLOCKS[m[2]]() or _NOTHING}\n{m[3]}", document)


def markdown(table: pd.DataFrame) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float | int):
            return "" if pd.isna(value) else f"{value:,.{int(value < 1000)}f}"
        return str(value or "")

    if table.empty:
        return ""
    rows = [
        list(table),
        ["---"] * table.shape[1],
        *(map(cell, row) for row in table.to_numpy(object)),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _headline() -> str:
    read, everyday = map(
        leaderboard.shipped_scores, (leaderboard.TEST_CLEAN, leaderboard.COMMON_VOICE)
    )
    speeds, rows = leaderboard.benchmark()[0], []
    for scores in leaderboard.with_decoder(read.values(), "beam"):
        system = scores.system
        key = system.model, system.decoder
        if system.model not in set(comparison.PUBLISHED) - {"bigru"} and key in everyday:
            rows.append(
                {
                    "Model": f"`{system.model}`",
                    "WER %, audiobooks": 100 * scores.summary["wer"],
                    "WER %, everyday microphones": 100 * everyday[key].summary["wer"],
                    "Times real time, one core": speeds.get(key),
                    "Training hours": system.hours,
                }
            )
    return markdown(pd.DataFrame(rows))


def _ranking(corpus: str) -> str:
    entries = sorted(leaderboard.shipped_scores(corpus).values(), key=lambda s: s.summary["wer"])
    parts = []
    for kind, title in leaderboard.GROUPS.items():
        if group := [scores for scores in entries if scores.system.kind == kind]:
            table = leaderboard.ranking(group, {}).drop(
                columns=["WER interval", "CER interval", "Speed"]
            )
            for name in ("wer", "cer"):
                table[f"{name.upper()} %"] = [percent(scores.summary, name) for scores in group]
            parts.append(f"{title}:\n\n{markdown(table)}")
    return "\n\n".join(parts)


def _speed() -> str:
    speeds, how = leaderboard.benchmark()
    table = pd.Series(speeds).unstack().sort_values("beam", ascending=False)
    table = table.add_prefix("Times real time, ").rename_axis("Model").reset_index()
    return f"{how}\n\n{markdown(table)}"


def _shipped_runs() -> comparison.Runs:
    return {name: run for name, run in all_curves()[0].items() if run.folder.path.parent == SHIPPED}


def _paper() -> str:
    if not (experiment := comparison.Experiment.shipped(_shipped_runs())):
        return ""
    verdicts = [(c.claim, c.verdict, c.evidence) for c in experiment.conclusions()]
    conclusions = pd.DataFrame(verdicts, columns=["The paper finds", "Here", "Evidence"])
    tables = map(markdown, (experiment.validation_table(), experiment.training_table()))
    return "\n\n".join(
        [*tables, experiment.differences(), markdown(conclusions), experiment.rule()]
    )


def _stages(model: str) -> str:
    if not (scores := saved_scores(ModelFolder(SHIPPED / model))):
        return ""
    rows = scores["stages"]
    table = delft_phonemes.stage_frame(delft_phonemes.with_the_talk(rows))
    return _measured(scores, table, delft_phonemes.stage_findings(rows))


def _sweep() -> str:
    if not (scores := saved_scores(ModelFolder(SHIPPED / "elman-1"))):
        return ""
    table = delft_phonemes.stage_frame(scores["stages"])
    for setting in "α", "Look-ahead", "Steadiness":
        table[setting] = table[setting].map("{:g}".format, na_action="ignore")
    table = table.drop(columns=["Correct", "…without silence"])
    return _measured(scores, table, delft_phonemes.sweep_findings(scores["stages"]))


def _measured(scores: delft_phonemes.Row, table: pd.DataFrame, findings: list[str]) -> str:
    source = f"Per cent, on {scores['utterances']} utterances of {scores['corpus']}:"
    return "\n\n".join([source, markdown(table), "\n".join(f"- {line}" for line in findings)])


_BLOCKS: dict[str, Callable[[], str]] = {
    "headline": _headline,
    "test-clean": partial(_ranking, leaderboard.TEST_CLEAN),
    "common-voice": partial(_ranking, leaderboard.COMMON_VOICE),
    "steps": lambda: markdown(leaderboard.steps()),
    "speed": _speed,
    "speed-summary": lambda: markdown(speed_tables.summary()),
    "speed-commands": lambda: markdown(speed_tables.commands()),
    "speed-uploads": lambda: markdown(speed_tables.pages("upload")),
    "speed-switches": lambda: markdown(speed_tables.pages("switch")),
    "speed-controls": lambda: markdown(speed_tables.pages("controls")),
    "speed-class": lambda: markdown(speed_tables.classroom()),
    "paper": _paper,
    "recipes": lambda: markdown(comparison.recipe_race(_shipped_runs())),
    "recnet": partial(_stages, "recnet"),
    "recnet-tdnn": partial(_stages, "recnet-tdnn"),
    "elman-sweep": _sweep,
}
