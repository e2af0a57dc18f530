"""Measures for the PPRNN: how well it parses, and how well it finds errors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.language.error_rates import align

Flags = NDArray[np.bool_]
RECALLS = np.linspace(0.02, 1, 50)


def parsing_errors(found: Sequence[Flags], true: Sequence[Flags]) -> dict[str, float]:
    """Return missed and false boundaries per true one. An utterance's start does not count."""
    marked = np.concatenate([starts[1:] for starts in found])
    real = np.concatenate([starts[1:] for starts in true])
    boundaries = max(int(real.sum()), 1)
    missed = int((real & ~marked).sum()) / boundaries
    false = int((marked & ~real).sum()) / boundaries
    return {"missed": missed, "false": false, "total": missed + false}


def wrong_places(reference: Sequence[str], hypothesis: Sequence[str]) -> Flags:
    """Flag each phoneme of the hypothesis that is wrong, or that follows a deletion."""
    wrong, after_deletion = [], False
    for edit in align(reference, hypothesis):
        if edit.hypothesis is not None:
            wrong.append(after_deletion or edit.kind != "correct")
        after_deletion = edit.hypothesis is None
    return np.array(wrong, bool)


def precisions(suspicion: Floats, wrong: Flags) -> Floats:
    """Return the precision at each of RECALLS, as the threshold on `suspicion` falls."""
    order = np.argsort(-suspicion, kind="stable")
    # A threshold cannot part equal values, so only the last of each is a point on the curve.
    ends = np.flatnonzero(np.diff(suspicion[order], append=-np.inf))
    hits = wrong[order].cumsum()[ends]
    reached = np.searchsorted(hits, RECALLS * hits[-1] - 1e-9)
    return hits[reached] / (ends[reached] + 1)
