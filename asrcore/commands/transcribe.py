"""`asrcore transcribe`: recordings to words."""

import argparse
import sys
from pathlib import Path

from asrcore.commands import DEVICE_HELP, name_damaged_models
from asrcore.commands.decoding_options import add_decoding_options, chosen_options
from asrcore.commands.each_file import output_files, recognise_each
from asrcore.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="audio or video")
    parser.add_argument(
        "--model", metavar="NAME|DIR|OWNER/NAME", help="default: the best on this machine"
    )
    parser.add_argument(
        "--format", choices=("text", "json", "csv", "srt", "vtt", "textgrid"), default="text"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write a file for each recording")
    parser.add_argument("--device", help=DEVICE_HELP)
    add_decoding_options(parser)


def run(args: argparse.Namespace) -> int:
    from asrcore.exports.transcripts import FORMATS
    from asrcore.language.identification import language_code
    from asrcore.recognition.models import load_recogniser

    extension, write = FORMATS[args.format]
    options = chosen_options(args)
    language = None if args.language is None else language_code(args.language)
    outputs = output_files(args.files, args.out, extension)
    if not args.model:
        name_damaged_models()
    model = load_recogniser(args.model, args.device, language)
    if language not in (None, model.info.language):
        raise InputError(
            f"{model.name} writes {model.info.language}, not {language}; choose another --model"
        )
    decoder, beam = options.resolve(model)
    print(f"model {model.name}, {decoder} decoder", file=sys.stderr)
    return recognise_each(
        args.files,
        outputs,
        extension,
        lambda clip, report: model.transcribe(clip, decoder, beam, report),
        write,
    )
