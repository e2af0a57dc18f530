"""Measures for the PPRNN: how well it parses, and how well it finds errors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.language.error_rates import align

Flags = NDArray[np.bool_]
RECALLS = np.linspace(0.02, 1, 50)


def parsing_errors(found: Sequence[Flags], true: Sequence[Flags]) -> dict[str, float]:
    """Missed and false boundaries, per true one. The start of an utterance is no boundary."""
    marked, real = (np.concatenate([starts[1:] for starts in side]) for side in (found, true))
    missed, false = (int(n.sum()) / max(int(real.sum()), 1) for n in (real > marked, marked > real))
    return {"missed": missed, "false": false, "total": missed + false}


def wrong_places(said: Sequence[str], heard: Sequence[str]) -> Flags:
    """For each phoneme heard: is it wrong, or does it come straight after a lost one?"""
    wrong, lost = [], False
    for edit in align(said, heard):
        if edit.hypothesis is not None:
            wrong.append(lost or edit.kind != "correct")
        lost = edit.hypothesis is None
    return np.array(wrong, bool)


def precisions(suspicion: Floats, wrong: Flags) -> Floats:
    """The precision at each of RECALLS, as the threshold falls. Their mean sums the curve up."""
    order = np.argsort(-suspicion, kind="stable")
    # A threshold cannot part equal values, so only the last of each is a point on the curve.
    ends = np.flatnonzero(np.diff(suspicion[order], append=-np.inf))
    hits = wrong[order].cumsum()[ends]
    reached = np.searchsorted(hits, RECALLS * hits[-1] - 1e-9)
    return hits[reached] / (ends[reached] + 1)
