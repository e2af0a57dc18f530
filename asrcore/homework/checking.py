"""Run an exercise's check, and give its verdict without a traceback."""

import html
import re
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from asrcore.figures.style import GREEN, GREY, RED, faded

Function = Callable[..., Any]  # a student's, which may return anything
Check = Callable[[Function], str]  # returns what was tried, or raises `MismatchError`
State = Literal["agrees", "differs", "unwritten"]

_LOOKS = {
    "agrees": ("✓", "agrees with ours", GREEN),
    "differs": ("✗", "does not agree with ours yet", RED),
    "unwritten": ("○", "is not written yet", GREY),
}


class MismatchError(Exception):
    """A student's function differs from ours. Its arguments are the lines that say how."""


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of one check. It is true if the function agrees with ours."""

    name: str
    state: State
    lines: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.state == "agrees"

    @property
    def headline(self) -> str:
        mark, outcome, _ = _LOOKS[self.state]
        return f"{mark} `{self.name}` {outcome}."

    def __repr__(self) -> str:
        return "\n".join([self.headline, *self.lines])

    def _repr_html_(self) -> str:
        colour = _LOOKS[self.state][2]
        look = f"border-left:4px solid {colour};background:{faded(colour, 0.08)};padding:6px 12px"
        lines = "".join(f"<div>{_as_html(line)}</div>" for line in self.lines)
        headline = f"<b>{_as_html(self.headline)}</b>"
        return f'<div class="tex2jax_ignore mathjax_ignore" style="{look}">{headline}{lines}</div>'


class Checks:
    """One notebook's checks. Call it with a function, whose name says which exercise it answers."""

    def __init__(self) -> None:
        self._checks: dict[str, Check] = {}
        self._latest: dict[str, tuple[Function, Verdict]] = {}

    def exercise(self, check: Check) -> Check:
        """Register a check for the student's function of the same name."""
        self._checks[check.__name__] = check
        return check

    @property
    def names(self) -> list[str]:
        return list(self._checks)

    def __call__(self, function: Function) -> Verdict:
        name = getattr(function, "__name__", type(function).__name__)
        if name not in self._checks:
            advice = f"Give `check` the function itself, as in `check({self.names[0]})`."
            return Verdict(name, "differs", (advice, f"It knows {', '.join(self.names)}."))
        try:
            with warnings.catch_warnings(action="ignore"):  # such as NumPy's on log(0)
                verdict = Verdict(name, "agrees", (self._checks[name](function),))
        except MismatchError as mismatch:
            verdict = Verdict(name, "differs", tuple(filter(None, mismatch.args)))
        except Exception as error:
            verdict = _verdict_on_error(function, error)
        self._latest[name] = function, verdict
        return verdict

    def passed(self, *functions: Function) -> bool:
        """Return whether all these functions agree with ours, or else print which do not."""
        waiting = [function.__name__ for function in functions if not self._passed(function)]
        if waiting:
            print(f"This cell runs once these pass their checks: {', '.join(waiting)}.")
        return not waiting

    def summary(self) -> None:
        """Check the latest version of every exercise again, and print a line for each."""
        verdicts = [
            self(self._latest[name][0]) if name in self._latest else Verdict(name, "unwritten")
            for name in self._checks
        ]
        for verdict in verdicts:
            print(verdict.headline.replace("`", ""))
        print(f"{sum(map(bool, verdicts))} of {len(verdicts)} exercises agree with ours.")

    def _passed(self, function: Function) -> bool:
        checked, verdict = self._latest.get(function.__name__, (None, None))
        return bool((checked is function and verdict) or self(function))


def _verdict_on_error(function: Function, error: Exception) -> Verdict:
    """Describe an exception by the last line of the student's own code that it passed through."""
    name = function.__name__
    frames = zip(
        traceback.walk_tb(error.__traceback__),
        traceback.extract_tb(error.__traceback__),
        strict=True,
    )
    own = [place for (frame, _), place in frames if frame.f_globals is function.__globals__]
    cause = f"{type(error).__name__}: {error}"
    notes = getattr(error, "__notes__", [])
    if not own:
        advice = "Keep the arguments as they were given, and return what the docstring says."
        return Verdict(name, "differs", (f"It could not be called or read. {cause}", advice))
    if isinstance(error, NotImplementedError):
        needs = () if own[-1].name == name else (f"It needs `{own[-1].name}` first.",)
        return Verdict(name, "unwritten", needs)
    line = f", at `{own[-1].line}`" if own[-1].line else ""
    return Verdict(name, "differs", (f"It stopped in `{own[-1].name}`{line}.", cause, *notes))


def _as_html(line: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(line))
