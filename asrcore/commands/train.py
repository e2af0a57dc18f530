"""`asrcore train`: a recipe and corpora to a model folder."""

import shlex
import signal
from argparse import ArgumentParser, Namespace
from threading import Event

from asrcore.commands import DEVICE_HELP
from asrcore.training.recipe import read_recipe, recipe_names


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", metavar="RECIPE", help=f"a TOML file, or one of {', '.join(recipe_names())}")
    add("--train", metavar="CORPUS", nargs="+", action="extend", required=True)
    add("--valid", metavar="CORPUS", required=True)
    add("--out", metavar="DIR", required=True, help="the model folder; a run found here resumes")
    add("--from", dest="parent", metavar="MODEL", help="start from this model's weights")
    add(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="change a setting of the recipe, such as network.units=64",
    )
    add("--device", help=DEVICE_HELP)


def run(args: Namespace) -> int:
    recipe = read_recipe(args.recipe, args.set)
    from asrcore.training.train import train

    stop = Event()

    def stop_after_this_step(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)  # a second Ctrl-C ends it at once

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop_after_this_step)
    folder = train(
        recipe, args.train, args.valid, args.out, args.device, stop, args.parent, _command(args)
    )
    return 130 if stop.is_set() and not folder.config["run"]["finished"] else 0


def _command(args: Namespace) -> str:
    """Return the command for the model's card: all that decides the result, and no more."""
    words = ["asrcore", "train", args.recipe]
    if args.parent:
        words += ["--from", args.parent]
    words += ["--train", *args.train, "--valid", args.valid]
    for setting in args.set:
        words += ["--set", setting]
    return shlex.join(words)
