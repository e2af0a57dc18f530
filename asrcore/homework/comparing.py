"""Set a student's function against ours on several inputs, and explain the first difference.

A common mistake is recognised by its effect: each check has wrong versions of the function, and
the student gets the hint of the one that returns what theirs does.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from asrcore.homework.checking import Function, MismatchError

_FURTHER_CASES = 2  # on which a mistake must match too, since one small case may match by luck
_MOST_SHOWN = 12  # numbers of an array


class Case(NamedTuple):
    description: str
    arguments: tuple[Any, ...]
    hint: str = ""  # for a function that fails here first, by no known mistake


class Tolerance(NamedTuple):
    relative: float = 1e-4
    absolute: float = 1e-6


def compare(
    student: Function,
    ours: Function,
    cases: Sequence[Case],
    mistakes: Mapping[str, Function] | None = None,
    tolerance: Tolerance | None = None,
) -> str:
    """Return a line on what agreed, or raise `MismatchError`. `mistakes` are keyed by hint."""
    tolerance = tolerance or Tolerance()

    def makes(mistake: Function, case: Case) -> bool:
        try:
            result = call(student, case)
        except Exception:  # a second fault, which the student will meet after this one
            return True
        return not difference(result, mistake(*case.arguments), tolerance)

    for number, case in enumerate(cases):
        if found := difference(call(student, case), ours(*case.arguments), tolerance):
            trials = cases[number : number + 1 + _FURTHER_CASES]
            hints = (
                hint
                for hint, mistake in (mistakes or {}).items()
                if all(makes(mistake, trial) for trial in trials)
            )
            hint = next(hints, case.hint)
            raise MismatchError(f"On {case.description}, {found}", hint and f"Hint: {hint}")
    return f"Tried on {len(cases)} inputs, the last being {cases[-1].description}."


def call(student: Function, case: Case) -> Any:
    """Call a student's function on a copy of the arguments, which it must leave as they were."""
    arguments = deepcopy(case.arguments)
    try:
        result = student(*arguments)
    except Exception as error:
        error.add_note(f"The input was {case.description}.")
        raise
    if result is None:
        raise MismatchError("It returns nothing.", "Hint: Is there a `return`?")
    for used, original in zip(arguments, case.arguments, strict=True):
        if isinstance(original, np.ndarray | dict) and not _unchanged(used, original):
            raise MismatchError(
                "It changes one of its arguments, which its caller still needs.",
                "Hint: `a += b` and `a[i] = b` write into `a`. Work on a copy.",
            )
    return result


def difference(result: Any, expected: Any, tolerance: Tolerance, what: str = "the result") -> str:
    """Return a sentence on how a result differs from the expected one, or an empty string.

    A dictionary and a named tuple are compared part by part, and anything else as an array.
    """
    if isinstance(expected, dict):
        if not isinstance(result, Mapping):
            return f"{what} should be a dictionary, but its type is `{type(result).__name__}`."
        if missing := [key for key in expected if key not in result]:
            return f"{what} lacks the key `{missing[0]!r}`."
        if extra := [key for key in result if key not in expected]:
            return f"{what} should not have the key `{extra[0]!r}`."
        parts = [(result[key], expected[key], f"{what} for `{key!r}`") for key in expected]
    elif names := getattr(expected, "_fields", None):
        if not isinstance(result, tuple | list) or len(result) != len(names):
            return f"{what} should be a tuple `({', '.join(names)})`."
        prefix = "" if what == "the result" else f"in {what}, "
        parts = list(zip(result, expected, [f"{prefix}`{name}`" for name in names], strict=True))
    else:
        return _array_difference(result, np.asarray(expected), tolerance, what)
    found = (difference(part, wanted, tolerance, name) for part, wanted, name in parts)
    return next(filter(None, found), "")


def _array_difference(result: Any, expected: np.ndarray, tolerance: Tolerance, what: str) -> str:
    values = np.asarray(result)
    if values.dtype.kind == "c":
        return f"{what} is complex, and should be real."
    if values.dtype.kind not in "biuf":
        return f"{what} should hold numbers, but its type is `{type(result).__name__}`."

    def close(candidate: np.ndarray) -> np.ndarray:
        return np.isclose(candidate, expected, *tolerance, equal_nan=True)

    same_shape = values.shape == expected.shape
    if same_shape and close(values).all():
        return ""
    if values.ndim == 2 and values.T.shape == expected.shape and close(values.T).all():
        return f"{what} is transposed: it has our rows as its columns."
    if not same_shape:
        if expected.ndim == values.ndim == 1 and max(len(values), len(expected)) <= _MOST_SHOWN:
            return f"{what} is `{_shown(values)}`, and ours is `{_shown(expected)}`."
        return f"{what} has the shape {values.shape}, and ours has {expected.shape}."
    if close(-values.astype(float)).all():
        return f"{what} has the wrong sign."
    if expected.ndim <= 1 and expected.size <= _MOST_SHOWN:
        return f"{what} is `{_shown(values)}`, and ours is `{_shown(expected)}`."
    wrong = np.argwhere(~close(values))
    first = tuple(wrong[0].tolist())
    return (
        f"{what} differs in {len(wrong):,} of {expected.size:,} places. The first is "
        f"`{list(first)}`, where you have {values[first]:.5g} and we have {expected[first]:.5g}."
    )


def _unchanged(used: Any, original: Any) -> bool:
    if isinstance(original, dict):
        same_keys = used.keys() == original.keys()
        return same_keys and all(_unchanged(used[key], original[key]) for key in original)
    return np.array_equal(used, original)


def _shown(values: np.ndarray) -> str:
    return np.array2string(values, separator=", ", formatter={"float_kind": "{:.5g}".format})
