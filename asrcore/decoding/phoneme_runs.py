"""Turn one label per frame into phonemes: repeats merge, and silence is left out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.language.alphabet import FRAME_PHONES


class Run(NamedTuple):
    """One phoneme, and the frames that it lasts."""

    label: int  # position in FRAME_PHONES
    start: int  # first frame
    end: int  # one past the last

    @property
    def phoneme(self) -> str:
        return FRAME_PHONES[self.label]

    @property
    def middle(self) -> int:
        return (self.start + self.end) // 2


def phoneme_runs(path: NDArray[np.integer]) -> list[Run]:
    edges = np.flatnonzero(np.diff(path, prepend=-1, append=-1))
    starts, ends = edges[:-1], edges[1:]
    runs = map(Run, path[starts].tolist(), starts.tolist(), ends.tolist())
    return [run for run in runs if run.label != 0]


def confidences(runs: Iterable[Run], log_probs: Floats) -> Floats:
    """Return each phoneme's mean posterior over its frames."""
    return np.array([np.exp(log_probs[start:end, label]).mean() for label, start, end in runs])
