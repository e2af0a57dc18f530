"""`asrcore transcribe`: recordings to words."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from asrcore.commands import DEVICE_HELP, name_damaged_models
from asrcore.commands.each_file import output_files, recognise_each
from asrcore.errors import InputError

if TYPE_CHECKING:
    from asrcore.recognition.beam_settings import BeamSettings
    from asrcore.recognition.interfaces import Recogniser


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="audio or video")
    parser.add_argument("--model", metavar="NAME|DIR", help="default: the best on this machine")
    parser.add_argument("--decoder", choices=("greedy", "beam"), help="default: the model's best")
    parser.add_argument(
        "--format", choices=("text", "json", "csv", "srt", "vtt", "textgrid"), default="text"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write a file for each recording")
    parser.add_argument("--device", help=DEVICE_HELP)
    beam = parser.add_argument_group("beam search")
    beam.add_argument("--beam-width", type=int, metavar="N")
    beam.add_argument("--language-weight", type=float, metavar="W")
    beam.add_argument("--language-model", type=Path, metavar="DIR", help="from `asrcore lm`")
    beam.add_argument("--n-best", type=int, metavar="N", help="add the N best readings to JSON")
    beam.add_argument("--words", default="", help='your own words and names: "Viterbi, Delft"')
    beam.add_argument("--words-file", type=Path, metavar="FILE", help="the same, from a text file")


def run(args: argparse.Namespace) -> int:
    from asrcore.exports.transcripts import FORMATS
    from asrcore.recognition.models import load_recogniser

    extension, write = FORMATS[args.format]
    outputs = output_files(args.files, args.out, extension)
    if not args.model:
        name_damaged_models()
    model = load_recogniser(args.model, args.device)
    decoder = args.decoder or model.decoders[0]
    if decoder not in model.decoders:
        raise InputError(f"{model.name} has no {decoder} decoder")
    beam = _beam_settings(args, model, decoder)
    print(f"model {model.name}, {decoder} decoder", file=sys.stderr)
    return recognise_each(
        args.files,
        outputs,
        extension,
        lambda clip, report: model.transcribe(clip, decoder, beam, report),
        write,
    )


def _beam_settings(
    args: argparse.Namespace, model: "Recogniser", decoder: str
) -> "BeamSettings | None":
    from asrcore.recognition.beam_settings import read_own_words
    from asrcore.recognition.interfaces import AcousticModel

    try:
        listed = args.words_file.read_text(encoding="utf-8-sig") if args.words_file else ""
    except UnicodeDecodeError as error:
        raise InputError(f"{args.words_file}: not UTF-8 text") from error
    given = {
        "width": args.beam_width,
        "language_weight": args.language_weight,
        "language_model": args.language_model,
        "n_best": args.n_best,
        "own_words": read_own_words(f"{args.words}\n{listed}") or None,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    if not changes:
        return None
    if decoder != "beam" or not isinstance(model, AcousticModel):
        raise InputError("the beam search options need one of our models with --decoder beam")
    return replace(model.beam, **changes)
