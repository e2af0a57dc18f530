"""The form that all sound has once it is read."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000

Samples = NDArray[np.float32]


def clock(seconds: float) -> str:
    """Return a time as minutes and seconds, such as 1:05."""
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"
