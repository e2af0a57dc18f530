"""Lesson 7: the grid behind an error rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asrcore.errors import InputError
from asrcore.language.error_rates import Edit, align, count_errors
from asrcore.language.normaliser import normalise

MAX_SYMBOLS = 24


@dataclass(frozen=True, eq=False)
class Grid:
    said: list[str]
    heard: list[str]
    costs: NDArray[np.int64]  # [i, j]: the fewest edits from i symbols said to j symbols heard
    edits: list[Edit]

    @property
    def path(self) -> NDArray[np.int64]:
        """The (i, j) of the cell that each edit leads to."""
        moves = [(e.reference is not None, e.hypothesis is not None) for e in self.edits]
        return np.array(moves, np.int64).reshape(-1, 2).cumsum(axis=0)


def fill_grid(reference: str, hypothesis: str, letters: bool = False) -> Grid:
    said, heard = (
        list(text) if letters else text.split() for text in map(normalise, (reference, hypothesis))
    )
    if max(len(said), len(heard)) > MAX_SYMBOLS:
        raise InputError(f"the grid holds {MAX_SYMBOLS} {'letters' if letters else 'words'} a side")
    if not said:
        raise InputError("type what was said: an error rate is divided by its length")
    costs = [
        [count_errors(said[:i], heard[:j]).errors for j in range(len(heard) + 1)]
        for i in range(len(said) + 1)
    ]
    return Grid(said, heard, np.array(costs), align(said, heard))
