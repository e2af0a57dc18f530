"""Lesson 6: a network predicts letters, and its errors show where the words start.

This is the experiment of Elman (1990), "Finding Structure in Time".
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

import numpy as np
import torch
from torch.nn.functional import cross_entropy, pad

from asrcore.decoding.pprnn.indications import Reading
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.language.phoneme_streams import Stream, Text
from asrcore.lessons.typed import read_text
from asrcore.networks.elman import Elman
from asrcore.training.tasks.next_symbol import Options, Rows

TALK_SENTENCE = "Many years a boy and girl lived by the sea. They played happily."
MAX_WORDS, MAX_WORD_LENGTH, MAX_HIDDEN = 40, 14, 64
USUAL_HIDDEN = 32
KEPT_STEPS = (0, 5, 10, 20, 40, 80, 160, 300)
TEST_WORDS = 300
_BATCH = Options(rows=32, steps=32, look_ahead=0)
_seeding = Lock()  # torch's generator is shared by every visitor


def read_words(typed: str) -> tuple[str, ...]:
    words = tuple(dict.fromkeys(read_text(typed).split()))
    if not 2 <= len(words) <= MAX_WORDS:
        raise InputError(f"give from 2 to {MAX_WORDS} different words")
    if max(map(len, words)) > MAX_WORD_LENGTH:
        raise InputError(f"a word may have up to {MAX_WORD_LENGTH} letters")
    return words


def letter_stream(words: Sequence[str], length: int, seed: int) -> Stream:
    """Return `length` words in random order, with no spaces."""
    text = Text.drawn_from(words, length, np.random.default_rng(seed))
    drawn = [words[i] for i in text.words]
    starts = [i == 0 for word in drawn for i in range(len(word))]
    return Stream(np.array(ENGLISH_LETTERS.encode("".join(drawn)), np.uint8), np.array(starts))


def train(words: Sequence[str], hidden: int) -> dict[int, Elman]:
    """Return the network after each of `KEPT_STEPS` updates. It never sees a word break."""
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = Elman(len(ENGLISH_LETTERS), min(hidden, MAX_HIDDEN), len(ENGLISH_LETTERS))
    rows = Rows(letter_stream(words, 10_000, seed=0), _BATCH, torch.device("cpu"))
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    rng = np.random.default_rng(0)
    kept = {0: deepcopy(network)}
    for step in range(1, KEPT_STEPS[-1] + 1):
        labels, _ = rows.at(torch.from_numpy(rng.integers(len(rows.labels), size=_BATCH.rows)))
        optimiser.param_groups[0]["lr"] = 0.02 * (1.05 - step / KEPT_STEPS[-1])
        optimiser.zero_grad()
        logits = _predict(network, labels).transpose(1, 2)  # (rows, letters, steps)
        cross_entropy(logits, labels, ignore_index=0).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        if step in KEPT_STEPS:
            kept[step] = deepcopy(network)
    return kept


@dataclass(frozen=True, eq=False)
class Trial:
    """A network's predictions for a stream that it has not seen."""

    reading: Reading
    starts_word: np.ndarray

    @property
    def letters(self) -> str:
        return "".join(ENGLISH_LETTERS.labels[label] for label in self.reading.labels)

    def cuts(self, threshold: float) -> np.ndarray:
        return self.reading.starts_at_peaks(threshold, rise=0.0)

    def natural_threshold(self) -> float:
        """Return the error that lies midway between the mean of those above it and those below.

        The peaks' height depends on the vocabulary, so no fixed threshold serves. This is the rule
        of Ridler and Calvard (1978), and it does not look at where the words start.
        """
        errors = self.reading.s_e
        threshold = errors.mean()
        for _ in range(20):
            high = errors > threshold
            if high.any() and not high.all():
                threshold = (errors[high].mean() + errors[~high].mean()) / 2
        return float(threshold)

    def mistakes(self, threshold: float) -> tuple[int, int]:
        """Count the word starts that the peaks miss, and the peaks that start no word."""
        cuts, starts = self.cuts(threshold), self.starts_word
        return int((starts & ~cuts).sum()), int((cuts & ~starts).sum())

    def error_by_place(self) -> np.ndarray:
        """Return the mean S_e of a word's first letter, of its second, and so on."""
        steps = np.arange(len(self.starts_word))
        last_word_start = np.maximum.accumulate(steps * self.starts_word)
        place = steps - last_word_start
        return np.bincount(place, self.reading.s_e) / np.bincount(place)


@torch.no_grad()
def try_on_fresh_stream(network: Elman, words: Sequence[str]) -> Trial:
    stream = letter_stream(words, TEST_WORDS, seed=1)
    labels = stream.labels.astype(np.int64)
    predictions = _predict(network, torch.from_numpy(labels)[None])[0].softmax(dim=1).numpy()
    no_boundary_output = np.zeros(len(labels))
    return Trial(Reading(labels, predictions, no_boundary_output), stream.starts_word)


@lru_cache(maxsize=40)
def experiment(words: tuple[str, ...], hidden: int) -> dict[int, Trial]:
    return {step: try_on_fresh_stream(net, words) for step, net in train(words, hidden).items()}


def _predict(network: Elman, labels: torch.Tensor) -> torch.Tensor:
    """Return the logits for each letter, given those before it."""
    return network(pad(labels, (1, -1)))[0]
