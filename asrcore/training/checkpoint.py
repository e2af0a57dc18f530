"""Everything that a run must remember, and how it is written to a model folder."""

import gzip
import json
import math
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from asrcore import store
from asrcore.errors import InputError
from asrcore.files import write_whole
from asrcore.training.distributed import rank
from asrcore.training.metrics import Scores
from asrcore.training.tasks.task import Task

CHECKPOINT = "checkpoint.safetensors"
SKIPPED = "skipped.tsv"


@dataclass
class Clock:
    """Where a run stands. Its times count training steps only, not start-up or validation."""

    step: int = 0
    epoch: int = 0
    batch: int = 0  # the next one of this epoch
    epochs: float = 0.0  # the two above as one number
    hours: float = 0.0  # of speech trained on
    cpu_seconds: float = 0.0
    seconds: float = 0.0
    progress: float = 0.0  # through the schedule, from 0 to 1

    def advance(self, batches: int, speech: float, seconds: float, cpu_seconds: float) -> None:
        """Count one step, on `speech` seconds of speech, of an epoch of so many `batches`."""
        self.step += 1
        self.batch += 1
        self.epochs = self.epoch + self.batch / batches
        if self.batch == batches:
            self.epoch, self.batch = self.epoch + 1, 0
        self.hours += speech / 3600
        self.seconds += seconds
        self.cpu_seconds += cpu_seconds


@dataclass
class Run:
    folder: Path
    task: Task
    optimiser: torch.optim.Optimizer
    facts: dict[str, Any]
    clock: Clock = field(default_factory=Clock)
    history: list[str] = field(default_factory=list)
    examples: dict[str, Tensor] = field(default_factory=dict)
    parents_weights: list[Tensor] = field(default_factory=list)  # one for each of the network's

    @property
    def progress(self) -> float:
        """Return how far the schedule has come, from 0 to 1: by epochs or by time, if further."""
        training = self.task.training
        by_time = self.clock.seconds / (training.minutes * 60 or math.inf)
        return min(max(self.clock.epochs / training.epochs, by_time), 1.0)

    @property
    def finished(self) -> bool:
        cpu_limit = self.task.training.stop_after_cpu_minutes * 60 or math.inf
        return self.progress >= 1 or self.clock.cpu_seconds >= cpu_limit

    def record(self, scores: Scores) -> None:
        """Add a row to the history for each score."""
        clock = self.clock
        when = f"{clock.step},{clock.epochs:.4f},{clock.hours:.6g}"
        when += f",{clock.cpu_seconds:.1f},{clock.seconds:.1f}"
        for split, metrics in scores.items():
            for name, value in metrics.items():
                self.history.append(f"{when},{split},{name},{value:.5g}")

    def write_inputs(self) -> None:
        """Write what the run trains on, and what it had to leave out."""
        keys = "\n".join(self.task.trained_on).encode(errors="replace")
        write_whole(self.folder / store.TRAINED_ON, gzip.compress(keys, mtime=0))
        if lines := "".join(f"{key}\t{why}\n" for key, why in self.task.left_out.items()):
            write_whole(self.folder / SKIPPED, lines.encode(errors="replace"))
        else:
            (self.folder / SKIPPED).unlink(missing_ok=True)

    def write_progress(self, finished: bool = False) -> None:
        """Write the history and the config, which makes the folder a model folder."""
        rows = [",".join(store.HISTORY_COLUMNS), *self.history, ""]
        # On Windows a spreadsheet locks the file that it shows. The next write catches up.
        with nullcontext() if finished else suppress(PermissionError):
            write_whole(self.folder / store.HISTORY, "\n".join(rows).encode())
        clock = self.clock
        run = self.facts | {
            "finished": finished,
            # A run is complete only once its last weights are on the disk.
            "progress": round(min(clock.progress, 1 if finished else 0.99), 4),
            "steps": clock.step,
            "epochs": round(clock.epochs, 2),
            "seconds": round(clock.seconds, 1),
            "cpu_seconds": round(clock.cpu_seconds, 1),
        }
        config = {
            "format_version": store.FORMAT_VERSION,
            "recipe": self.task.recipe,
            "run": run,
            "alphabet": asdict(self.task.alphabet),
        }
        write_whole(self.folder / store.CONFIG, json.dumps(config, indent=2).encode() + b"\n")

    def save(self) -> None:
        """Write the model, and a checkpoint unless the run has finished. The config comes last."""
        state = self.task.network.state_dict()
        if not all(tensor.isfinite().all() for tensor in state.values()):
            self.give_up()
        if not self.finished:
            self._write_checkpoint()
        write_whole(self.folder / store.WEIGHTS, save({k: _half(v) for k, v in state.items()}))
        if self.examples:
            write_whole(self.folder / store.EXAMPLE, save(self.examples))
        self.write_progress(self.finished)
        if self.finished:
            (self.folder / CHECKPOINT).unlink(missing_ok=True)

    def give_up(self) -> NoReturn:
        """Record that training has diverged, and raise that."""
        self.facts["diverged"] = True
        if rank() == 0:
            self.write_progress()
        raise InputError("training diverged; start a new run with a lower training.learning_rate")

    def _write_checkpoint(self) -> None:
        """Write all that a resumed run needs as one file, so that its parts always agree."""
        notes = json.dumps({"clock": asdict(self.clock), "history": self.history}).encode()
        tensors = {"notes/json": torch.frombuffer(bytearray(notes), dtype=torch.uint8)}
        parts = {"network": self.task.network.state_dict(), "example": self.examples}
        for index, state in self.optimiser.state_dict()["state"].items():
            parts[f"optimiser {index}"] = state
        for part, values in parts.items():
            tensors |= {f"{part}/{key}": _own_copy(value) for key, value in values.items()}
        write_whole(self.folder / CHECKPOINT, save(tensors))

    def resume(self, checkpoint: bytes) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        try:
            for name, tensor in load(checkpoint).items():
                part, key = name.split("/", 1)
                parts.setdefault(part, {})[key] = tensor
            notes = json.loads(parts.pop("notes")["json"].numpy().tobytes())
        except (SafetensorError, ValueError, KeyError) as error:
            raise InputError(f"{self.folder}: {CHECKPOINT} is damaged") from error
        self.clock, self.history = Clock(**notes["clock"]), notes["history"]
        self.task.network.load_state_dict(parts.pop("network"))
        self.examples = parts.pop("example", {})
        state = {int(part.split()[1]): values for part, values in parts.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})


def _own_copy(tensor: Tensor) -> Tensor:
    # cuDNN keeps a layer's weights in one buffer, and safetensors refuses shared memory.
    return tensor.detach().to("cpu", copy=True).contiguous()


def _half(tensor: Tensor) -> Tensor:
    tensor = _own_copy(tensor)
    # The rare tensor past half precision's range, such as a ReLU layer's variance, stays as it is.
    return tensor.half() if tensor.is_floating_point() and tensor.abs().max() < 6e4 else tensor
