"""`asrcore train`: a recipe and corpora to a model folder."""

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
    folder = train(recipe, args.train, args.valid, args.out, args.device, stop)
    return 130 if stop.is_set() and not folder.config["run"]["finished"] else 0
