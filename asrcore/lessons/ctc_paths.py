"""Lesson 4: paths and the texts that they spell, their sum, and the search for the best text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import torch

from asrcore.decoding.beam import BeamSearch, Floats, Hypothesis, beam_search, ctc
from asrcore.decoding.ctc_loss import ctc_losses
from asrcore.decoding.forced_alignment import Lattice, force_align
from asrcore.decoding.greedy import Span, runs
from asrcore.errors import InputError
from asrcore.language.alphabet import BLANK, ENGLISH_LETTERS
from asrcore.lessons.typed import spellable, units

MAX_PATH = 40
STEPS_SHOWN = 4
_TOPOLOGY = ctc(len(ENGLISH_LETTERS))


def read_path(typed: str) -> str:
    if not 0 < len(typed) <= MAX_PATH:
        raise InputError(f"a path has from 1 to {MAX_PATH} symbols")
    return spellable(typed.lower())


def merge_repeats(path: str) -> list[Span]:
    return runs(np.array(units(path)), _certain(len(path)), ENGLISH_LETTERS.labels)


def collapse(path: str) -> str:
    return "".join(span.label for span in merge_repeats(path) if span.label != BLANK)


def count_paths(text: str, steps: int) -> float:
    """If every path scores 1, their sum counts them."""
    return float(np.exp(log_total(_certain(steps), text)))


def forward(log_probs: Floats, target: Sequence[int]) -> Floats:
    """log α, (steps, states): all the paths that are in this state after this step."""
    lattice = Lattice.of(target)
    alpha = np.empty((len(log_probs), len(lattice.labels)))
    scores = lattice.start()
    for t, frame in enumerate(log_probs):
        alpha[t] = scores = np.logaddexp.reduce(lattice.arrivals(scores)) + frame[lattice.labels]
    return alpha


def log_total(log_probs: Floats, text: str) -> float:
    return _ends(forward(log_probs, units(text)))


def torch_losses(log_probs: Floats, texts: Sequence[str]) -> Floats:
    """−log P of each text, by the function that training uses."""
    return ctc_losses(torch.from_numpy(log_probs).double()[None], list(map(units, texts))).numpy()


@dataclass(frozen=True, eq=False)
class Summed:
    """The lattice of one text. Its maps are (steps, states), and each step's row sums to one."""

    text: str
    alpha: Floats
    beta: Floats
    gamma: Floats
    loss: float
    torch_loss: float
    best_states: Floats
    best_share: float  # of the total, in the best path alone


def forward_backward(log_probs: Floats, text: str) -> Summed:
    target = units(text)
    if (best := force_align(log_probs, target)) is None:
        raise InputError("the text has more letters than fit into the recording")
    alpha, emitted = forward(log_probs, target), log_probs[:, Lattice.of(target).labels]
    # β is α of the reversed text on the reversed sound, less this step's own symbol.
    beta = forward(log_probs[::-1], target[::-1])[::-1, ::-1] - emitted
    total = _ends(alpha)
    return Summed(
        text,
        _shares(alpha),
        _shares(beta),
        np.exp(alpha + beta - total).astype(np.float32),
        -total,
        float(torch_losses(log_probs, [text])[0]),
        best.states.astype(np.float32),
        float(np.exp(best.log_prob - total)),
    )


def toy_paths(chance: float, steps: int) -> dict[str, dict[str, float]]:
    """Each text's paths with their probabilities, if every step is "a" with this chance."""
    texts: dict[str, dict[str, float]] = defaultdict(dict)
    for path in map("".join, product(BLANK + "a", repeat=steps)):
        probability = chance ** path.count("a") * (1 - chance) ** path.count(BLANK)
        texts[collapse(path)][path] = probability
    return dict(texts)


def path_and_text(log_probs: Floats) -> list[tuple[str, float]]:
    """The best path's text and the best text that a beam finds, each with its log total."""
    greedy = collapse(_letters(log_probs.argmax(axis=1)))
    found = beam_search(log_probs, _TOPOLOGY, width=32, margin=12, n_best=4)
    texts = [greedy, *(_letters(hypothesis.symbols) for hypothesis in found)]
    scored = list(zip(texts, (-torch_losses(log_probs, texts)).tolist(), strict=True))
    return [scored[0], max(scored, key=lambda pair: pair[1])]


class Prefix(NamedTuple):
    text: str
    last: str  # the symbol of this step: the blank, or the text's last letter
    share: float  # of the probability in the beam
    parents: tuple[int, ...]  # its places in the beam of the step before


def watch_beam(log_probs: Floats, step: int, width: int) -> dict[int, list[Prefix]]:
    """The beam after `step` and the few steps before, best prefix first."""
    search = BeamSearch(_TOPOLOGY, width=width)
    first = max(step + 1 - STEPS_SHOWN, 0)
    for frame in log_probs[:first]:
        search.step(frame)
    beams: dict[int, list[Prefix]] = {}
    before: list[Hypothesis] = []
    for t in range(first, step + 1):
        search.step(log_probs[t])
        now = search.prefixes()
        beams[t] = [
            Prefix(
                _letters(token.symbols),
                ENGLISH_LETTERS.labels[token.path[-1]],
                float(share),
                tuple(i for i, parent in enumerate(before) if _leads_to(parent, token)),
            )
            for token, share in zip(now, _shares(np.array([t.score for t in now])), strict=True)
        ]
        before = now
    return beams


def least_sure_step(log_probs: Floats) -> int:
    """Late enough for the beam to have a past."""
    skipped = min(2 * STEPS_SHOWN, len(log_probs) - 1)
    return skipped + int(log_probs[skipped:].max(axis=1).argmin())


def _leads_to(parent: Hypothesis, token: Hypothesis) -> bool:
    adds_nothing = _TOPOLOGY.stay[parent.path[-1], token.path[-1]] == 0
    grown = parent.symbols if adds_nothing else np.append(parent.symbols, token.path[-1])
    return np.array_equal(grown, token.symbols)


def _letters(symbols: Iterable[int]) -> str:
    return "".join(ENGLISH_LETTERS.labels[symbol] for symbol in symbols)


def _certain(steps: int) -> Floats:
    return np.zeros((steps, len(ENGLISH_LETTERS)), np.float32)


def _ends(alpha: Floats) -> float:
    return float(np.logaddexp.reduce(alpha[-1, -2:]))


def _shares(scores: Floats) -> Floats:
    return torch.from_numpy(scores).softmax(dim=-1).float().numpy()
