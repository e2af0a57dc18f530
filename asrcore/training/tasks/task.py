"""What the training loop needs to know about a kind of network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from torch import Tensor

from asrcore.language.alphabet import ENGLISH_PHONES, Alphabet
from asrcore.networks.build import from_table
from asrcore.networks.precision import has_bfloat16
from asrcore.registry import task_kind
from asrcore.training.recipe import Recipe, Training

Scores = dict[str, dict[str, float]]  # split -> metric -> value
Metrics = dict[str, tuple[Tensor | float, Tensor | float]]  # name -> (total, count)


@dataclass(frozen=True)
class Measured:
    """One batch's loss. Totals, not means, so that batches and processes can be added up."""

    loss: Tensor  # a total; the gradient is that of loss / weight
    weight: float
    seconds: float  # of speech; 0 for text
    metrics: Metrics


class Task(ABC):
    """Gives the loop a network, batches, a loss and validation scores.

    The loop seeds torch before each step, so a task that draws from torch resumes exactly.
    """

    network: Any  # a module on `device`; its state dict is what a model folder keeps
    alphabet: Alphabet = ENGLISH_PHONES  # its output labels, which the folder keeps too

    def __init__(
        self, recipe: Recipe, train: Sequence[Path], valid: Path, device: torch.device
    ) -> None:
        self.recipe, self.device = recipe, device
        self.training: Training = from_table(Training, "training", recipe["training"])
        self.float16 = self.training.half_precision and device.type == "cuda"
        self.bfloat16 = self.training.half_precision and has_bfloat16(device)
        self.trained_on: list[str] = []  # utterance ids
        self.skipped: dict[str, str] = {}  # id -> why
        self.facts: dict[str, Any] = {}  # for config.json, such as hours of speech

    @abstractmethod
    def plan(self, epoch: int) -> Sequence[Sequence[int]]:
        """The batches of one epoch, as numbers of examples. The same for the same epoch."""

    @abstractmethod
    def measure(self, rows: Sequence[int]) -> Measured:
        """Run the network on these examples."""

    @abstractmethod
    def validate(self) -> Scores:
        """Called without gradients, with the network in evaluation mode."""

    def begin(self) -> None:  # noqa: B027
        """Called once, before the first step of a new run."""

    def example(self) -> Tensor | None:
        """Log posteriors of the example clip, for tasks that hear speech."""
        return None

    def options(self, make: Any) -> Any:
        """The rest of the `[task]` table, as the dataclass `make`."""
        table = {key: value for key, value in self.recipe["task"].items() if key != "kind"}
        return from_table(make, "task", table)

    def autocast(self) -> torch.autocast:
        """Wrap the network's forward pass in this, and leave features and loss outside."""
        if self.bfloat16:
            return torch.autocast("cpu", torch.bfloat16)
        return torch.autocast("cuda", torch.float16, enabled=self.float16)


def build_task(recipe: Recipe, train: Sequence[Path], valid: Path, device: torch.device) -> Task:
    task: Task = resolve_name(task_kind(recipe["task"]).task)(recipe, train, valid, device)
    return task
