"""The Delft talk's correction rule, as we reconstruct it: the talk's own was on lost figures."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.decoding.pprnn.indications import START, Predicts, empty_memory, error_indication

RIGHT_CONTEXT = 4  # phonemes after a suspect that decide between its repairs


class Repair(NamedTuple):
    position: int  # of the suspect, in the uncorrected phonemes
    kind: Literal["substitution", "deletion"]  # the error that it undoes
    label: int  # goes in the suspect's place, or before it


def find_repairs(
    predictor: Predicts, labels: Sequence[int], threshold: float, gain: float
) -> list[Repair]:
    """Return the repairs that the rule makes, from left to right.

    A phoneme whose E_indication passes `threshold` is a suspect. The phoneme that was expected is
    tried in its place, and before it. The better trial stands if it makes the phonemes around the
    suspect likelier by more than `gain` nats.
    """
    repairs = []
    log_probs, memory = predictor.step(np.array([START]), empty_memory(predictor))
    for position, label in enumerate(labels):
        kept = [label]
        if error_indication(np.exp(log_probs), np.array(kept))[0] > threshold:
            expected = int(log_probs.argmax())
            trials = [[label], [expected], [expected, label]]
            following = labels[position + 1 : position + 1 + RIGHT_CONTEXT]
            continuations = [[*trial, *following] for trial in trials]
            scores = _log_probs(predictor, continuations, log_probs, memory)
            best = int((scores - [0, gain, gain]).argmax())
            kept = trials[best]
            if best == 1:
                repairs.append(Repair(position, "substitution", expected))
            elif best == 2:
                repairs.append(Repair(position, "deletion", expected))
        for symbol in kept:
            log_probs, memory = predictor.step(np.array([symbol]), memory)
    return repairs


def _log_probs(
    predictor: Predicts, rows: list[list[int]], log_probs: Floats, memory: Floats
) -> Floats:
    """Return the log probability of each row of phonemes, as what comes next."""
    longest = max(map(len, rows))
    columns = np.array([row + [START] * (longest - len(row)) for row in rows]).T
    scores = log_probs[0, columns[0]]
    memory = memory.repeat(len(rows), axis=0)
    for previous, current in pairwise(columns):
        log_probs, memory = predictor.step(previous, memory)
        is_padding = current == START
        scores = scores + np.where(is_padding, 0, log_probs[np.arange(len(rows)), current])
    return scores
