"""Make the phoneme figures that the app and the manual show. See docs/phonemes.md.

tune    choose a model's HMM settings on validation speech, and save them in its folder
sweep   train Elman post-processors over alpha and look-ahead, and score them on validation speech
score   score every stage on test speech, and save the table in the model's folder
"""

import argparse
import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from asrcore.corpora.corpus import spread
from asrcore.corpora.layouts import read_corpus
from asrcore.evaluation.delft.phoneme_errors import (
    EVERY_STAGE,
    SCORES_FILE,
    Sample,
    Tally,
    emit_all,
    tally_stages,
)
from asrcore.files import write_whole
from asrcore.recognition.chain import Chain, Stage
from asrcore.recognition.delft.recnet import HMM_FILE, FrameRecogniser, HmmSettings, load_recnet
from asrcore.store import find_model
from asrcore.training.recipe import read_recipe
from asrcore.training.train import train

HMM_CHOICES = {
    "emission_weight": (0.3, 0.4, 0.5, 0.7, 1.0, 1.4),
    "self_loop_weight": (0.3, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0),
    "prior_weight": (0.0, 0.25, 0.5, 0.75, 1.0),
}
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
    totals: dict[HmmSettings, float] = {}

    def total(settings: HmmSettings) -> float:
        if settings not in totals:
            totals[settings] = hmm_row(model, samples, settings)["total"]
        return totals[settings]

    best, before = HmmSettings(), None
    while best != before:  # one setting at a time, until none moves
        before = best
        for name, values in HMM_CHOICES.items():
            best = min([best, *(replace(best, **{name: value}) for value in values)], key=total)
    print(f"{total(HmmSettings()):.1%} as counted, {total(best):.1%} with {best}")
    save(model.folder.path / HMM_FILE, asdict(best))


def sweep(model: FrameRecogniser, samples: list[Sample], args: argparse.Namespace) -> None:
    def row(smoother: str) -> dict[str, Any]:
        return tally_stages(model, samples, [Stage(smoother)], words=False)[0].row()

    folder, rows = find_model("elman-1").path, [row("none"), row("hmm")]
    for name, base, changes in SWEEP:
        recipe = read_recipe(base)
        task = recipe["task"]
        task |= {**changes, "model": args.model, "alignments": str(args.alignments)}
        keys = ("alpha", "look_ahead", "steadiness")[task["method"] - 1 :]
        settings = {key: task.get(key, 0) for key in keys}
        out = args.runs / "-".join([base, *(f"{value:g}" for value in settings.values())])
        train(recipe, args.train, args.corpus, out)
        rows.append(row(str(out)) | {"stage": name} | settings)
    report(folder, args, len(samples), rows)


def score(model: FrameRecogniser, samples: list[Sample], args: argparse.Namespace) -> None:
    tallies = tally_stages(model, samples, EVERY_STAGE)
    rows = [tally.row() for tally in tallies]
    rows.insert(1, hmm_row(model, samples, HmmSettings()) | {"stage": "hmm, untuned"})
    report(model.folder.path, args, len(samples), rows, confusions=tallies[0].confusions.tolist())


def hmm_row(model: FrameRecogniser, samples: list[Sample], settings: HmmSettings) -> dict[str, Any]:
    tally = Tally(Stage("hmm"), with_words=False)
    for utterance, emissions, reference in samples:
        chain = Chain(model, emissions, tally.stage, settings)
        tally.add(chain, reference, speaker=utterance.speaker)
    return tally.row()


def report(
    folder: Path, args: argparse.Namespace, utterances: int, rows: list[dict[str, Any]], **more: Any
) -> None:
    print(pd.DataFrame(rows).drop(columns="total_interval").round(3).to_string(index=False))
    scores = {"corpus": args.corpus.name, "utterances": utterances, "stages": rows}
    save(folder / SCORES_FILE, scores | more)


def save(path: Path, content: dict[str, Any]) -> None:
    write_whole(path, json.dumps(content).encode() + b"\n")


def main() -> None:
    steps = {"tune": tune, "sweep": sweep, "score": score}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=steps)
    parser.add_argument("corpus", type=Path, help="validation speech; for score, test speech")
    parser.add_argument("--model", default="recnet")
    parser.add_argument("--alignments", type=Path, required=True, help="from `asrcore align`")
    parser.add_argument("--limit", type=int, default=400, help="utterances, evenly spread")
    parser.add_argument("--train", type=Path, nargs="+", help="corpora, for sweep")
    parser.add_argument("--runs", type=Path, default=Path("runs/elman"), help="for sweep")
    args = parser.parse_args()
    if args.step == "sweep" and not args.train:
        parser.error("sweep needs --train")
    model = load_recnet(args.model)
    utterances = spread(read_corpus(args.corpus, split="test").utterances, args.limit)
    steps[args.step](model, list(emit_all(model, utterances, args.alignments)), args)


if __name__ == "__main__":
    main()
