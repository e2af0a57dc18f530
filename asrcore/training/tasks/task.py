"""What the training loop needs to know about a kind of network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TypeVar

import torch
from torch import Tensor, nn

from asrcore.language.alphabet import ENGLISH_PHONES, Alphabet
from asrcore.networks.build import from_table
from asrcore.networks.precision import has_bfloat16
from asrcore.registry import task_kind
from asrcore.training.metrics import Metrics, Scores
from asrcore.training.recipe import Recipe, Training

T = TypeVar("T")


@dataclass(frozen=True)
class BatchLoss:
    """One batch's loss. It holds totals, not means, so that batches and ranks can be added up."""

    total: Tensor  # the gradient is that of total / weight
    weight: float  # the number of steps or utterances to average over
    seconds: float  # of speech; 0 for text
    metrics: Metrics


class Task(ABC):
    """Gives the loop a network, batches, a loss and validation scores.

    The loop seeds torch before each step, so a task that draws from torch resumes exactly.
    """

    network: nn.Module  # on `device`; its state dict is what a model folder keeps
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
        self.facts: dict[str, object] = {}  # for config.json, such as hours of speech

    @abstractmethod
    def batches(self, epoch: int) -> list[list[int]]:
        """Return one epoch's batches, as indices of examples. The same epoch gives the same."""

    @abstractmethod
    def compute_loss(self, rows: Sequence[int]) -> BatchLoss:
        """Run the network on the examples with these indices, and return their loss."""

    @abstractmethod
    def validate(self) -> Scores:
        """Return the validation scores. Gradients are off, and the network in evaluation mode."""

    def initialise(self) -> None:  # noqa: B027
        """Set any weights that depend on the data, before the first step of a new network."""

    def example_log_probs(self) -> Tensor | None:
        """Return the example clip's log posteriors (steps, labels), if the task keeps them."""
        return None

    def read_options(self, options_class: type[T]) -> T:
        """Return the `[task]` table, without its `kind`, as an instance of this dataclass."""
        table = {key: value for key, value in self.recipe["task"].items() if key != "kind"}
        return from_table(options_class, "task", table)

    def autocast(self) -> torch.autocast:
        """Return the context for the network's forward pass. Features and loss stay outside it."""
        if self.bfloat16:
            return torch.autocast("cpu", torch.bfloat16)
        return torch.autocast("cuda", torch.float16, enabled=self.float16)


def build_task(recipe: Recipe, train: Sequence[Path], valid: Path, device: torch.device) -> Task:
    task: Task = resolve_name(task_kind(recipe["task"]).task)(recipe, train, valid, device)
    return task
