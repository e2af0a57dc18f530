"""asrcore transcribe"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asrcore.errors import InputError

if TYPE_CHECKING:
    from asrcore.recognition.results import Transcript
    from asrcore.sound.audio import Recording

_ONE_FILE_FORMATS = ("srt", "vtt", "textgrid")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="audio or video")
    parser.add_argument("--model", metavar="NAME|DIR", help="default: the best on this machine")
    parser.add_argument("--decoder", choices=("greedy", "beam"), help="default: the model's best")
    parser.add_argument(
        "--format", choices=("text", "json", "csv", *_ONE_FILE_FORMATS), default="text"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write a file for each recording")
    parser.add_argument("--device", help="cpu, cuda or mps (default: the best that works)")
    beam = parser.add_argument_group("beam search")
    beam.add_argument("--beam-width", type=int, metavar="N")
    beam.add_argument("--language-weight", type=float, metavar="W")
    beam.add_argument("--language-model", type=Path, metavar="DIR", help="from `asrcore lm`")
    beam.add_argument("--n-best", type=int, metavar="N", help="add the N best readings to JSON")
    beam.add_argument("--words", default="", help='your own words and names: "Viterbi, Delft"')
    beam.add_argument("--words-file", type=Path, metavar="FILE", help="the same, from a text file")


def run(args: argparse.Namespace) -> int:
    from asrcore.exports import FORMATS, as_csv
    from asrcore.recognition.models import load_recogniser
    from asrcore.sound.audio import read_audio
    from asrcore.store import write_whole

    extension, write = FORMATS[args.format]
    outputs = _output_files(args.files, args.out, extension)
    model = load_recogniser(args.model, args.device)
    decoder = args.decoder or model.decoders[0]
    if decoder not in model.decoders:
        raise InputError(f"{model.name} has no {decoder} decoder")
    options = _beam_options(args, model, decoder)
    print(f"model {model.name}, {decoder} decoder", file=sys.stderr)

    done = 0
    for file in args.files:
        try:
            transcript = _transcribe(model, read_audio(file), decoder, options)
        except InputError as error:
            print(f"asrcore: {error}", file=sys.stderr)
            continue
        if outputs:
            write_whole(outputs[file], write(transcript, file).encode())
        elif args.format == "csv":
            print(as_csv(transcript, file, header=not done), end="", flush=True)
        else:
            label = f"{file}\t" if args.format == "text" and len(args.files) > 1 else ""
            print(label + write(transcript, file), end="", flush=True)
        done += 1
    return 0 if done == len(args.files) else 1


def _output_files(files: list[str], folder: Path | None, extension: str) -> dict[str, Path]:
    """Settled before any work, so that no transcript takes the place of another file."""
    if folder is None:
        if len(files) > 1 and extension.lower() in _ONE_FILE_FORMATS:
            raise InputError(f"a {extension} file holds one recording: for several, add --out DIR")
        return {}
    outputs = {file: folder / f"{Path(file).stem}.{extension}" for file in files}
    taken = set()
    for file, output in outputs.items():
        if output.exists():
            raise InputError(f"{output}: exists already; remove it, or choose another --out")
        if output.name.casefold() in taken:
            raise InputError(f"{file}: another recording would also be written to {output}")
        taken.add(output.name.casefold())
    folder.mkdir(parents=True, exist_ok=True)
    return outputs


def _beam_options(args: argparse.Namespace, model: Any, decoder: str) -> dict[str, Any]:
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
    changes = {name: value for name, value in given.items() if value is not None}
    if not changes:
        return {}
    if decoder != "beam" or not hasattr(model, "beam"):
        raise InputError("the beam search options need one of our models with --decoder beam")
    return {"beam": replace(model.beam, **changes)}


def _transcribe(
    model: Any, recording: "Recording", decoder: str, options: dict[str, Any]
) -> "Transcript":
    from tqdm import tqdm

    if recording.cut_off:
        print(f"{recording.name}: damaged or cut off; this is its good part", file=sys.stderr)
    layout = "{desc} {percentage:3.0f}% |{bar}| {remaining} left"
    with tqdm(total=1.0, desc=recording.name, bar_format=layout, delay=3, leave=False) as bar:
        transcript: Transcript = model.transcribe(
            recording, decoder, progress=lambda done: bar.update(done - bar.n), **options
        )
    if not transcript.words:
        print(f"{recording.name}: no speech was heard", file=sys.stderr)
    return transcript
