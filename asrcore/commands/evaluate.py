"""`asrcore evaluate`: score models, or the transcripts of another system, on a corpus."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asrcore.commands import DEVICE_HELP, name_damaged_models
from asrcore.errors import InputError
from asrcore.store import find_model, home

if TYPE_CHECKING:
    from asrcore.corpora.corpus import Corpus
    from asrcore.evaluation.scores import Scores


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="a corpus folder, a manifest or table, or a zip")
    add("--model", action="append", default=[], metavar="NAME|DIR", help="may be repeated")
    add("--hypotheses", type=Path, metavar="FILE", help="your own system's transcripts")
    add("--decoder", choices=["greedy", "beam"], help="default: each model's best")
    add("--smoother", metavar="NAME|DIR", help="none, hmm, elman-1, elman-2 or elman-ahead")
    add("--correct", choices=["none", "rule", "search"], help="for Recnet models")
    add("--format", choices=["text", "json", "csv"], default="text")
    add("--device", help=DEVICE_HELP)
    add(
        "--save",
        nargs="?",
        type=Path,
        const=home() / "scores",
        metavar="DIR",
        help="keep each utterance's counts and transcript (default: where the Leaderboard looks)",
    )
    add("--resume", action="store_true", help="go on from the transcripts that --save kept")


def run(args: argparse.Namespace) -> int:
    from asrcore.corpora.layouts import read_corpus
    from asrcore.evaluation import report
    from asrcore.evaluation.hypotheses import score_hypotheses
    from asrcore.recognition.models import default_model

    if args.resume and not args.save:
        raise InputError("--resume needs --save, which keeps the transcripts to go on from")
    corpus = read_corpus(args.corpus, split="test")
    scored = [score_hypotheses(corpus, args.hypotheses)] if args.hypotheses else []
    if scored and args.save:
        scored[0].save(args.save)
    rows = [scores.summary for scores in scored]
    stages: list[list[dict[str, Any]]] = []
    problems: dict[str, None] = {}  # a set in order: every model meets the same bad files
    if not (args.model or scored):
        name_damaged_models()
    for model in dict.fromkeys(args.model or ([] if scored else [default_model()])):
        try:
            scores, unreadable = _score_words(model, corpus, args)
            scored.append(scores)
            problems |= dict.fromkeys(unreadable)
            rows.append(scores.summary)
            stages.append(_score_stages(model, corpus, args))
            rows[-1] = scores.summary | report.stage_figures(stages[-1])
        except InputError as error:
            problems[str(error)] = None

    for line in problems:
        print(f"asrcore: {line}", file=sys.stderr)
    for line in dict.fromkeys(warning for scores in scored for warning in scores.warnings):
        print(f"asrcore: warning: {line}", file=sys.stderr)
    if args.format == "json":
        sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)
    elif rows:
        sys.stdout.write(
            report.as_csv(rows) if args.format == "csv" else report.text(scored, stages)
        )
    return 1 if problems else 0


def _score_words(
    model: str, corpus: "Corpus", args: argparse.Namespace
) -> "tuple[Scores, list[str]]":
    from tqdm import tqdm

    from asrcore.evaluation.run import evaluate

    decoders = [args.decoder] if args.decoder else []
    pace = 0.1 if sys.stderr.isatty() else 30  # a log gets a line now and then
    with tqdm(desc=model, total=len(corpus.utterances), leave=False, mininterval=pace) as bar:

        def progress(done: int) -> None:
            bar.update(done - bar.n)

        result = evaluate(model, corpus, decoders, args.device, progress, args.save, args.resume)
    if args.save:
        print(f"saved {result.scores[0].save(args.save)}", file=sys.stderr)
    return result.scores[0], result.unreadable


def _score_stages(model: str, corpus: "Corpus", args: argparse.Namespace) -> list[dict[str, Any]]:
    """A Recnet model also has phoneme errors, after each stage of its chain."""
    from asrcore.recognition.baselines.catalogue import BASELINES

    if model in BASELINES or (folder := find_model(model)).task != "frames":
        return []
    from asrcore.evaluation.delft.phoneme_errors import score_phonemes

    return score_phonemes(folder, corpus, args.smoother, args.correct, args.device)
