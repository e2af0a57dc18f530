"""Lesson 7: the grid of edit distances (Wagner and Fischer, 1974) behind an error rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asrcore.errors import InputError
from asrcore.language.error_rates import Edit, align, compare_texts, count_errors

MAX_SYMBOLS = 24


@dataclass(frozen=True, eq=False)
class Grid:
    reference: list[str]
    hypothesis: list[str]
    costs: NDArray[np.int64]  # [i, j]: the fewest edits from reference[:i] to hypothesis[:j]
    edits: list[Edit]

    @property
    def path(self) -> NDArray[np.int64]:
        """Return the (i, j) of the cell that each edit leads to."""
        moves = [(e.reference is not None, e.hypothesis is not None) for e in self.edits]
        return np.array(moves, np.int64).reshape(-1, 2).cumsum(axis=0)


def fill_grid(reference: str, hypothesis: str, letters: bool = False) -> Grid:
    errors = compare_texts(reference, hypothesis)
    rows = list(errors.reference) if letters else errors.reference.split()
    columns = list(errors.hypothesis) if letters else errors.hypothesis.split()
    if max(len(rows), len(columns)) > MAX_SYMBOLS:
        raise InputError(f"the grid holds {MAX_SYMBOLS} {'letters' if letters else 'words'} a side")
    if not rows:
        raise InputError("type what was said: an error rate is divided by its length")
    costs = [
        [count_errors(rows[:i], columns[:j]).errors for j in range(len(columns) + 1)]
        for i in range(len(rows) + 1)
    ]
    return Grid(rows, columns, np.array(costs), align(rows, columns))
