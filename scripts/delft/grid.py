"""Coordinate descent over a grid of settings."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product


def descend(cost: Callable[..., float], *axes: Sequence[float]) -> tuple[float, ...]:
    """Start in the middle of the grid, and move until no neighbour has a lower cost."""

    def values(point: tuple[int, ...]) -> tuple[float, ...]:
        return tuple(float(axis[i]) for axis, i in zip(axes, point, strict=True))

    cost_at = cache(lambda point: cost(*values(point)))
    best, before = tuple(len(axis) // 2 for axis in axes), None
    while best != before:
        before = best
        for n, step in product(range(len(axes)), (1, -1)):
            point = (*best[:n], best[n] + step, *best[n + 1 :])
            if 0 <= point[n] < len(axes[n]) and cost_at(point) < cost_at(best):
                best = point
    return values(best)
