"""Measure the smoothers of the Delft chain. See docs/phonemes.md.

tune    choose a model's HMM settings on validation speech, and save them in its folder
sweep   train Elman post-processors over alpha and look-ahead, and score them on validation speech
score   score every stage on test speech, and save the table in the model's folder
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from asrcore.corpora.corpus import spread
from asrcore.corpora.layouts import read_corpus
from asrcore.evaluation.delft.phoneme_errors import (
    EVERY_STAGE,
    HMM_SCORES_FILE,
    SCORES_FILE,
    Sample,
    Tally,
    emit_all,
    errors_with_true_boundaries,
    tally_stages,
)
from asrcore.recognition.chain import Chain, Stage
from asrcore.recognition.delft.recnet import (
    HMM_FILE,
    MOST_STATES,
    FrameRecogniser,
    HmmSettings,
    load_recnet,
)
from asrcore.store import SHIPPED
from asrcore.training.recipe import read_recipe
from asrcore.training.train import train
from delft.grid import descend
from saving import save_json

Row = dict[str, Any]

# The self-loop weight, the emission weight and the prior weight.
HMM_GRID = (0.1, 0.3, 1, 2, 3), (0.7, 1, 1.4, 2, 2.8), (0, 0.25, 0.5)
# A row's name, the recipe that it starts from, and what it changes in the recipe's task.
SWEEP: list[tuple[str, str, Mapping[str, float]]] = [
    *(("method I", "elman-1", {"alpha": a, "steadiness": 0.0}) for a in (0.25, 0.5, 0.75, 1.0)),
    *(("method I", "elman-1", {"alpha": a}) for a in (0.25, 0.5, 0.75, 1.0)),
    ("method II", "elman-2", {"steadiness": 0.0}),
    ("method II", "elman-2", {}),
    *(("look-ahead", "elman-ahead", {"look_ahead": frames}) for frames in (2, 4, 8)),
    *(("look-ahead", "elman-ahead", {"look_ahead": n, "steadiness": 0.0}) for n in (2, 4, 8)),
]


def tune(model: FrameRecogniser, samples: list[Sample], args: argparse.Namespace) -> None:
    """Tune the weights for each number of states, and keep the best of those."""

    def total(states: int, self_loop: float, emission: float, prior: float) -> float:
        settings = HmmSettings(self_loop, emission, prior, states)
        return stage_row(model, samples, "hmm", settings)["total"]

    rows = {}
    for states in range(1, MOST_STATES + 1):
        self_loop, emission, prior = descend(partial(total, states), *HMM_GRID)
        settings = HmmSettings(self_loop, emission, prior, states)
        rows[settings] = stage_row(model, samples, "hmm", settings) | {"states": states}
    best = min(rows, key=lambda settings: rows[settings]["total"])
    save_json(args.out / model.name / HMM_FILE, asdict(best))

    scores = table(args, samples, [stage_row(model, samples, "none"), *rows.values()])
    scores["true_boundaries"] = errors_with_true_boundaries(model, samples, best.prior_weight)
    save_json(args.out / model.name / HMM_SCORES_FILE, scores)


def sweep(model: FrameRecogniser, samples: list[Sample], args: argparse.Namespace) -> None:
    rows = [stage_row(model, samples, "none"), stage_row(model, samples, "hmm")]
    for name, base, changes in SWEEP:
        recipe = read_recipe(base, args.set)
        task = recipe["task"]
        task |= {**changes, "model": args.model, "alignments": str(args.alignments)}
        settings = {key: task.get(key, 0) for key in ("alpha", "look_ahead", "steadiness")}
        if task["method"] == 2:
            del settings["alpha"]
        out = args.runs / "-".join([base, *(f"{value:g}" for value in settings.values())])
        train(recipe, args.train, args.corpus, out)
        rows.append(stage_row(model, samples, str(out)) | {"stage": name} | settings)
    save_json(args.out / "elman-1" / SCORES_FILE, table(args, samples, rows))


def score(model: FrameRecogniser, samples: list[Sample], args: argparse.Namespace) -> None:
    tallies = tally_stages(model, samples, EVERY_STAGE)
    rows = [tally.row() for tally in tallies]
    rows.insert(1, stage_row(model, samples, "hmm", HmmSettings()) | {"stage": "hmm, untuned"})
    scores = table(args, samples, rows) | {"confusions": tallies[0].confusions.tolist()}
    save_json(args.out / model.name / SCORES_FILE, scores)


def stage_row(
    model: FrameRecogniser, samples: list[Sample], smoother: str, hmm: HmmSettings | None = None
) -> Row:
    tally = Tally(Stage(smoother), with_words=False)
    for utterance, emissions, reference in samples:
        tally.add(Chain(model, emissions, tally.stage, hmm), reference, speaker=utterance.speaker)
    return tally.row()


def table(args: argparse.Namespace, samples: list[Sample], rows: list[Row]) -> Row:
    return {"corpus": args.corpus.name, "utterances": len(samples), "stages": rows}


def main(arguments: Sequence[str] | None = None) -> None:
    steps = {"tune": tune, "sweep": sweep, "score": score}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("step", choices=steps)
    add("corpus", type=Path, help="validation speech; for score, test speech")
    add("--model", default="recnet")
    add("--alignments", type=Path, required=True, help="from `asrcore align`")
    add("--limit", type=int, default=400, help="utterances, evenly spread")
    add("--out", type=Path, default=SHIPPED, help="the folder that holds the model's folder")
    add("--train", type=Path, nargs="+", help="for sweep: the training corpora")
    add("--set", action="append", default=[], help="for sweep: a change to every recipe")
    add("--runs", type=Path, default=Path("runs/elman"), help="for sweep: where it trains")
    args = parser.parse_args(arguments)
    if args.step == "sweep" and not args.train:
        parser.error("sweep needs --train")
    model = load_recnet(args.model)
    utterances = spread(read_corpus(args.corpus, split="test").utterances, args.limit)
    steps[args.step](model, list(emit_all(model, utterances, args.alignments)), args)


if __name__ == "__main__":
    main()
