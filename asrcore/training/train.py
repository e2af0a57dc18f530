"""Start a run in a folder, or carry on with the one that is there."""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import Any

import torch
from filelock import FileLock, Timeout

from asrcore.devices import choose_device
from asrcore.errors import InputError
from asrcore.networks.build import from_table
from asrcore.store import CONFIG, TRAINING_LOCK, ModelFolder, find_model
from asrcore.training.checkpoint import CHECKPOINT, SKIPPED, Run
from asrcore.training.distributed import broadcast, process_group, rank, world_size
from asrcore.training.loop import build_optimiser, fit
from asrcore.training.parent import describe_parent, inherit
from asrcore.training.recipe import Recipe, Training
from asrcore.training.tasks.task import Task, build_task

# These may differ when a run resumes; any other change would make it a different run.
FREE_SETTINGS = (
    "training.epochs",
    "training.minutes",
    "training.stop_after_cpu_minutes",
    "training.checkpoint_seconds",
    "training.validations_per_epoch",
    "augmentation.noise_folder",
    "augmentation.room_folder",
    "task.alignments",
)


def train(
    recipe: Recipe,
    corpora: Sequence[str | Path],
    valid: str | Path,
    out: str | Path,
    device: str | None = None,
    stop: Event | None = None,
    parent: str | Path | None = None,
    command: str | None = None,
) -> ModelFolder:
    """Train to the end of the recipe's schedule, or until `stop` is set.

    The network starts from the weights of the model `parent`, if one is named. The folder records
    that, and the `command` that asked for the run.
    """
    parent_folder = find_model(parent) if parent else None
    out = Path(out).absolute()
    with process_group(choose_device(device)) as own_device, ExitStack() as stack:
        earlier = None
        if rank() == 0:
            stack.enter_context(_only_trainer(out))
            earlier = _earlier_run(out, recipe)

        torch.manual_seed(from_table(Training, "training", recipe["training"]).seed)
        task = build_task(recipe, [Path(path) for path in corpora], Path(valid), own_device)
        facts = _facts(task) | ({"command": command} if command else {})
        if parent_folder:
            inherit(task, parent_folder)
            facts["parent"] = describe_parent(parent_folder)
        run = Run(out, task, build_optimiser(task.network, task.training), facts)
        if earlier and earlier.get("parent") != facts.get("parent"):
            raise InputError(f"{out}: holds a run with another parent; choose another --out")
        if earlier and earlier["data"] != run.facts["data"]:
            raise InputError(f"{out}: holds a run on other training data; choose another --out")
        if broadcast(earlier and earlier["finished"]):
            _say(f"{out} has finished training already")
            return ModelFolder(out)

        found = earlier and (out / CHECKPOINT).exists()
        if checkpoint := broadcast((out / CHECKPOINT).read_bytes() if found else b""):
            run.resume(checkpoint)
        if rank() == 0:
            run.write_progress()
            run.write_inputs()
            _report(run)

        fit(run, stop or Event())
        if rank() == 0:
            if not run.finished:
                run.write_checkpoint()
            run.write_model(run.finished)
            if run.finished:
                (out / CHECKPOINT).unlink(missing_ok=True)
            _say(f"wrote {out}" if run.finished else "stopped; the same command resumes")
    return ModelFolder(out)


@contextmanager
def _only_trainer(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / TRAINING_LOCK).acquire(timeout=1)
    except Timeout:
        raise InputError(f"{out}: another process is training here") from None
    with lock:
        for draft in out.glob(".*.draft"):  # left by a kill in the middle of a save
            draft.unlink()
        yield
    with suppress(OSError):
        (out / TRAINING_LOCK).unlink()


def _earlier_run(out: Path, recipe: Recipe) -> dict[str, Any] | None:
    """The facts of the run in `out`. Refuses a folder that this run would spoil."""
    if not (out / CONFIG).exists():
        if any(path.suffix in (".safetensors", ".gz") for path in out.iterdir()):
            raise InputError(f"{out}: holds a model without its {CONFIG}; choose another --out")
        return None
    folder = ModelFolder(out)
    old, new = _flat(folder.recipe), _flat(recipe)
    free = () if folder.config["run"]["finished"] else FREE_SETTINGS
    if changed := [k for k in old | new if old.get(k) != new.get(k) and k not in free]:
        raise InputError(f"{out}: holds a run with another {changed[0]}; choose another --out")
    return dict(folder.config["run"])


def _flat(recipe: Recipe) -> dict[str, Any]:
    return {f"{name}.{k}": value for name, table in recipe.items() for k, value in table.items()}


def _facts(task: Task) -> dict[str, Any]:
    device = task.device
    return task.facts | {
        "parameters": sum(p.numel() for p in task.network.parameters()),
        "skipped": len(task.skipped),
        "data": hashlib.sha256(repr(task.trained_on).encode()).hexdigest()[:16],
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "processes": world_size(),
    }


def _report(run: Run) -> None:
    by_reason = defaultdict(list)
    for key, why in run.task.skipped.items():
        by_reason[why.partition(":")[0]].append(key)
    for why, keys in by_reason.items():
        more = f", and more in {run.folder / SKIPPED}" if len(keys) > 5 else ""
        _say(f"skipped {len(keys)} ({why}): {', '.join(keys[:5])}{more}")
    start = f"resuming at step {run.clock.step}" if run.clock.step else "starting"
    speech = f", {run.facts['hours']:.2f} h of speech" if run.facts.get("hours") else ""
    _say(f"{start}: {run.facts['parameters']:,} weights{speech}, on {run.facts['device']}")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
