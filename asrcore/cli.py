"""The `asrcore` command. Each subcommand is a module with `configure(parser)` and `run(args)`."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from asrcore.errors import InputError

COMMANDS = {
    "app": "open the app in a browser",
    "transcribe": "turn recordings into text",
    "phonemes": "turn recordings into phonemes with the Delft chain",
    "listen": "transcribe a microphone as you speak",
    "evaluate": "score models, or your own transcripts, on a corpus",
    "train": "train a network, or resume its training",
    "models": "list the models",
    "download": "get LibriSpeech or a pretrained model",
    "lm": "build a language model from text",
    "align": "label a transcribed corpus with phones and their times",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="asrcore", description="See how recurrent networks recognise speech."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if argv and argv[0] == name:  # importing every command would make --help slow
            module = import_module(f"asrcore.commands.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    # Torch is a heap of small objects, and searching it for garbage would outlast a short clip.
    atexit.register(gc.freeze)
    if argv[0] in ("transcribe", "phonemes", "evaluate"):
        gc.set_threshold(200_000)
    try:
        return int(args.run(args))
    except (InputError, OSError) as error:
        print(f"asrcore: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
