"""Runs and scores with known figures, for the tests of tables and verdicts."""

import json
from pathlib import Path

from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.evaluation.scores import Output, Scores, System
from asrcore.store import HISTORY_COLUMNS
from asrcore.studies.training_curves import read_curves

CORPUS = Corpus("set", [Utterance(str(i), Path(), "a b c d", str(i % 8)) for i in range(40)])


def planted_run(folder, losses, minutes_apart=1):
    folder.mkdir(parents=True)
    run = {"parameters": 1, "hours": 2.0, "epochs": len(losses)}
    config = {"format_version": 1, "recipe": {"task": {"kind": "ctc"}}, "run": run}
    (folder / "config.json").write_text(json.dumps(config))
    rows = [
        f"{i},{i},{2 * i},{60 * i * minutes_apart},{i},{split},{name},{loss}"
        for i, loss in enumerate(losses, 1)
        for split in ("train", "valid")
        for name in ("loss", "loss_squared", "cer")
    ]
    (folder / "history.csv").write_text("\n".join([",".join(HISTORY_COLUMNS), *rows]))
    return read_curves(folder)


def planted_scores(model, loss=1.0, text="a b c", decoder="greedy", corpus=CORPUS):
    outputs = {u.id: Output(u.id, text, 5, 1, loss) for u in corpus.utterances}
    return Scores.of(System(model, decoder, "scratch", 10**6, 2, 30), corpus, outputs)
