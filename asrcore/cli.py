"""The `asrcore` command. Each subcommand is a module with `configure(parser)` and `run(args)`."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from asrcore.commands import process
from asrcore.cores import keep_freed_memory, spare_a_core
from asrcore.errors import InputError

COMMANDS = {
    "app": "open the app in a browser",
    "transcribe": "turn recordings into text",
    "phonemes": "turn recordings into phonemes with the Delft chain",
    "listen": "transcribe a microphone as you speak",
    "evaluate": "score models, or your own transcripts, on a corpus",
    "train": "train a network, or resume its training",
    "tune": "fit a model's beam search to validation speech",
    "models": "list the models",
    "download": "get LibriSpeech or a pretrained model",
    "lm": "build a language model from text",
    "align": "label a transcribed corpus with phones and their times",
    "homework": "write the course's four notebooks into a folder",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `argv`, this process is the command."""
    process.use_utf8_output()
    if argv is None:
        if sys.argv[1:2] == ["train"]:
            keep_freed_memory()
        return process.without_teardown(lambda: main(sys.argv[1:]))
    try:
        status = run_command(argv)
        sys.stdout.flush()
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and process.is_closed_pipe(error):
            return 141  # as the shell reports SIGPIPE
        print(f"asrcore: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def run_command(argv: Sequence[str]) -> int:
    name = argv[0] if argv else ""
    if name in ("transcribe", "phonemes", "evaluate", "align"):
        spare_a_core()
    args = build_parser(name).parse_args(argv)
    loads_one_model = name in ("transcribe", "phonemes")
    with process.garbage_collection_paused() if loads_one_model else nullcontext():
        return int(args.run(args))


def build_parser(chosen: str) -> argparse.ArgumentParser:
    """Return a parser that lists every command, and knows the options of the chosen one."""
    parser = argparse.ArgumentParser(
        prog="asrcore", description="See how recurrent networks recognise speech."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if name == chosen:  # importing every command would make --help slow
            module = import_module(f"asrcore.commands.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser
