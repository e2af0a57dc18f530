"""The training loop. A task gives it batches, a loss and validation scores."""

import math
import sys
import time
from collections.abc import Sequence
from threading import Event

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from asrcore.training.checkpoint import Run
from asrcore.training.distributed import all_reduce, rank, world_size
from asrcore.training.metrics import MetricSums
from asrcore.training.recipe import Training
from asrcore.training.tasks.task import BatchLoss, Task

MAX_SKIPPED_STEPS = 50  # in a row, before a run counts as diverged
# The example clip is kept at steps that lie ever further apart, as networks change fastest early.
EXAMPLE_STEPS = frozenset(round(1.5**n) for n in range(4, 60))


class TaskLoss(nn.Module):
    """Presents a task as a module, since `DistributedDataParallel` must see each forward pass."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task, self.network = task, task.network

    def forward(self, rows: Sequence[int]) -> BatchLoss:
        return self.task.compute_loss(rows)


def build_optimiser(network: nn.Module, training: Training) -> torch.optim.Optimizer:
    matrices = [p for p in network.parameters() if p.dim() > 1]
    biases_and_norms = [p for p in network.parameters() if p.dim() <= 1]
    groups = [
        {"params": matrices, "weight_decay": training.weight_decay},
        {"params": biases_and_norms, "weight_decay": 0.0},
    ]
    if training.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=training.momentum, nesterov=training.momentum > 0)
    return torch.optim.AdamW(groups, betas=(training.momentum, 0.98), fused=True)


def set_training_mode(model: nn.Module, training: Training) -> None:
    model.train()
    if training.freeze_batch_norm:
        for layer in model.modules():
            if isinstance(layer, nn.BatchNorm1d):
                layer.eval()


def fit(run: Run, stop: Event) -> None:
    """Train until the schedule ends or `stop` is set, and save the run."""
    task, training, optimiser, clock = run.task, run.task.training, run.optimiser, run.clock
    if clock.step == 0:
        _keep_example(run)
        if "parent" not in run.facts:
            task.initialise()
    model: nn.Module = TaskLoss(task)
    if world_size() > 1:
        model = DistributedDataParallel(model)
    scaler = torch.amp.GradScaler("cuda", init_scale=4096, enabled=task.float16)

    batches, metrics = task.batches(clock.epoch), MetricSums()
    clock.batch = min(clock.batch, len(batches) - 1)  # a reordered corpus may fill one batch fewer
    skipped_steps, stopping, last_saved = 0, False, time.monotonic()
    bar = _progress_bar(run.progress)
    while not (run.finished or stopping):
        began, began_cpu = time.perf_counter(), time.process_time()

        # The seed and the learning rate follow from the step, so a resumed run repeats them.
        torch.manual_seed(hash((training.seed, clock.step, rank())))
        for group in optimiser.param_groups:
            group["lr"] = training.rate(clock.step, run.progress)

        # Forward and backward. A rank that a small batch leaves without rows must still join the
        # all-reduce of the gradients, so it runs one row that counts for nothing.
        set_training_mode(model, training)
        optimiser.zero_grad()
        batch = batches[clock.batch]
        rows = batch[rank() :: world_size()]
        result: BatchLoss = model(rows or batch[:1])
        share = 1 if rows else 0
        weight, speech = all_reduce(task.device, share * result.weight, share * result.seconds)
        # The ranks' gradients are averaged, and multiplying by their number makes that a sum.
        scaler.scale(share * world_size() * result.total / max(weight, 1e-9)).backward()

        # Clip and update. An overflowed gradient would make every weight NaN, so it is skipped.
        scaler.unscale_(optimiser)
        norm = float(nn.utils.clip_grad_norm_(model.parameters(), training.clip))
        if math.isfinite(norm):
            optimiser.step()
            if run.parents_weights:
                _pull_to_parent(run)
            metrics.add(result.metrics | {"gradient_norm": (norm, 1)})
            skipped_steps = 0
        else:
            skipped_steps += 1
        if skipped_steps >= MAX_SKIPPED_STEPS:
            run.give_up()
        scaler.update()

        # All ranks must agree on the time and on stopping, or one would wait for ever.
        seconds, cpu_seconds, stopping_ranks = all_reduce(
            task.device,
            (time.perf_counter() - began) / world_size(),
            time.process_time() - began_cpu,
            stop.is_set(),
        )
        stopping = stopping_ranks > 0
        epochs_before = clock.epochs
        clock.advance(len(batches), speech, seconds, cpu_seconds)
        clock.progress = run.progress
        if clock.batch == 0:
            batches = task.batches(clock.epoch)

        # Validate and save.
        if rank() == 0:
            bar.update(int(1000 * clock.progress) - bar.n)
            if clock.step in EXAMPLE_STEPS or run.finished:
                _keep_example(run)
            if _validation_due(run, epochs_before):
                _validate(run, metrics)
                metrics = MetricSums()
            if time.monotonic() - last_saved > training.checkpoint_seconds:
                run.save()
                last_saved = time.monotonic()
    bar.close()
    if rank() == 0:
        run.save()


@torch.no_grad()
def _pull_to_parent(run: Run) -> None:
    """Decay the weights towards the parent's, and not towards zero (L2-SP; Li et al., 2018).

    What the new speech keeps asking for stays, and changes that it can do without fade away.
    """
    training = run.task.training
    share = training.pull_to_parent * run.optimiser.param_groups[0]["lr"] / training.learning_rate
    for weights, parents in zip(run.task.network.parameters(), run.parents_weights, strict=True):
        weights.lerp_(parents, share)


def _validation_due(run: Run, epochs_before: float) -> bool:
    """Return whether to validate now: at even intervals, and before the first at powers of two."""
    clock, per_epoch = run.clock, run.task.training.validations_per_epoch
    intervals = int(clock.epochs * per_epoch)
    early = intervals == 0 and clock.step >= 16 and clock.step.bit_count() == 1
    return early or intervals > int(epochs_before * per_epoch) or run.finished


@torch.no_grad()
def _validate(run: Run, metrics: MetricSums) -> None:
    """Record and print the validation scores, with the training metrics since the last ones."""
    run.task.network.eval()
    scores = run.task.validate()
    learning_rate = run.optimiser.param_groups[0]["lr"]
    run.record({"train": metrics.means() | {"learning_rate": learning_rate}} | scores)
    run.write_progress()

    clock = run.clock
    shown = [f"{k} {v:.3f}" for k, v in scores.get("valid", {}).items() if "squared" not in k]
    left = tqdm.format_interval(clock.seconds * (1 / clock.progress - 1))
    line = f"epoch {clock.epochs:.2f}, step {clock.step}: {', '.join(shown)}; {left} left"
    tqdm.write(line, file=sys.stderr)


@torch.no_grad()
def _keep_example(run: Run) -> None:
    run.task.network.eval()
    if (log_probs := run.task.example_log_probs()) is not None:
        run.examples[str(run.clock.step)] = log_probs.half().cpu().contiguous()


def _progress_bar(progress: float) -> tqdm:
    return tqdm(
        total=1000,
        initial=int(1000 * progress),
        bar_format="{percentage:3.0f}%|{bar:20}| {elapsed} gone, {remaining} left",
        smoothing=0.02,
        disable=None if rank() == 0 else True,  # None shows it on a terminal only
    )
