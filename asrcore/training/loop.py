"""The one training loop. A task gives it examples, a loss and scores."""

import math
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from threading import Event
from typing import Any

import torch
from tqdm import tqdm

from asrcore.errors import InputError
from asrcore.training.checkpoint import Run
from asrcore.training.recipe import Training
from asrcore.training.team import Team

MOST_BAD_STEPS = 50  # in a row, before a run counts as diverged
# Each about 1.5 times the last: networks change fastest at the start.
EXAMPLE_STEPS = frozenset(round(1.5**n) for n in range(4, 60))


def build_optimiser(network: torch.nn.Module, training: Training) -> torch.optim.Optimizer:
    weights = [p for p in network.parameters() if p.dim() > 1]
    others = [p for p in network.parameters() if p.dim() <= 1]
    groups = [
        {"params": weights, "weight_decay": training.weight_decay},
        {"params": others, "weight_decay": 0.0},  # biases and norms
    ]
    if training.optimiser == "sgd":
        return torch.optim.SGD(groups, momentum=training.momentum, nesterov=training.momentum > 0)
    return torch.optim.AdamW(groups, betas=(training.momentum, 0.98), fused=True)


class Loop:
    def __init__(self, run: Run, team: Team, stop: Event) -> None:
        self.run, self.team, self.stop = run, team, stop
        self.task, self.training = run.task, run.task.training
        self.parameters = list(self.task.network.parameters())
        self.scaler = torch.amp.GradScaler("cuda", init_scale=4096, enabled=self.task.float16)
        self.totals: dict[str, list[Any]] = defaultdict(lambda: [0.0, 0.0])
        self.bad_steps = 0
        self.stopping = False

    @property
    def finished(self) -> bool:
        limit = self.training.stop_after_cpu_minutes * 60 or math.inf
        return self._progress() >= 1 or self.run.clock.cpu_seconds >= limit

    def train(self) -> None:
        """Until the schedule ends or `stop` is set."""
        clock, saved = self.run.clock, time.monotonic()
        bar = tqdm(
            total=1000,
            initial=int(1000 * self._progress()),
            bar_format="{percentage:3.0f}%|{bar:20}| {elapsed} gone, {remaining} left",
            smoothing=0.02,
            disable=None if self.team.leads else True,
        )
        if clock.step == 0:
            self._keep_example()
            if "parent" not in self.run.facts:
                self.task.begin()
        plan = self.task.plan(clock.epoch)
        while not (self.finished or self.stopping):
            before = clock.epochs
            self._step(plan[clock.batch])
            clock.step, clock.batch = clock.step + 1, clock.batch + 1
            clock.epochs = clock.epoch + clock.batch / len(plan)
            clock.progress = self._progress()
            if clock.batch == len(plan):
                clock.epoch, clock.batch = clock.epoch + 1, 0
                plan = self.task.plan(clock.epoch)

            bar.update(int(1000 * clock.progress) - bar.n)
            if clock.step in EXAMPLE_STEPS or self.finished:
                self._keep_example()
            if self._validation_due(before):
                self._validate()
            if self.team.leads and time.monotonic() - saved > self.training.checkpoint_seconds:
                self.run.write_checkpoint()
                self.run.write_model(finished=False)
                saved = time.monotonic()
        bar.close()

    def _step(self, batch: Sequence[int]) -> None:
        clock, team, optimiser = self.run.clock, self.team, self.run.optimiser
        began, began_cpu = time.perf_counter(), time.process_time()
        torch.manual_seed(hash((self.training.seed, clock.step, team.rank)))
        for group in optimiser.param_groups:
            group["lr"] = self.training.rate(clock.step, self._progress())

        self.task.network.train()
        optimiser.zero_grad()
        rows = team.share(batch)
        measured = self.task.measure(rows) if len(rows) else None
        weight, speech = team.add_up(*((measured.weight, measured.seconds) if measured else (0, 0)))
        if measured:
            self.scaler.scale(measured.loss / max(weight, 1e-9)).backward()
        team.add_up_gradients(self.parameters)
        self.scaler.unscale_(optimiser)
        norm = float(torch.nn.utils.clip_grad_norm_(self.parameters, self.training.clip))

        # An overflowed gradient would turn every weight into NaN, so its step is left out.
        self.bad_steps = 0 if math.isfinite(norm) else self.bad_steps + 1
        if self.bad_steps >= MOST_BAD_STEPS:
            raise InputError("training diverged; start again with a lower training.learning_rate")
        if not self.bad_steps:
            optimiser.step()
            metrics = (measured.metrics if measured else {}) | {"gradient_norm": (norm, 1)}
            for name, pair in metrics.items():
                self.totals[name] = [a + b for a, b in zip(self.totals[name], pair, strict=True)]
        self.scaler.update()

        # The processes agree on the time and on stopping, or one would wait for ever.
        seconds, cpu_seconds, stops = team.add_up(
            (time.perf_counter() - began) / team.size,
            time.process_time() - began_cpu,
            self.stop.is_set(),
        )
        clock.hours += speech / 3600
        clock.seconds += seconds
        clock.cpu_seconds += cpu_seconds
        self.stopping = stops > 0

    def _progress(self) -> float:
        clock, training = self.run.clock, self.training
        by_time = clock.seconds / (training.minutes * 60 or math.inf)
        return min(max(clock.epochs / training.epochs, by_time), 1.0)

    def _validation_due(self, epochs_before: float) -> bool:
        clock, rate = self.run.clock, self.training.validations_per_epoch
        point = int(clock.epochs * rate)
        early = point == 0 and clock.step >= 16 and clock.step.bit_count() == 1
        return early or point > int(epochs_before * rate) or self.finished

    @torch.no_grad()
    def _validate(self) -> None:
        totals, self.totals = self.totals, defaultdict(lambda: [0.0, 0.0])
        if not self.team.leads:
            return
        train = {name: float(total / count) for name, (total, count) in totals.items() if count}
        train["learning_rate"] = self.run.optimiser.param_groups[0]["lr"]
        self.task.network.eval()
        scores = self.task.validate()
        self.run.record({"train": train} | scores)
        self.run.write_progress()

        clock = self.run.clock
        shown = [f"{k} {v:.3f}" for k, v in scores.get("valid", {}).items() if "squared" not in k]
        left = tqdm.format_interval(clock.seconds * (1 / clock.progress - 1))
        line = f"epoch {clock.epochs:.2f}, step {clock.step}: {', '.join(shown)}; {left} left"
        tqdm.write(line, file=sys.stderr)

    @torch.no_grad()
    def _keep_example(self) -> None:
        self.task.network.eval()
        if (log_probs := self.task.example()) is not None:
            self.run.examples[str(self.run.clock.step)] = log_probs.half().cpu().contiguous()
