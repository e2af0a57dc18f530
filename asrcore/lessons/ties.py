"""Find the best of some choices, without letting a rounding error hide a tie."""

from collections.abc import Iterable
from math import isclose
from typing import TypeVar

T = TypeVar("T")


def leaders(scored: Iterable[tuple[T, float]]) -> list[T]:
    """Return every choice that has the highest score, in the order given."""
    pairs = list(scored)
    highest = max(score for _, score in pairs)
    return [choice for choice, score in pairs if isclose(score, highest, rel_tol=1e-9)]
