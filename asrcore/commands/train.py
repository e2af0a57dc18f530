"""`asrcore train`: a recipe and corpora to a model folder."""

import shlex
import signal
from argparse import ArgumentParser, Namespace
from threading import Event

from asrcore.commands import DEVICE_HELP
from asrcore.corpora.columns import add_columns_option
from asrcore.training.recipe import read_recipe, recipe_names

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", metavar="RECIPE", help=f"a TOML file, or one of {', '.join(recipe_names())}")
    add("--train", metavar="CORPUS", nargs="+", action="extend", required=True)
    add("--valid", metavar="CORPUS", required=True)
    add("--out", metavar="DIR", required=True, help="the model folder; a run found here resumes")
    add("--from", dest="parent", metavar="MODEL", help="start from this model's weights")
    add("--language", metavar="CODE", help="such as nl; default: the parent's, or else English")
    add(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="change a setting of the recipe, such as network.units=64",
    )
    add_columns_option(parser)
    add("--device", help=DEVICE_HELP)


def run(args: Namespace) -> int:
    recipe = read_recipe(args.recipe, args.set)
    from asrcore.training.train import train

    stop = Event()

    def stop_after_this_step(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)  # a second Ctrl-C ends it at once

    def catch_signals() -> None:
        # Before this call there is nothing to save, so Ctrl-C ends the command at once.
        for number in _STOP_SIGNALS:
            signal.signal(number, stop_after_this_step)

    handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    try:
        folder = train(
            recipe,
            args.train,
            args.valid,
            args.out,
            args.device,
            stop,
            args.parent,
            _recorded_command(args),
            args.columns,
            on_start=catch_signals,
            language=args.language,
        )
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return 130 if stop.is_set() and not folder.config["run"]["finished"] else 0


def _recorded_command(args: Namespace) -> str:
    """Return the command for the model's config: all that decides the result, and no more."""
    words = ["asrcore", "train", args.recipe]
    if args.parent:
        words += ["--from", args.parent]
    words += ["--train", *args.train, "--valid", args.valid]
    if args.language:
        words += ["--language", args.language]
    if args.columns:
        words += ["--columns", ",".join(f"{role}={name}" for role, name in args.columns.items())]
    for setting in args.set:
        words += ["--set", setting]
    return shlex.join(words)
