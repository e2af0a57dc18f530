"""Give CTC the steps that a text needs, and spare the search those that decide nothing.

CTC writes at most one symbol in a step. Fast speech has more letters in a second than a network
with steps of 30 or 40 ms has steps, so two symbols then compete for one step, and the right text
scores far below one that lacks a word. Splitting such a step gives each of them a half.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

from asrcore.decoding.beam import Floats, Ints
from asrcore.decoding.ctc_loss import ctc_losses

SHORT_STEP = 0.02  # seconds; at this rate even fast speech has a step for every letter
_CERTAIN = math.log(0.999)
_CONTESTED = math.log(0.9)


def parts_to_search(log_probs: Floats, hop: float) -> Ints:
    """Return into how many parts the search should split each step of CTC posteriors.

    A contested symbol's step is split into short ones. A step that is certain of the same label as
    the last gets no part, since CTC merges the two whatever the text is.
    """
    best, labels = log_probs.max(axis=1), log_probs.argmax(axis=1)
    # Splitting doubtful blanks as well would make a weak network invent words in noise.
    contested = (best < _CONTESTED) & (labels != 0)
    parts = np.where(contested, _short_steps_in(hop), 1)
    certain = best > _CERTAIN
    parts[1:][certain[1:] & certain[:-1] & (labels[1:] == labels[:-1])] = 0
    return parts


def text_log_probs(log_probs: Floats, hop: float, targets: Sequence[Sequence[int]]) -> Floats:
    """Return log P(target | sound) for rival targets, under CTC posteriors (steps, labels).

    Each step is repeated until the steps are short and every target fits, so no score is infinite.
    The scores are divided by the repeats, so the evidence counts once.
    """
    repeats = max(
        _short_steps_in(hop), math.ceil(max(map(_steps_needed, targets)) / len(log_probs))
    )
    repeated = torch.from_numpy(log_probs.repeat(repeats, axis=0))
    return -ctc_losses(repeated[None], targets).double().numpy() / repeats


def _short_steps_in(hop: float) -> int:
    return math.ceil(round(hop / SHORT_STEP, 3))


def _steps_needed(target: Sequence[int]) -> int:
    # A doubled symbol needs a blank between its halves.
    return len(target) + sum(a == b for a, b in pairwise(target))
