"""`asrcore evaluate`: score models, and the transcripts of other systems, on a corpus."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from asrcore.commands import DEVICE_HELP, name_damaged_models
from asrcore.corpora.columns import add_columns_option
from asrcore.errors import InputError
from asrcore.recognition.decoders import DECODERS
from asrcore.store import home

if TYPE_CHECKING:
    from asrcore.corpora.corpus import Corpus
    from asrcore.evaluation.report import Figures
    from asrcore.evaluation.result import Result
    from asrcore.evaluation.run import Evaluation


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="a corpus folder, a manifest or table, or a zip")
    add(
        "--model",
        action="append",
        default=[],
        metavar="NAME|DIR|OWNER/NAME",
        help="may be repeated",
    )
    add(
        "--hypotheses",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="your own system's transcripts; may be repeated",
    )
    add_columns_option(parser)
    add("--decoder", choices=DECODERS, help="default: each model's best")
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

    if args.resume and not args.save:
        raise InputError("--resume needs --save, which keeps the transcripts to go on from")
    evaluation = _evaluate(read_corpus(args.corpus, "test", args.columns), args)
    corpus, scored = evaluation.corpus, evaluation.scores
    if args.save:
        for scores in scored:
            print(f"saved {scores.save(args.save)}", file=sys.stderr)

    failures = list(evaluation.failures)
    stages: list[Sequence[Figures]] = []
    for result in evaluation.results:
        try:
            stages.append(_score_stages(result, corpus, args))
        except InputError as error:
            stages.append([])
            failures.append(str(error))

    warnings = [f"warning: {line}" for scores in scored for line in scores.warnings]
    account = corpus.account.lines(most_details=len(corpus.left_out))
    for line in dict.fromkeys([*account, *failures, *warnings]):
        print(f"asrcore: {line}", file=sys.stderr)
    rows = [
        {**report.with_stages(scores.summary, its_stages), "left_out": len(corpus.left_out)}
        for scores, its_stages in zip(scored, stages, strict=True)
    ]
    if rows and args.format == "text":
        sys.stdout.write(report.as_text(scored, stages))
    elif rows:
        sys.stdout.write(report.as_json(rows) if args.format == "json" else report.as_csv(rows))
    return 1 if failures or evaluation.unreadable else 0


def _evaluate(corpus: "Corpus", args: argparse.Namespace) -> "Evaluation":
    """Score the systems that the arguments name, under a progress bar."""
    from tqdm import tqdm

    from asrcore.evaluation.run import evaluate_systems
    from asrcore.recognition.models import default_model, load_recogniser

    models = args.model
    if not (models or args.hypotheses):
        name_damaged_models()
        models = [default_model()]
    pace = 0.1 if sys.stderr.isatty() else 30  # a log gets a line now and then
    bars: dict[str, tqdm] = {}

    def progress(model: str, done: int, total: int) -> None:
        if model not in bars:
            close_bars()
            bars[model] = tqdm(desc=model, total=total, leave=False, mininterval=pace, delay=pace)
        bars[model].update(done - bars[model].n)

    def close_bars() -> None:
        for bar in bars.values():
            bar.close()

    try:
        return evaluate_systems(
            corpus,
            models,
            args.hypotheses,
            decoders=[args.decoder] if args.decoder else [],
            progress=progress,
            load=partial(load_recogniser, device=args.device),
            columns=args.columns,
            journals=args.save,
            resume=args.resume,
        )
    finally:
        close_bars()


def _score_stages(
    result: "Result", corpus: "Corpus", args: argparse.Namespace
) -> "Sequence[Figures]":
    """Return a Recnet model's phoneme errors after each stage of its chain. Others have none."""
    if not (result.folder and result.folder.task == "frames"):
        return []
    from asrcore.evaluation.delft.phoneme_errors import score_phonemes

    return score_phonemes(result.folder, corpus, args.smoother, args.correct, args.device)
