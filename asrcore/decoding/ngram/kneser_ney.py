"""Estimate an interpolated Kneser-Ney n-gram (Chen and Goodman, 1998), and prune it.

    P(w | h) = (c(h w) - D) / c(h)  +  backoff(h) * P(w | h')

backoff(h) is what the discounts D took away. Below the top order, c counts the different words
seen before an n-gram, not its occurrences: "francisco" is common, but only after "san".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.decoding.ngram.model import BOUNDARY, NGram

Rows = NDArray[np.int32]


@dataclass
class _Order:
    """All n-grams of one length. `history` and `shorter` are rows of the order below."""

    history: Rows  # the n-gram less its last word
    word: Rows  # its last word
    shorter: Rows  # the n-gram less its first word
    count: Rows


def estimate(
    text: Rows,
    background: Floats,
    order: int = 3,
    max_ngrams: int | None = None,
    background_weight: float = 0.0,
) -> NGram:
    """Return the n-gram of `text`: word numbers, with a BOUNDARY before and after each sentence.

    The unigrams back off to `background`, a distribution over the whole vocabulary, and give it
    at least `background_weight`. `max_ngrams` limits the n-grams longer than one word.
    """
    orders = _count(text, len(background), order)
    kept = [np.ones(len(o.word), bool) for o in orders]
    probs, backoffs = _smooth(orders, kept, background, background_weight)
    if max_ngrams is not None and sum(len(o.word) for o in orders[1:]) > max_ngrams:
        kept = _worth_keeping(orders, probs, backoffs, max_ngrams)
        del probs, backoffs
        probs, backoffs = _smooth(orders, kept, background, background_weight)

    below = [np.ones(1, bool), *kept[:-1]]  # the histories of each order; unigrams have one
    children = [
        np.bincount(o.history[keep], minlength=len(histories))
        for o, keep, histories in zip(orders, kept, below, strict=True)
    ]
    return NGram(
        _rows(children, below),
        _rows([o.word for o in orders], kept),
        np.log(np.append([1], _rows(probs, kept)), dtype=np.float32),
        np.log(_rows(backoffs, below), dtype=np.float32),
    )


def _rows(columns: Sequence[NDArray], kept: list[NDArray[np.bool_]]) -> NDArray:
    return np.concatenate([column[keep] for column, keep in zip(columns, kept, strict=True)])


def _count(text: Rows, vocabulary: int, order: int) -> list[_Order]:
    words = np.arange(vocabulary, dtype=np.int32)
    counts = np.bincount(text[1:], minlength=vocabulary).astype(np.int32)
    orders = [_Order(0 * words, words, words, counts)]
    ending = text  # the row of the n-gram that ends at each position, or -1
    for n in range(2, order + 1):
        inside = (ending[:-1] >= 0) & ((text[:-1] != BOUNDARY) | (n == 2))
        keys = ending[:-1][inside].astype(np.int64) * vocabulary + text[1:][inside]
        if not len(keys):
            break
        keys, rows = _distinct(keys)
        shorter = np.empty(len(keys), np.int32)
        shorter[rows] = ending[1:][inside]
        history, word = (part.astype(np.int32) for part in np.divmod(keys, vocabulary))
        orders.append(_Order(history, word, shorter, np.bincount(rows).astype(np.int32)))
        ending = np.full(len(text), -1, np.int32)
        ending[1:][inside] = rows
    return orders


def _distinct(keys: NDArray[np.int64]) -> tuple[NDArray[np.int64], Rows]:
    """Return what `np.unique` does with its inverse, in half the memory. Sorts `keys` in place."""
    order = keys.argsort()
    keys.sort()
    new = np.concatenate([[True], keys[1:] != keys[:-1]])
    rows = np.empty(len(keys), np.int32)
    rows[order] = new.cumsum(dtype=np.int32) - 1
    return keys[new], rows


def _smooth(
    orders: list[_Order], kept: list[NDArray[np.bool_]], background: Floats, least_weight: float
) -> tuple[list[Floats], list[Floats]]:
    """Return, for each order, P(w | h) of its n-grams and backoff(h) of its histories."""
    probs: list[Floats] = [background]
    backoffs: list[Floats] = []
    for n, o in enumerate(orders):
        counts = types = o.count
        if n + 1 < len(orders):
            # A stored longer n-gram counts once here. A pruned one hands down its whole count,
            # since this order must now predict it (Siivola et al., 2007).
            above = orders[n + 1]
            spared = (above.count - 1) * kept[n + 1]
            counts = o.count - np.bincount(above.shorter, spared, len(o.count)).astype(np.int32)
            spared = np.bincount(above.shorter, above.count - 1, len(o.count)).astype(np.int32)
            types = o.count - spared
        own = (counts - _discounts(types)[np.minimum(counts, 3)]).astype(np.float32) * kept[n]
        if n == 0:
            own *= min(1, (1 - least_weight) * counts.sum() / own.sum())
        histories = len(probs[-1]) if n else 1
        total = np.maximum(np.bincount(o.history, counts, histories), 1).astype(np.float32)
        backoffs.append((1 - np.bincount(o.history, own, histories) / total).astype(np.float32))
        probs.append(own / total[o.history] + backoffs[-1][o.history] * probs[-1][o.shorter])
    return probs[1:], backoffs


def _discounts(counts: Rows) -> Floats:
    """Return D for counts of 0, 1, 2, and 3 or more, from how many n-grams have each count."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    k = np.arange(1, 4)
    if n.all():
        discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
        if (discounts > 0).all():
            return np.array([0, *discounts], np.float32)
    return np.array([0, 0.5, 1, 1.5], np.float32)  # too little text to tell


def _worth_keeping(
    orders: list[_Order], probs: list[Floats], backoffs: list[Floats], limit: int
) -> list[NDArray[np.bool_]]:
    """Mark the n-grams whose loss would change the model most (Stolcke, 1998)."""
    gains = []
    for n, o in enumerate(orders[1:], 1):
        stored, without = probs[n], backoffs[n][o.history] * probs[n - 1][o.shorter]
        # The relative entropy, to first order in the change that dropping makes to backoff(h).
        divergence = stored * np.log(stored / without) - stored + without
        gains.append((orders[n - 1].count[o.history] * divergence).astype(np.float32))
    for n in range(len(gains) - 1, 0, -1):  # an n-gram needs both of its shorter parts
        np.maximum.at(gains[n - 1], orders[n + 1].history, gains[n])
        np.maximum.at(gains[n - 1], orders[n + 1].shorter, gains[n])
    bar = np.partition(np.concatenate(gains), -limit - 1)[-limit - 1]
    return [np.ones(len(orders[0].word), bool), *(gain > bar for gain in gains)]
