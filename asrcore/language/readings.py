"""The ways to read a piece of text aloud, and how they combine into those of a longer one."""

from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class Readings:
    """The ways to say something such as "$2.50". The first exact one is the usual one.

    A loose reading leaves out part of what was written: "two fifty" could as well be 250. So it
    matches words that were spelled out, and never the reading of another numeral.
    """

    exact: tuple[str, ...]
    loose: tuple[str, ...] = ()

    @property
    def usual(self) -> str:
        return self.exact[0]

    @property
    def all(self) -> tuple[str, ...]:
        return self.exact + self.loose


Part = Readings | str


def either(*parts: Part) -> Readings:
    """Return the readings of all the parts. The first part gives the usual one."""
    choices = [_readings(part) for part in parts]
    exact = dict.fromkeys(reading for choice in choices for reading in choice.exact)
    loose = dict.fromkeys(reading for choice in choices for reading in choice.loose)
    return Readings(tuple(exact), tuple(reading for reading in loose if reading not in exact))


def sequence(*parts: Part) -> Readings:
    """Return every way to say the parts one after another. An empty string is not said."""
    choices = [_readings(part) for part in parts]
    exact = [_join(words) for words in product(*(choice.exact for choice in choices))]
    every = [_join(words) for words in product(*(choice.all for choice in choices))]
    return either(Readings(tuple(exact), tuple(every)))


def loosely(*parts: Part) -> Readings:
    """Return the readings of all the parts as loose ones."""
    return Readings((), either(*parts).all)


def _readings(part: Part) -> Readings:
    return Readings((part,)) if isinstance(part, str) else part


def _join(words: tuple[str, ...]) -> str:
    return " ".join(filter(None, words))
