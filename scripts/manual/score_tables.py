"""The tables of word errors: from `scripts/score_models.py`, and from the training runs."""

import json

import pandas as pd

from asrcore.evaluation import leaderboard
from asrcore.evaluation.report import percent
from asrcore.store import SHIPPED
from asrcore.studies import comparison
from asrcore.studies.training_curves import all_curves
from manual.markdown import markdown
from saving import ROBUSTNESS


def headline() -> str:
    read = leaderboard.shipped_scores(leaderboard.TEST_CLEAN)
    everyday = leaderboard.shipped_scores(leaderboard.COMMON_VOICE)
    speeds, rows = leaderboard.benchmark()[0], []
    for scores in leaderboard.with_decoder(read.values(), "beam"):
        system = scores.system
        key = system.model, system.decoder
        if system.model not in set(comparison.PUBLISHED) - {"bilstm"} and key in everyday:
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


def ranking(corpus: str) -> str:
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


def _shipped_runs() -> comparison.Runs:
    return {name: run for name, run in all_curves()[0].items() if run.folder.path.parent == SHIPPED}


def paper() -> str:
    if not (experiment := comparison.Experiment.shipped(_shipped_runs())):
        return ""
    verdicts = [(c.claim, c.verdict, c.evidence) for c in experiment.conclusions()]
    conclusions = pd.DataFrame(verdicts, columns=["The paper finds", "Here", "Evidence"])
    tables = map(markdown, (experiment.validation_table(), experiment.training_table()))
    return "\n\n".join(
        [*tables, experiment.differences(), markdown(conclusions), experiment.rule()]
    )


def recipes() -> str:
    return markdown(comparison.recipe_race(_shipped_runs()))


def robustness() -> str:
    saved = json.loads(ROBUSTNESS.read_bytes())
    rates = 100 * pd.DataFrame(saved["cer"]).T  # a row for each change, a column for each model
    clean = rates.loc[["none"]].rename(index={"none": "none: CER %"})
    moves = rates.drop("none") - rates.loc["none"]
    table = pd.concat([clean.map("{:.1f}".format), moves.map("{:+z.1f}".format)])
    table = table.rename(columns="`{}`".format)
    source = (
        f"Greedy CER on {saved['utterances']} clips of {saved['corpus']}, "
        "and the points by which each change moves it:"
    )
    return f"{source}\n\n{markdown(table.rename_axis('change').reset_index())}"
