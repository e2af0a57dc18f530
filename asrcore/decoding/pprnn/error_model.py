"""A noisy-channel model of phoneme errors, which lets a search correct a string of phonemes.

Each phoneme becomes two frames for the CTC topology, with silence as the blank. In the first, the
phoneme may be a substitution or an insertion. In the second, a deleted phoneme may be restored.
"""

from collections.abc import Sequence

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.decoding.phoneme_runs import Run
from asrcore.language.alphabet import PHONES

# The probabilities of a substitution, an insertion and a deletion, for each phoneme.
RECOGNISED_ERRORS = (0.1, 0.03, 0.03)
# Typed phonemes are nearly all right. At a recogniser's rates, commoner words would replace them.
TYPED_ERRORS = (0.002, 0.0006, 0.0006)
_UNIFORM = 0.1  # the share of the errors that is spread over all phonemes, whatever the sound says


def channel_scores(runs: Sequence[Run], log_probs: Floats | None = None) -> Floats:
    """Return log P(observed phoneme | true label), with shape (2 × phonemes, labels).

    The frame network's `log_probs` say which confusions are likely. Typed phonemes have none.
    """
    if log_probs is None:
        substituted, inserted, deleted = TYPED_ERRORS
        rivals: Floats = np.ones((len(runs), 2, len(PHONES)))
    else:
        substituted, inserted, deleted = RECOGNISED_ERRORS
        rivals = _rivals(runs, log_probs)
    rivals /= rivals.sum(axis=2, keepdims=True) + 1e-9
    rivals = (1 - _UNIFORM) * rivals + _UNIFORM / len(PHONES)

    probs = np.empty((len(runs), 2, 1 + len(PHONES)))
    own_frame, gap_frame = probs[:, 0], probs[:, 1]
    own_frame[:, 0] = inserted / len(PHONES)
    own_frame[:, 1:] = substituted * rivals[:, 0]
    own_frame[np.arange(len(runs)), [run.label for run in runs]] = 1 - substituted - inserted
    gap_frame[:, 0] = 1 - deleted
    gap_frame[:, 1:] = deleted * len(PHONES) * rivals[:, 1]
    return np.log(probs).reshape(-1, 1 + len(PHONES))


def frame_starts(runs: Sequence[Run]) -> list[int]:
    """Return the real frame at which each row of `channel_scores` starts, and then the end."""
    starts = [frame for run in runs for frame in (run.start, run.middle)]
    return [*starts, runs[-1].end if runs else 0]


def _rivals(runs: Sequence[Run], log_probs: Floats) -> Floats:
    """Return the other phonemes' posterior mass within each run, and between it and the next."""
    rivals = np.empty((len(runs), 2, len(PHONES)))
    for i, run in enumerate(runs):
        following = runs[min(i + 1, len(runs) - 1)]
        rivals[i, 0] = np.exp(log_probs[run.start : run.end, 1:]).sum(axis=0)
        rivals[i, 1] = np.exp(log_probs[run.middle : following.middle + 1, 1:]).sum(axis=0)
        rivals[i, :, run.label - 1] = 0
        rivals[i, 1, following.label - 1] = 0
    return rivals
