"""What the training loop needs to know about a kind of network."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TypeVar

import torch
from torch import Tensor, nn

from asrcore.corpora.account import Account
from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import Corpus, training_keys
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH, ENGLISH_PHONES, Alphabet
from asrcore.networks.build import from_table
from asrcore.networks.precision import has_bfloat16
from asrcore.registry import task_kind
from asrcore.training.metrics import Metrics, Scores
from asrcore.training.recipe import Recipe, Training

T = TypeVar("T")


@dataclass(frozen=True)
class Sources:
    """Where a run's data lies, and what is known of its language."""

    train: Sequence[Path]
    valid: Path
    columns: Columns | None = None  # of every table among them
    language: str | None = None  # None if nobody named one: the text must then look like English
    parents_alphabet: Alphabet | None = None

    def training_corpora(self) -> list[Corpus]:
        return [read_corpus(path, "train", self.columns) for path in self.train]

    def validation_corpus(self) -> Corpus:
        return read_corpus(self.valid, "dev", self.columns)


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
    english_only = True

    def __init__(self, recipe: Recipe, sources: Sources, device: torch.device) -> None:
        self.recipe, self.device = recipe, device
        self.training: Training = from_table(Training, "training", recipe["training"])
        self.float16 = self.training.half_precision and device.type == "cuda"
        self.bfloat16 = self.training.half_precision and has_bfloat16(device)
        self.trained_on: list[str] = []  # the lines of trained-on.txt.gz
        self.fingerprint = ""  # a hash of the training data; a run resumes only if it is the same
        self.accounts: list[Account] = []  # one for each training corpus
        self.validation_account: Account | None = None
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

    def write_extras(self, folder: Path) -> None:  # noqa: B027
        """Write any files that the model needs beside its weights, before the first step."""

    def example_log_probs(self) -> Tensor | None:
        """Return the example clip's log posteriors (steps, labels), if the task keeps them."""
        return None

    def record_corpora(self, training: Sequence[Corpus], validation: Corpus) -> None:
        """Note the corpora as they are used, that is, without what had to be left out."""
        utterances = [utterance for corpus in training for utterance in corpus.utterances]
        self.trained_on = [key for utterance in utterances for key in training_keys(utterance)]
        self.accounts = [corpus.account for corpus in training]
        self.validation_account = validation.account
        self.add_to_fingerprint(Corpus("", utterances).fingerprint().encode())

    def add_to_fingerprint(self, content: bytes) -> None:
        self.fingerprint = hashlib.sha256(self.fingerprint.encode() + content).hexdigest()[:24]

    @property
    def left_out(self) -> dict[str, str]:
        """Return the reason for each utterance that was left out of training or validation."""
        accounts = filter(None, [self.validation_account, *self.accounts])
        return {key: why for account in accounts for key, why in account.left_out.items()}

    def read_options(self, options_class: type[T]) -> T:
        """Return the `[task]` table, without its `kind`, as an instance of this dataclass."""
        table = {key: value for key, value in self.recipe["task"].items() if key != "kind"}
        return from_table(options_class, "task", table)

    def autocast(self) -> torch.autocast:
        """Return the context for the network's forward pass. Features and loss stay outside it."""
        if self.bfloat16:
            return torch.autocast("cpu", torch.bfloat16)
        return torch.autocast("cuda", torch.float16, enabled=self.float16)


def require_utterances(corpora: Sequence[Corpus], use: str) -> None:
    """Refuse corpora in which nothing is left, and say why."""
    if not any(corpus.utterances for corpus in corpora):
        accounts = "; ".join(line for c in corpora for line in c.account.lines(most_details=1))
        raise InputError(f"no usable utterance to {use} on. {accounts}")


def build_task(
    recipe: Recipe,
    train: Sequence[Path],
    valid: Path,
    device: torch.device,
    columns: Columns | None = None,
    language: str | None = None,
    parents_alphabet: Alphabet | None = None,
) -> Task:
    task_class: type[Task] = resolve_name(task_kind(recipe["task"]).task)
    if task_class.english_only and language not in (None, ENGLISH):
        raise InputError(
            f"--language {language}: this recipe learns English phonemes; choose a CTC recipe"
        )
    return task_class(recipe, Sources(train, valid, columns, language, parents_alphabet), device)
