"""Beam search for a transducer (Graves, 2012). With a width of 1 it is greedy decoding.

In each step a hypothesis writes symbols until it chooses the blank. Each symbol moves the
prediction network on, so unlike CTC's, the next choice depends on what has been written.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from asrcore.networks.transducer import Transducer

MOST_SYMBOLS_A_STEP = 5


class Emission(NamedTuple):
    label: int
    step: int
    confidence: float  # its probability, given that the blank was not chosen


class Hypothesis(NamedTuple):
    score: float  # the log of the total of the paths that were merged into it
    labels: tuple[int, ...]
    emissions: tuple[Emission, ...]  # on the best of those paths


class Predictions:
    """The prediction network's output after each text, computed once."""

    def __init__(self, transducer: Transducer) -> None:
        self._predictor = transducer.predictor
        self._start = transducer.output.weight.new_zeros(1, self._predictor.memory_size)
        self._known: dict[tuple[int, ...], tuple[Tensor, Tensor]] = {}

    def after(self, labels: tuple[int, ...]) -> Tensor:
        """Return (1, width). The text less its last label must have been asked for before."""
        if labels not in self._known:
            last, memory = (labels[-1], self._known[labels[:-1]][1]) if labels else (0, self._start)
            symbols = torch.tensor([last], device=memory.device)
            self._known[labels] = self._predictor.step(symbols, memory)
        return self._known[labels][0]


@torch.inference_mode()
def transducer_steps(
    transducer: Transducer, encoded: Tensor, width: int = 4, margin: float = 4.0
) -> Iterator[list[Hypothesis]]:
    """Yield the beam, best first, after each step of the encoder's output (steps, inputs).

    It holds at most `width` hypotheses, and none more than `margin` nats behind the best.
    """
    predictions = Predictions(transducer)
    beam = [Hypothesis(0.0, (), ())]
    for step, sound in enumerate(transducer.project(encoded)):
        writing = beam
        moved_on: dict[tuple[int, ...], Hypothesis] = {}
        for written in range(MOST_SYMBOLS_A_STEP + 1):
            predicted = torch.cat([predictions.after(hypothesis.labels) for hypothesis in writing])
            log_probs = transducer.join(sound, predicted).cpu().numpy()
            longer = []
            for hypothesis, row in zip(writing, log_probs, strict=True):
                _merge(moved_on, hypothesis._replace(score=hypothesis.score + float(row[0])))
                if written < MOST_SYMBOLS_A_STEP:
                    longer += _extend(hypothesis, row, step, width, margin)
            kept = _best([*moved_on.values(), *longer], width, margin)
            writing = [h for h in kept if moved_on.get(h.labels) is not h]
            moved_on = {h.labels: h for h in kept if moved_on.get(h.labels) is h}
            if not writing:
                break
        beam = list(moved_on.values())
        yield beam


def transducer_search(transducer: Transducer, encoded: Tensor, width: int = 4) -> Hypothesis:
    """Return the best hypothesis for the encoder's output (steps, inputs)."""
    best = Hypothesis(0.0, (), ())
    for beam in transducer_steps(transducer, encoded, width):
        best = beam[0]
    return best


def _extend(
    hypothesis: Hypothesis, log_probs: np.ndarray, step: int, most: int, margin: float
) -> list[Hypothesis]:
    """Return the hypothesis with each of the likeliest symbols added."""
    labels = 1 + (log_probs[1:] > log_probs.max() - margin).nonzero()[0]
    longer = []
    for label in labels[np.argsort(-log_probs[labels])][:most].tolist():
        confidence = math.exp(log_probs[label] - np.logaddexp.reduce(log_probs[1:]))
        longer.append(
            Hypothesis(
                hypothesis.score + float(log_probs[label]),
                (*hypothesis.labels, label),
                (*hypothesis.emissions, Emission(label, step, min(confidence, 1.0))),
            )
        )
    return longer


def _merge(by_text: dict[tuple[int, ...], Hypothesis], hypothesis: Hypothesis) -> None:
    """Enter a hypothesis. Paths that have written the same text add up."""
    if rival := by_text.get(hypothesis.labels):
        total = float(np.logaddexp(rival.score, hypothesis.score))
        hypothesis = max(rival, hypothesis)._replace(score=total)
    by_text[hypothesis.labels] = hypothesis


def _best(hypotheses: list[Hypothesis], width: int, margin: float) -> list[Hypothesis]:
    ranked = sorted(hypotheses, reverse=True)[:width]
    return [hypothesis for hypothesis in ranked if hypothesis.score > ranked[0].score - margin]
