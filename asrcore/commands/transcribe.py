"""`asrcore transcribe`: recordings to words."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from asrcore.commands import DEVICE_HELP, name_damaged_models
from asrcore.commands.each_file import output_files, recognise_each
from asrcore.errors import InputError
from asrcore.recognition.decoders import DECODERS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="audio or video")
    parser.add_argument(
        "--model", metavar="NAME|DIR|OWNER/NAME", help="default: the best on this machine"
    )
    parser.add_argument("--decoder", choices=DECODERS, help="default: the model's best")
    parser.add_argument(
        "--format", choices=("text", "json", "csv", "srt", "vtt", "textgrid"), default="text"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write a file for each recording")
    parser.add_argument("--device", help=DEVICE_HELP)
    parser.add_argument("--words", default="", help='your own words and names: "Viterbi, Delft"')
    parser.add_argument(
        "--words-file", type=Path, metavar="FILE", help="the same, from a text file"
    )
    beam = parser.add_argument_group("beam search", "Any of these selects --decoder beam.")
    beam.add_argument("--beam-width", type=int, metavar="N")
    beam.add_argument("--language-weight", type=float, metavar="W")
    beam.add_argument("--language-model", type=Path, metavar="DIR", help="from `asrcore lm`")
    beam.add_argument("--n-best", type=int, metavar="N", help="add the N best readings to JSON")


def run(args: argparse.Namespace) -> int:
    from asrcore.exports.transcripts import FORMATS
    from asrcore.recognition.interfaces import AcousticModel
    from asrcore.recognition.models import load_recogniser

    extension, write = FORMATS[args.format]
    outputs = output_files(args.files, args.out, extension)
    if not args.model:
        name_damaged_models()
    model = load_recogniser(args.model, args.device)
    changes = _beam_changes(args)
    needs_beam = bool(changes.keys() - {"own_words"})
    decoder = args.decoder or ("beam" if needs_beam else model.decoders[0])
    if decoder not in model.decoders:
        raise InputError(f"{model.name} has no {decoder} decoder")
    beam = None
    if changes:
        if not isinstance(model, AcousticModel) or decoder == "greedy":
            raise InputError("these options need our models, with --decoder beam or attention")
        if needs_beam and decoder != "beam":
            raise InputError("the beam search options need --decoder beam")
        beam = replace(model.beam, **changes)
    print(f"model {model.name}, {decoder} decoder", file=sys.stderr)
    return recognise_each(
        args.files,
        outputs,
        extension,
        lambda clip, report: model.transcribe(clip, decoder, beam, report),
        write,
    )


def _beam_changes(args: argparse.Namespace) -> dict[str, Any]:
    """Return the settings of the search that the user gave."""
    from asrcore.recognition.beam_settings import read_own_words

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
    return {name: value for name, value in given.items() if value is not None}
