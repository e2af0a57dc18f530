"""CTC prefix beam search, as in Algorithm 1 of Hannun, Maas, Jurafsky and Ng (2014).

This version is for reading, and for testing `beam.py`, which finds the same texts much faster.
Unlike the paper, it does not recover the probability of a prefix that has left the beam.
"""

from collections import defaultdict
from collections.abc import Callable

from asrcore.decoding.beam import Floats

Prefix = tuple[int, ...]


def prefix_search(
    probs: Floats, width: int, language: Callable[[Prefix], float] = lambda prefix: 1.0
) -> list[tuple[Prefix, float]]:
    """Return the `width` likeliest texts under CTC posteriors (steps, labels), the best first.

    Each comes with its probability, summed over the paths that spell it. Label 0 is the blank.
    `language` gives the weighted probability of a prefix's last symbol after the ones before it.
    These are plain probabilities, as in the paper, so a long recording would underflow.
    """
    # A prefix's paths end in a blank or not. Only after a blank is a repeat a new symbol.
    p_blank: dict[Prefix, float] = defaultdict(float, {(): 1.0})
    p_symbol: dict[Prefix, float] = defaultdict(float)
    beam: list[tuple[Prefix, float]] = [((), 1.0)]

    for step in probs:
        next_blank: dict[Prefix, float] = defaultdict(float)
        next_symbol: dict[Prefix, float] = defaultdict(float)
        for prefix, p_total in beam:
            next_blank[prefix] += step[0] * p_total
            for symbol in range(1, len(step)):
                longer = (*prefix, symbol)
                if prefix and symbol == prefix[-1]:
                    next_symbol[prefix] += step[symbol] * p_symbol[prefix]
                    next_symbol[longer] += step[symbol] * p_blank[prefix] * language(longer)
                else:
                    next_symbol[longer] += step[symbol] * p_total * language(longer)

        p_blank, p_symbol = next_blank, next_symbol
        totals = {prefix: p_blank[prefix] + p_symbol[prefix] for prefix in p_blank | p_symbol}
        beam = sorted(totals.items(), key=lambda item: item[1], reverse=True)[:width]
    return beam
