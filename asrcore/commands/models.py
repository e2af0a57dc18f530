"""`asrcore models`: every model, and whether it is ready."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NamedTuple

from asrcore.errors import InputError
from asrcore.recognition.baselines.catalogue import add_model, outside_names, remove_model
from asrcore.recognition.models import default_model, describe_folder, model_info, model_to_add
from asrcore.registry import task_kind
from asrcore.store import HISTORY, HISTORY_COLUMNS, model_paths, open_model


class Row(NamedTuple):
    model: str
    task: str
    parameters: int | None
    hours: float | None
    status: str


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--add",
        metavar="OWNER/NAME|DIR",
        help="list a Hugging Face CTC or Whisper model from now on",
    )
    parser.add_argument("--remove", metavar="NAME", help="stop listing an added model")


def run(args: Namespace) -> int:
    if args.remove:
        remove_model(args.remove)
    if args.add:
        add_model(model_to_add(args.add))
    try:
        default = default_model()
    except InputError:  # with every model damaged, this list is what says why
        default = ""
    rows = [_folder_row(path, default) for path in model_paths()]
    for info in map(model_info, outside_names()):
        status = info.missing() or "ready"
        rows.append(Row(info.name, info.task, info.parameters, info.hours, status))
    if args.format == "json":
        print("\n".join(json.dumps(row._asdict()) for row in rows))
        return 0

    width = max(len(row.model) for row in rows)
    print(f"{'model':<{width}}  {'task':<12}{'weights':>12}{'hours':>9}  status")
    for row in rows:
        weights = f"{row.parameters:,}" if row.parameters else ""
        hours = format(row.hours, ".1f" if row.hours < 10 else ",.0f") if row.hours else ""
        print(f"{row.model:<{width}}  {row.task:<12}{weights:>12}{hours:>9}  {row.status}")
    return 0


def _folder_row(path: Path, default: str) -> Row:
    try:
        folder = open_model(path)
        folder.read(HISTORY, _check_heading)
    except InputError as error:
        return Row(path.name, "", None, None, str(error))
    run = folder.config["run"]
    if run.get("diverged"):
        status = "diverged"
    elif not run.get("finished"):
        trained = f"{run.get('progress', 0):.0%} trained"
        status = trained if folder.has_weights else "unfinished, with no weights saved"
    elif not folder.has_weights:
        status = "curves only"
    elif task_kind(folder.recipe["task"]).recogniser and (
        lack := describe_folder(folder).missing()
    ):
        status = lack
    else:
        status = "ready, the default" if folder.name == default else "ready"
    return Row(folder.name, folder.task, run.get("parameters"), run.get("hours"), status)


def _check_heading(history: Path) -> None:
    """Check a history without pandas, which is slow to import. A model works without one."""
    if history.exists() and not history.read_bytes().startswith(HISTORY_COLUMNS[0].encode()):
        raise ValueError("not a history")
