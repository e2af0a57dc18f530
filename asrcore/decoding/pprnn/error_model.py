"""A string of phonemes as scores that a search can doubt, as a spelling checker doubts letters.

Each phoneme becomes two frames for the CTC topology, with silence as the blank. In the first, the
phoneme may be another one or nothing. In the second, a phoneme that went unheard may appear.
"""

from collections.abc import Sequence

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.decoding.phoneme_runs import Run
from asrcore.language.alphabet import FRAME_PHONES

SUBSTITUTED, INSERTED, DELETED = 0.1, 0.03, 0.03  # chances, per phoneme
_ANY = 0.1  # the share of doubt that goes to every phoneme alike, whatever the sound says


def doubt(runs: Sequence[Run], log_probs: Floats | None = None) -> Floats:
    """(2 × phonemes, labels) log scores. The frames' `log_probs` say which rivals are likely."""
    phones = len(FRAME_PHONES) - 1
    rivals = np.ones((len(runs), 2, phones))
    if log_probs is not None:
        for i, (run, after) in enumerate(zip(runs, [*runs[1:], *runs[-1:]], strict=True)):
            between = slice((run.start + run.end) // 2, (after.start + after.end) // 2 + 1)
            rivals[i, 0] = np.exp(log_probs[run.start : run.end, 1:]).sum(axis=0)
            rivals[i, 1] = np.exp(log_probs[between, 1:]).sum(axis=0)
            rivals[i, :, run.label - 1] = rivals[i, 1, after.label - 1] = 0
    rivals = (1 - _ANY) * rivals / (rivals.sum(axis=2, keepdims=True) + 1e-9) + _ANY / phones

    # Each is the chance of hearing what was heard, had this label been said.
    chances = np.empty((len(runs), 2, 1 + phones))
    chances[:, :, 0] = INSERTED / phones, 1 - DELETED
    chances[:, :, 1:] = rivals * [[SUBSTITUTED], [DELETED * phones]]
    chances[np.arange(len(runs)), 0, [run.label for run in runs]] = 1 - SUBSTITUTED - INSERTED
    return np.log(chances).reshape(-1, 1 + phones)
