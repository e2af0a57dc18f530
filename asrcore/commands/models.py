"""`asrcore models`: every model, and whether it is ready."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from asrcore.errors import InputError
from asrcore.pretrained import WHISPER, find_encoder
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.models import default_model
from asrcore.store import ModelFolder, model_folders


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(args: Namespace) -> int:
    try:
        default = default_model()
    except InputError:  # with every model damaged, this list is what says why
        default = ""
    rows = [_folder_row(folder, default) for folder in model_folders()]
    for baseline in BASELINES.values():
        status = baseline.missing() or "ready"
        rows.append(_row(baseline.name, "outside", baseline.parameters, baseline.hours, status))
    if args.format == "json":
        print("\n".join(map(json.dumps, rows)))
        return 0

    width = max(len(row["model"]) for row in rows)
    print(f"{'model':<{width}}  {'task':<12}{'weights':>12}{'hours':>9}  status")
    for row in rows:
        weights = f"{row['parameters']:,}" if row["parameters"] else ""
        hours = f"{row['hours']:,.{int(row['hours'] < 10)}f}" if row["hours"] else ""
        print(f"{row['model']:<{width}}  {row['task']:<12}{weights:>12}{hours:>9}  {row['status']}")
    return 0


def _folder_row(folder: ModelFolder, default: str) -> dict[str, Any]:
    try:
        folder.check()
        folder.check_history()
    except InputError as error:
        return _row(folder.name, "", None, None, str(error))
    run, features = folder.config["run"], folder.recipe.get("features", {})
    if not run.get("finished"):
        status = f"{run.get('progress', 0):.0%} trained"
    elif not folder.has_weights:
        status = "curves only"
    elif features.get("kind") == "whisper" and not find_encoder(features.get("encoder", WHISPER)):
        status = "run `asrcore download whisper-encoder`"
    else:
        status = "ready, the default" if folder.name == default else "ready"
    return _row(folder.name, folder.task, run.get("parameters"), run.get("hours"), status)


def _row(*values: Any) -> dict[str, Any]:
    return dict(zip(("model", "task", "parameters", "hours", "status"), values, strict=True))
