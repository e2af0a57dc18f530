"""Start a run in a folder, or carry on with the one that is there."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from threading import Event
from typing import Any

import torch
from filelock import FileLock, Timeout

from asrcore.corpora.account import abridged
from asrcore.corpora.columns import Columns
from asrcore.devices import choose_device
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH, Alphabet
from asrcore.language.identification import language_code
from asrcore.networks.build import from_table
from asrcore.store import TRAINING_LOCK, ModelFolder, find_model
from asrcore.training.checkpoint import CHECKPOINT, SKIPPED, Run
from asrcore.training.distributed import broadcast, process_group, rank, world_size
from asrcore.training.loop import build_optimiser, fit
from asrcore.training.parent import (
    adapts,
    describe_parent,
    inherit,
    inherit_decoder,
    recipe_for_parent,
)
from asrcore.training.recipe import Recipe, RequestedRecipe, Training, flatten
from asrcore.training.resume import (
    check_same_inputs,
    differences,
    find_saved_run,
    language_to_resume,
    recipe_to_resume,
)
from asrcore.training.tasks.task import Task, build_task


def train(
    recipe: Recipe,
    corpora: Sequence[str | Path],
    valid: str | Path,
    out: str | Path,
    device: str | None = None,
    stop: Event | None = None,
    parent: str | Path | None = None,
    command: str | None = None,
    columns: Columns | None = None,
    on_start: Callable[[], object] = lambda: None,
    language: str | None = None,
) -> ModelFolder:
    """Train to the end of the recipe's schedule, or until `stop` is set.

    The network starts from the weights of the model `parent`, if one is named. The folder records
    that, and the `command` that asked for the run. `columns` names the columns of the corpora's
    tables. `on_start` is called when the corpora have been read, just before the first step.
    `language` is the code of the speech's language. By default it is that of the run which is
    resumed, or of the parent, or else English.
    """
    request = recipe if isinstance(recipe, RequestedRecipe) else RequestedRecipe(recipe)
    parent_folder = find_model(parent) if parent else None
    parents_alphabet = Alphabet.of(parent_folder) if parent_folder else None
    language = None if language is None else language_code(language)
    out = Path(out).absolute()
    if adapts(request):
        recipe_for_parent(request, parent_folder, language)  # to refuse before the folder is made
    with (
        process_group(choose_device(device)) as own_device,
        _locked(out) if rank() == 0 else nullcontext(),
    ):
        # Only rank 0 looks into the folder, since other machines may not see its disk.
        saved = find_saved_run(out) if rank() == 0 else None
        language = broadcast(language_to_resume(saved, language) if saved else language)
        if language is None and parents_alphabet and parents_alphabet.language != ENGLISH:
            language = parents_alphabet.language
        if adapts(request):
            request = recipe_for_parent(request, parent_folder, language)
        recipe = broadcast(recipe_to_resume(saved, request) if saved else dict(request))
        if kept := differences(flatten(recipe), flatten(request)):
            _print(f"keeping the recipe saved in {out}, which differs in {abridged(kept)}")

        torch.manual_seed(from_table(Training, "training", recipe["training"]).seed)
        paths = list(map(Path, corpora))
        task = build_task(
            recipe, paths, Path(valid), own_device, columns, language, parents_alphabet
        )
        optimiser = build_optimiser(task.network, task.training)
        run = Run(out, task, optimiser, _describe(task) | {"shipped_recipe": request.shipped})
        if command:
            run.facts["command"] = command
        if parent_folder:
            run.facts["parent"] = describe_parent(parent_folder)
        if saved:
            check_same_inputs(saved, run)
            if "fingerprint" not in saved.config["run"]:
                _print(
                    f"{out} is from an older release: its data is compared by name and size only"
                )
        if broadcast(saved and saved.config["run"].get("finished")):
            _print(f"{out} has finished training already")
            return ModelFolder(out)

        if parent_folder:
            inherit(task, parent_folder)
            if task.training.pull_to_parent:
                run.parents_weights = [p.detach().clone() for p in task.network.parameters()]
        has_checkpoint = saved and (out / CHECKPOINT).exists()
        if checkpoint := broadcast((out / CHECKPOINT).read_bytes() if has_checkpoint else b""):
            run.resume(checkpoint)
        on_start()
        if rank() == 0:
            run.write_progress()
            run.write_inputs()
            if parent_folder and adapts(request) and _same_language(task, parent_folder):
                inherit_decoder(out, parent_folder)
            task.write_extras(out)
        _print_start(run)

        fit(run, stop or Event())
        _print(f"wrote {out}" if run.finished else "stopped; the same command resumes")
    return ModelFolder(out)


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """Create the folder, and keep any other trainer out of it."""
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


def _same_language(task: Task, parent: ModelFolder) -> bool:
    return task.alphabet.language == Alphabet.of(parent).language


def _describe(task: Task) -> dict[str, Any]:
    """Return what the config records of a run, apart from its progress."""
    device = task.device
    reasons = [reason for account in task.accounts for reason in account.left_out.values()]
    return task.facts | {
        "parameters": sum(p.numel() for p in task.network.parameters()),
        "skipped": len(reasons),
        "skipped_by_cause": Counter(reason.partition(": ")[0] for reason in reasons),
        "fingerprint": task.fingerprint,
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "processes": world_size(),
    }


def _print_start(run: Run) -> None:
    task, facts = run.task, run.facts
    for account in task.accounts:
        _print("training on " + "\n  ".join(account.lines()))
    if task.validation_account:
        _print("validating on " + "\n  ".join(task.validation_account.lines()))
    if task.left_out:
        _print(f"all that was left out is listed in {run.folder / SKIPPED}")
    if task.alphabet.language != ENGLISH:
        letters = task.alphabet.labels[2:]
        _print(
            f"language {task.alphabet.language}: {len(letters):,} letters, {abridged(letters, 60)}"
        )
    start = f"resuming at step {run.clock.step}" if run.clock.step else "starting"
    speech = f", {facts['hours']:.2f} h of speech" if facts.get("hours") else ""
    _print(f"{start}: {facts['parameters']:,} weights{speech}, on {facts['device']}")


def _print(line: str) -> None:
    if rank() == 0:
        print(line, file=sys.stderr, flush=True)
