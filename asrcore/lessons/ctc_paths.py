"""Lesson 4: paths and the texts that they spell, their sum, and the search for the best text.

The forward and backward sums are those of Graves et al. (2006), "Connectionist Temporal
Classification". Paths made by hand use English letters; the rest use the model's own alphabet.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
import torch

from asrcore.decoding.beam import BeamSearch, Floats, Hypothesis, Topology, beam_search, ctc
from asrcore.decoding.ctc_loss import ctc_losses
from asrcore.decoding.forced_alignment import Trellis, force_align
from asrcore.decoding.greedy import Span, runs
from asrcore.errors import InputError
from asrcore.language.alphabet import BLANK, ENGLISH_LETTERS, Alphabet

MAX_PATH = 40
STEPS_SHOWN = 4


def read_path(typed: str) -> str:
    if not 0 < len(typed) <= MAX_PATH:
        raise InputError(f"a path has from 1 to {MAX_PATH} symbols")
    path = typed.lower()
    if unknown := ENGLISH_LETTERS.unknown(path) - {BLANK}:
        raise InputError(f"a path has no symbol “{min(unknown)}”: use a to z, spaces and _")
    return path


def merge_repeats(path: str) -> list[Span]:
    labels = np.array([ENGLISH_LETTERS.labels.index(symbol) for symbol in path])
    return runs(labels, _all_ones(len(path)), ENGLISH_LETTERS.labels)


def collapse(path: str) -> str:
    return "".join(span.label for span in merge_repeats(path) if span.label != BLANK)


def count_paths(text: str, steps: int) -> float:
    """Count the paths that spell a text, as their sum when every path has a probability of 1."""
    return float(np.exp(_log_total(forward(_all_ones(steps), ENGLISH_LETTERS.encode(text)))))


def forward(log_probs: Floats, target: Sequence[int]) -> Floats:
    """Return log α, (steps, states): the sum of the paths that are in a state after a step."""
    trellis = Trellis.of(target)
    alpha = np.empty((len(log_probs), len(trellis.labels)))
    scores = trellis.start()
    for t, frame in enumerate(log_probs):
        scores = np.logaddexp.reduce(trellis.arrivals(scores)) + frame[trellis.labels]
        alpha[t] = scores
    return alpha


def torch_losses(log_probs: Floats, targets: Sequence[Sequence[int]]) -> Floats:
    """Return −log P of each target, by the function that training uses."""
    return ctc_losses(torch.from_numpy(log_probs).double()[None], targets).numpy()


@dataclass(frozen=True, eq=False)
class Summed:
    """The lattice of one text. Its maps are (steps, states), and each step's row sums to one."""

    symbols: list[str]  # the letters or subwords of the text
    alpha: Floats
    beta: Floats
    gamma: Floats
    loss: float
    torch_loss: float
    best_states: Floats
    best_share: float  # of the total, in the best path alone


def forward_backward(log_probs: Floats, alphabet: Alphabet, text: str) -> Summed:
    target = alphabet.encode(text)
    if (best := force_align(log_probs, target)) is None:
        raise InputError("the text has more letters than fit into the recording")
    alpha = forward(log_probs, target)
    # β is α of the reversed text on the reversed sound, less this step's own symbol.
    emitted = log_probs[:, Trellis.of(target).labels]
    beta = forward(log_probs[::-1], target[::-1])[::-1, ::-1] - emitted
    total = _log_total(alpha)
    return Summed(
        symbols=[alphabet.labels[label] for label in target],
        alpha=_shares(alpha),
        beta=_shares(beta),
        gamma=np.exp(alpha + beta - total).astype(np.float32),
        loss=-total,
        torch_loss=float(torch_losses(log_probs, [target])[0]),
        best_states=best.states.astype(np.float32),
        best_share=float(np.exp(best.log_prob - total)),
    )


def toy_paths(chance: float, steps: int) -> dict[str, dict[str, float]]:
    """Return each text's paths with their probabilities, if every step is "a" with this chance."""
    texts: dict[str, dict[str, float]] = defaultdict(dict)
    for path in map("".join, product(BLANK + "a", repeat=steps)):
        probability = chance ** path.count("a") * (1 - chance) ** path.count(BLANK)
        texts[collapse(path)][path] = probability
    return dict(texts)


def path_and_text(log_probs: Floats, alphabet: Alphabet) -> list[tuple[str, float]]:
    """Return the best path's text and the best text that a beam finds, each with its log total."""
    greedy = [label for label, _ in groupby(log_probs.argmax(axis=1).tolist()) if label]
    found = beam_search(log_probs, ctc(len(alphabet)), width=32, margin=12, n_best=4)
    targets = [greedy, *(hypothesis.symbols.tolist() for hypothesis in found)]
    totals = -torch_losses(log_probs, targets)
    return [(_spell(targets[i], alphabet), float(totals[i])) for i in (0, int(totals.argmax()))]


class Prefix(NamedTuple):
    text: str
    last: int  # the label of this step: 0 for the blank, or the text's last symbol
    share: float  # of the probability in the beam
    parents: tuple[int, ...]  # its places in the beam of the step before


def watch_beam(
    log_probs: Floats, alphabet: Alphabet, step: int, width: int
) -> dict[int, list[Prefix]]:
    """Return the beam after `step` and after the few steps before it, the best prefix first."""
    topology = ctc(len(alphabet))
    search = BeamSearch(topology, width=width)
    first = max(step + 1 - STEPS_SHOWN, 0)
    for frame in log_probs[:first]:
        search.step(frame)
    beams: dict[int, list[Prefix]] = defaultdict(list)
    before: list[Hypothesis] = []
    for t in range(first, step + 1):
        search.step(log_probs[t])
        now = search.prefixes()
        shares = _shares(np.array([token.score for token in now])).tolist()
        for token, share in zip(now, shares, strict=True):
            parents = tuple(i for i, old in enumerate(before) if _leads_to(old, token, topology))
            text = _spell(token.symbols, alphabet)
            beams[t].append(Prefix(text, int(token.path[-1]), share, parents))
        before = now
    return dict(beams)


def first_symbol_step(log_probs: Floats) -> int:
    """Return the first step whose likeliest label is not the blank, or 0 if there is none."""
    return int((log_probs.argmax(axis=1) > 0).argmax())


def least_sure_step(log_probs: Floats) -> int:
    """Return the step with the lowest best posterior, late enough for the beam to have filled."""
    skipped = min(2 * STEPS_SHOWN, len(log_probs) - 1)
    return skipped + int(log_probs[skipped:].max(axis=1).argmin())


def _leads_to(parent: Hypothesis, token: Hypothesis, topology: Topology) -> bool:
    adds_nothing = topology.stay[parent.path[-1], token.path[-1]] == 0
    grown = parent.symbols if adds_nothing else np.append(parent.symbols, token.path[-1])
    return np.array_equal(grown, token.symbols)


def _spell(labels: Iterable[int], alphabet: Alphabet) -> str:
    """Join the labels with every space kept, since a prefix may differ by a space alone."""
    return "".join(alphabet.labels[label] for label in labels)


def _all_ones(steps: int) -> Floats:
    """Return log probabilities by which every symbol has a probability of 1 at every step."""
    return np.zeros((steps, len(ENGLISH_LETTERS)), np.float32)


def _log_total(alpha: Floats) -> float:
    """Add the paths that end on the last symbol and those that end on the blank after it."""
    return float(np.logaddexp.reduce(alpha[-1, -2:]))


def _shares(scores: Floats) -> Floats:
    return torch.from_numpy(scores).softmax(dim=-1).float().numpy()
