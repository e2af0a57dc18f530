"""Predict the next phoneme of a stream without word breaks (Elman, 1990), and mark word starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad

from asrcore.corpora.columns import Columns
from asrcore.corpora.layouts import read_corpus
from asrcore.corpora.texts import read_lines
from asrcore.decoding.pprnn.indications import LOOK_AHEAD
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_UNITS
from asrcore.language.phoneme_streams import Stream, Text
from asrcore.networks.build import build_network, expect
from asrcore.networks.elman import Elman
from asrcore.training.metrics import Metrics, MetricSums, Scores
from asrcore.training.recipe import Recipe
from asrcore.training.tasks.task import BatchLoss, Sources, Task

VALID_ROWS = 512


@dataclass(frozen=True)
class Options:
    rows: int = 128  # in a batch
    steps: int = 128  # in a row
    look_ahead: int = LOOK_AHEAD
    boundary_weight: float = 1.0
    vocabulary: int = 0  # if set, the stream is this many of the commonest words, in random order
    random_words: int = 500_000  # the length of such a stream

    def __post_init__(self) -> None:
        if not self.rows or self.steps < self.look_ahead + 16:
            raise ValueError("needs a row, and 16 more steps than the look-ahead")


class Rows:
    """A stream on the device, cut into rows that each look like a whole utterance."""

    def __init__(self, stream: Stream, options: Options, device: torch.device) -> None:
        self.labels = torch.from_numpy(stream.labels).to(device)
        self.starts = torch.from_numpy(stream.starts_word).to(device)
        self.steps = torch.arange(options.steps, device=device)
        self.room = options.steps - options.look_ahead

    def __len__(self) -> int:
        return len(self.labels) // len(self.steps)

    def at(self, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """Return labels and word starts, each (rows, steps): whole words, then silence."""
        where = (offsets.to(self.steps.device)[:, None] + self.steps) % len(self.labels)
        # Move each row on to the start of a word, and end it before the last word that starts.
        where = (where + self.starts[where].byte().argmax(1, keepdim=True)) % len(self.labels)
        starts = self.starts[where]
        end = (starts * self.steps)[:, : self.room].amax(1, keepdim=True)
        return self.labels[where].long() * (self.steps < end), starts


class NextSymbolTask(Task):
    """The network has an output per phoneme, and a last one for the boundary."""

    def __init__(self, recipe: Recipe, sources: Sources, device: torch.device) -> None:
        super().__init__(recipe, sources, device)
        self.options = options = self.read_options(Options)
        self.network = expect(
            build_network(recipe["network"], inputs=FRAME_UNITS, outputs=FRAME_UNITS + 1), Elman
        )
        self.network.to(device)

        rng = np.random.default_rng(self.training.seed)
        valid_text = Text.of(_lines(sources.valid, sources.columns))
        text = Text.of(line for path in sources.train for line in _lines(path, sources.columns))
        self.trained_on = [path.name for path in sources.train]
        if options.vocabulary and len(text.words):
            words = text.commonest(options.vocabulary)
            text = Text.drawn_from(words, options.random_words, rng)
            valid_text = Text.drawn_from(words, 10_000, rng)
            self.facts["words"] = " ".join(words)
        self.train, self.valid = (Rows(t.stream(rng), options, device) for t in (text, valid_text))
        for rows, name in ((self.train, sources.train[0]), (self.valid, sources.valid)):
            if not rows:
                raise InputError(f"{name}: too little English text for {options.steps} phonemes")
        self.facts |= {"text_words": len(text.words), "phonemes": len(self.train.labels)}
        self.add_to_fingerprint(self.train.labels.cpu().numpy().tobytes())

    def batches(self, epoch: int) -> list[list[int]]:
        order = np.random.default_rng((self.training.seed, epoch)).permutation(len(self.train))
        size = self.options.rows
        return [order[i : i + size].tolist() for i in range(0, len(order), size)]

    def compute_loss(self, rows: Sequence[int]) -> BatchLoss:
        steps = self.options.steps
        offsets = torch.tensor(rows) * steps + torch.randint(steps, (len(rows),))
        return self._loss(*self.train.at(offsets))

    def validate(self) -> Scores:
        rows = torch.linspace(0, len(self.valid) - 1, min(len(self.valid), VALID_ROWS)).long()
        metrics = self._loss(*self.valid.at(rows * self.options.steps)).metrics
        scores = MetricSums().add(metrics).means()
        return {"valid": scores | {"perplexity": float(np.exp(scores["loss"]))}}

    def _loss(self, labels: Tensor, starts: Tensor) -> BatchLoss:
        with self.autocast():
            logits, _ = self.network(pad(labels, (1, -1)))  # silence, then all but the last
        predicted = logits[..., :FRAME_UNITS].float()
        real = labels > 0  # the rest is the silence after the last word
        loss = cross_entropy(
            predicted.flatten(0, 1), labels.flatten(), ignore_index=0, reduction="sum"
        )

        # Phoneme i is read at step i + 1, and its boundary is scored once the look-ahead is read.
        delay = 1 + self.options.look_ahead
        boundary, starts = logits[:, delay:, FRAME_UNITS].float(), starts[:, :-delay]
        scored = real[:, :-delay]
        boundary_loss = binary_cross_entropy_with_logits(
            boundary, starts.float(), scored.float(), reduction="sum"
        )
        wrong = ((boundary > 0) != starts) & scored
        metrics: Metrics = {
            "loss": (loss.detach(), real.sum()),
            "accuracy": (((predicted.argmax(2) == labels) & real).sum(), real.sum()),
            "parsing_errors": (wrong[:, 1:].sum(), (starts & scored)[:, 1:].sum()),
        }
        total = loss + self.options.boundary_weight * boundary_loss
        return BatchLoss(total, labels.numel(), 0.0, metrics)


def _lines(path: Path, columns: Columns | None) -> Iterable[str]:
    if columns:  # then it is a table, and not plain text
        return (utterance.text for utterance in read_corpus(path, columns=columns).utterances)
    return read_lines(path)
