"""Predict the next phoneme in a stream with no word breaks, and say where words began."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad

from asrcore.corpora.texts import read_lines
from asrcore.decoding.pprnn.indications import LOOK_AHEAD
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_UNITS
from asrcore.language.phoneme_streams import Stream, Text
from asrcore.networks.build import build_network
from asrcore.training.recipe import Recipe
from asrcore.training.tasks.task import Measured, Metrics, Scores, Task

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
        """Labels and word starts, (rows, steps): whole words, then silence to look ahead into."""
        where = (offsets.to(self.steps.device)[:, None] + self.steps) % len(self.labels)
        where = (where + self.starts[where].byte().argmax(1, keepdim=True)) % len(self.labels)
        starts = self.starts[where]
        end = (starts * self.steps)[:, : self.room].amax(1, keepdim=True)
        return self.labels[where].long() * (self.steps < end), starts


class NextSymbolTask(Task):
    """The network has an output per phoneme, and a last one for the boundary."""

    def __init__(
        self, recipe: Recipe, train: Sequence[Path], valid: Path, device: torch.device
    ) -> None:
        super().__init__(recipe, train, valid, device)
        self.settings = options = self.options(Options)
        self.network = build_network(recipe["network"], inputs=FRAME_UNITS, outputs=FRAME_UNITS + 1)
        self.network.to(device)

        rng = np.random.default_rng(self.training.seed)
        unseen = Text.of(read_lines(valid))
        text = Text.of(line for path in train for line in read_lines(path))
        self.trained_on = [*(path.name for path in train), f"{len(text.words)} words"]
        if options.vocabulary and len(text.words):
            words = text.commonest(options.vocabulary)
            text = Text.drawn_from(words, options.random_words, rng)
            unseen = Text.drawn_from(words, 10_000, rng)
            self.facts["words"] = " ".join(words)
        self.train, self.valid = (Rows(t.stream(rng), options, device) for t in (text, unseen))
        for rows, name in ((self.train, train[0]), (self.valid, valid)):
            if not rows:
                raise InputError(f"{name}: too little English text for {options.steps} phonemes")
        self.facts |= {"text_words": len(text.words), "phonemes": len(self.train.labels)}

    def plan(self, epoch: int) -> Sequence[Sequence[int]]:
        order = np.random.default_rng((self.training.seed, epoch)).permutation(len(self.train))
        size = self.settings.rows
        return [order[i : i + size].tolist() for i in range(0, len(order), size)]

    def measure(self, rows: Sequence[int]) -> Measured:
        steps = self.settings.steps
        offsets = torch.tensor(rows) * steps + torch.randint(steps, (len(rows),))
        return self._measure(*self.train.at(offsets))

    def validate(self) -> Scores:
        rows = torch.linspace(0, len(self.valid) - 1, min(len(self.valid), VALID_ROWS)).long()
        metrics = self._measure(*self.valid.at(rows * self.settings.steps)).metrics
        scores = {name: float(total / count) for name, (total, count) in metrics.items()}
        return {"valid": scores | {"perplexity": float(np.exp(scores["loss"]))}}

    def _measure(self, labels: Tensor, starts: Tensor) -> Measured:
        with self.autocast():
            logits, _ = self.network(pad(labels, (1, -1)))  # silence, then all but the last
        predicted, said = logits[..., :FRAME_UNITS].float(), labels > 0
        loss = cross_entropy(
            predicted.flatten(0, 1), labels.flatten(), ignore_index=0, reduction="sum"
        )

        # Phoneme i is read at step i + 1, and judged once the look-ahead has been read too.
        delay = 1 + self.settings.look_ahead
        boundary, starts = logits[:, delay:, FRAME_UNITS].float(), starts[:, :-delay]
        judged = said[:, :-delay]
        boundary_loss = binary_cross_entropy_with_logits(
            boundary, starts.float(), judged.float(), reduction="sum"
        )
        wrong = ((boundary > 0) != starts) & judged
        metrics: Metrics = {
            "loss": (loss.detach(), said.sum()),
            "accuracy": (((predicted.argmax(2) == labels) & said).sum(), said.sum()),
            "parsing_errors": (wrong[:, 1:].sum(), (starts & judged)[:, 1:].sum()),
        }
        total = loss + self.settings.boundary_weight * boundary_loss
        return Measured(total, labels.numel(), 0.0, metrics)
