"""`asrcore phonemes`: recordings through the Delft chain."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from asrcore.commands import DEVICE_HELP
from asrcore.commands.each_file import output_files, recognise_each

if TYPE_CHECKING:
    from asrcore.recognition.results import PhonemeTranscript, Progress
    from asrcore.sound.audio import Recording


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="audio or video")
    add("--model", metavar="NAME|DIR", help="recnet, or recnet-tdnn (the default)")
    add("--smoother", metavar="NAME|DIR", help="none, hmm (default), elman-1, elman-2, elman-ahead")
    add(
        "--correct",
        choices=("none", "rule", "search"),
        help="default: search, which starts again from the posteriors; none if --smoother is given",
    )
    add("--format", choices=("text", "json", "textgrid", "csv"), default="text")
    add("--out", type=Path, metavar="DIR", help="write a file for each recording")
    add("--device", help=DEVICE_HELP)


def run(args: argparse.Namespace) -> int:
    from asrcore.exports.phoneme_transcripts import FORMATS
    from asrcore.recognition.chain import Chain, Stage
    from asrcore.recognition.delft.recnet import DEFAULT_MODEL, load_recnet

    extension, write = FORMATS[args.format]
    outputs = output_files(args.files, args.out, extension)
    stage = Stage.chosen(args.smoother, args.correct)
    model = load_recnet(args.model or DEFAULT_MODEL, args.device)
    print(f"model {model.name}, {stage.name}", file=sys.stderr)
    if args.smoother and stage.correction == "search":
        print("the search starts from the posteriors, so --smoother has no effect", file=sys.stderr)
    if stage.correction == "rule":
        _print_rule_verdict(model.name)

    def recognise(recording: "Recording", progress: "Progress") -> "PhonemeTranscript":
        emissions = model.emit(recording, lambda done: progress(0.3 * done))
        return Chain(model, emissions, stage).transcript()

    return recognise_each(args.files, outputs, extension, recognise, write)


def _print_rule_verdict(model: str) -> None:
    """Print whether the correction rule was measured to help this model."""
    from asrcore.studies.delft_words import verdict, word_scores

    if (scores := word_scores()) and (found := verdict(scores["correction"], model, "rule")):
        print(found, file=sys.stderr)
