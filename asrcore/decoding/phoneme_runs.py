"""From one label per frame to phonemes: repeats merge, and silence is left out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Run(NamedTuple):
    label: int  # position in FRAME_PHONES
    start: int  # first frame
    end: int  # one past the last


def phoneme_runs(path: NDArray[np.integer]) -> list[Run]:
    edges = np.flatnonzero(np.diff(path, prepend=-1, append=-1))
    runs = map(Run, path[edges[:-1]].tolist(), edges[:-1].tolist(), edges[1:].tolist())
    return [run for run in runs if run.label != 0]
