"""`asrcore evaluate`: score models, and the transcripts of other systems, on a corpus."""

import argparse
import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from asrcore.commands import DEVICE_HELP, name_damaged_models
from asrcore.commands.decoding_options import add_decoding_options, word_list
from asrcore.corpora.columns import add_columns_option
from asrcore.errors import InputError
from asrcore.store import home

if TYPE_CHECKING:
    from asrcore.corpora.corpus import Corpus
    from asrcore.evaluation.outcome import Evaluation
    from asrcore.evaluation.report import Figures
    from asrcore.evaluation.result import Result
    from asrcore.evaluation.settings import Setting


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
    add(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="break the errors down by a column of the corpus, or by length; may be repeated",
    )
    add(
        "--noise",
        action="append",
        type=decibels,
        metavar="SNR",
        help="add pink noise this many decibels below the speech, or `none`; may be repeated",
    )
    add_decoding_options(parser, sweeps=True)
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


def decibels(text: str) -> float | None:
    return None if text.lower() in ("none", "clean", "inf") else float(text)


def run(args: argparse.Namespace) -> int:
    from asrcore.corpora.layouts import read_corpus
    from asrcore.evaluation import report

    if args.resume and not args.save:
        raise InputError("--resume needs --save, which keeps the transcripts to go on from")
    settings = _settings(args)
    evaluation = _evaluate(read_corpus(args.corpus, "test", args.columns), settings, args)
    corpus, scored = evaluation.corpus, evaluation.scores
    if args.save:
        for scores in scored:
            print(f"saved {scores.save(args.save)}", file=sys.stderr)

    failures = list(evaluation.failures)
    stages: dict[str, Sequence[Figures]] = {}
    for result in evaluation.results:
        if (system := result.scores.system).noise is None and system.model not in stages:
            try:
                stages[system.model] = _score_stages(result, corpus, args)
            except InputError as error:
                stages[system.model] = []
                failures.append(str(error))

    warnings = [f"warning: {line}" for line in evaluation.warnings]
    account = corpus.account.lines(most_details=len(corpus.left_out))
    for line in dict.fromkeys([*account, *failures, *warnings]):
        print(f"asrcore: {line}", file=sys.stderr)
    if scored:
        write = {"text": report.as_text, "json": report.as_json, "csv": report.as_csv}[args.format]
        sys.stdout.write(write(evaluation, stages))
    return 1 if failures or evaluation.unreadable else 0


def _settings(args: argparse.Namespace) -> "list[Setting]":
    from asrcore.evaluation.settings import sweep

    word_lists = product(args.words or [None], args.words_file or [None])
    return sweep(
        decoder=args.decoder,
        noise=args.noise,
        beam_width=args.beam_width,
        language_weight=args.language_weight,
        language_model=args.language_model,
        n_best=args.n_best,
        words=[word_list(typed, file) for typed, file in word_lists],
    )


def _evaluate(
    corpus: "Corpus", settings: "list[Setting]", args: argparse.Namespace
) -> "Evaluation":
    """Score the systems that the arguments name, under a progress bar."""
    from asrcore.evaluation.progress import progress_bars
    from asrcore.evaluation.run import evaluate_systems
    from asrcore.recognition.models import default_model

    models = args.model
    if not (models or args.hypotheses):
        name_damaged_models()
        models = [default_model()]
    with progress_bars(0.1 if sys.stderr.isatty() else 30) as progress:
        return evaluate_systems(
            corpus,
            models,
            args.hypotheses,
            settings=settings,
            language=args.language,
            by=args.by,
            progress=progress,
            device=args.device,
            columns=args.columns,
            journals=args.save,
            resume=args.resume,
        )


def _score_stages(
    result: "Result", corpus: "Corpus", args: argparse.Namespace
) -> "Sequence[Figures]":
    """Return a Recnet model's phoneme errors after each stage of its chain. Others have none."""
    if not (result.folder and result.folder.task == "frames"):
        return []
    from asrcore.evaluation.delft.phoneme_errors import score_phonemes

    return score_phonemes(result.folder, corpus, args.smoother, args.correct, args.device)
