"""The columns of a table that cut utterances out of longer recordings, and their units."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import END_TOLERANCE
from asrcore.corpora.headings import SPEAKER, column_error, find_column
from asrcore.corpora.tables import Row, Table
from asrcore.errors import InputError

_MILLISECONDS = "ms|msecs?|millis|milliseconds"
_PREFIX = "(?:segment|seg|utterance|utt|clip|audio|time|t)?"
_ELAN_SECONDS = "(?:hhmm)?ssms(?:ec)?"  # "Begin Time - ss.msec" is in seconds, despite its end
_SUFFIX = f"(?:time|at)?(?:in)?(?:s|secs?|seconds|{_ELAN_SECONDS}|{_MILLISECONDS}|samples?)?"
_WORDS = {
    "start": "start|begin|beg|onset|offset|xmin|tmin",
    "end": "end|stop|finish|xmax|tmax",
    "duration": "duration|dur",
}
# These words are a start and an end only where both are there.
_PAIRS = (("from", "to"), ("in", "out"), ("t0", "t1"), ("t1", "t2"))
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")
_MARKS = re.compile(r"[,.](?=\d{3})|\.0$")
_LOWEST_RATE = 2000  # numbers that count faster than this against the duration are samples


class Span(NamedTuple):
    """An utterance's place in its file, in seconds. See `Utterance` for the fields."""

    start: float = 0.0
    end: float | None = None
    end_is_duration: bool = False


@dataclass(frozen=True)
class TimeColumns:
    start: str | None
    end: str | None
    duration: str | None
    in_samples: bool  # the start and end count samples, though their headings do not say so

    @classmethod
    def of(cls, table: Table, columns: Columns) -> "TimeColumns":
        known = {
            role: [
                key for key in table.headings if re.fullmatch(f"{_PREFIX}(?:{words}){_SUFFIX}", key)
            ]
            for role, words in _WORDS.items()
        }
        # NeMo's offset is a start, but the offset that follows an onset is an end.
        if any("onset" in key for key in known["start"]):
            known["end"] += [key for key in known["start"] if "offset" in key]
        known["start"].sort(key=lambda key: "offset" in key)
        for first, last in _PAIRS:
            if {first, last} <= table.headings.keys():
                known["start"].append(first)
                known["end"].append(last)
        start, end, duration = (find_column(table, role, known[role], columns) for role in _WORDS)
        return cls(start, end, duration, _counts_samples(table, start, end, duration))

    def check_complete(self, table: Table, columns: Columns) -> None:
        """Refuse a table that lacks a start or an end, if other numbers might be that column."""
        if self.start and (self.end or self.duration):
            return
        lacking, other = ("end", self.start) if self.start else ("start", self.end)
        if lacking in columns or (other and not any(table.values(other))):
            return
        for key, heading in table.headings.items():
            if key in (self.start, self.end, self.duration, "id", "age", *SPEAKER) or key.isdigit():
                continue
            if not (other or re.search("start|begin|onset", key)):
                continue  # most tables have no times, so only a heading can raise the doubt
            if not table.is_nested(key) and all(map(_is_time, table.values(key))):
                problem = f"has no {lacking} column, unless that is {heading!r}"
                error = column_error(table, problem, lacking)
                raise InputError(f"{error}, or say that there is none with --columns {lacking}=")

    def start_in_seconds(self, row: Row) -> float | None:
        """Return the row's start, unless it has none or only its recording could convert it."""
        if self.start is None or self.in_samples or "sample" in self.start:
            return None
        return self._read(row, self.start, lambda: 1)

    def span(self, row: Row, sample_rate: Callable[[], int]) -> Span:
        """Return the row's times. `sample_rate` gives that of its recording, if it is needed."""
        read = partial(self._read, row, sample_rate=sample_rate)
        start = read(self.start)
        end = None if is_open_end(row.get(self.end) or "") else read(self.end)
        if self.in_samples and end == start:  # SpeechBrain reads on to the end of the file
            return Span(start or 0.0)
        if end is None and start is not None and (duration := read(self.duration)):
            end = start + duration
        if end is None and start is None:
            with suppress(InputError):  # a duration on its own is often only a remark
                return Span(0.0, duration, True) if (duration := read(self.duration)) else Span()
        if end is not None and end <= (start or 0):
            raise InputError(f"{row.origin}: ends at {end:g} s, which is not after its start")
        return Span(start or 0.0, end)

    def _read(self, row: Row, column: str | None, sample_rate: Callable[[], int]) -> float | None:
        if not (column and (cell := row.get(column))):
            return None
        if "sample" in column or (self.in_samples and column != self.duration):
            return _count(cell, row.origin) / sample_rate()
        if re.search(f"({_MILLISECONDS})$", column) and not re.search(_ELAN_SECONDS, column):
            return _count(cell, row.origin) / 1000
        try:
            return seconds(cell, row.origin)
        except InputError as error:
            role = {self.start: "start", self.end: "end"}.get(column, "duration")
            advice = f"if this column holds no times, say so with --columns {role}="
            raise InputError(f"{error}; {advice}") from error


def seconds(cell: str, origin: str) -> float:
    """Read a time such as `83.5`, `83,5`, `83.5 s` or `0:01:23.5`."""
    text = cell.replace(",", ".").removesuffix("s").strip()
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, rest = (float(part or 0) for part in clock.groups())
        return 3600 * hours + 60 * minutes + rest
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise InputError(f"{origin}: {cell[:40]!r} is not a time in seconds")


def is_open_end(cell: str) -> bool:
    """Return whether an end is Kaldi's -1, which stands for the end of the file."""
    return bool(re.fullmatch(r"-1([.,]0*)?", cell))


def _is_time(cell: str) -> bool:
    try:
        seconds(cell, "")
    except InputError:
        return False
    return True


def _count(cell: str, origin: str) -> float:
    """Read a number of samples or milliseconds. A mark before three digits could be either kind."""
    if not re.fullmatch(r"\d+(\.\d+)?", cell) or re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
        raise InputError(f"{origin}: {cell[:40]!r} is not a plain number; write digits only")
    return float(cell)


def _counts_samples(table: Table, start: str | None, end: str | None, duration: str | None) -> bool:
    """Return whether the table is like SpeechBrain's, whose `start` and `stop` are in samples."""
    if not (start and end == "stop"):
        return False
    if duration is None:
        return "wrd" in table.headings
    for row in table.rows:
        first, last, length = (row.get(key) or "" for key in (start, end, duration))
        with suppress(InputError, ValueError):
            # A spreadsheet may have put marks between the thousands.
            count = int(_MARKS.sub("", last)) - int(_MARKS.sub("", first))
            too_long = seconds(last, "") - seconds(first, "") > seconds(length, "") + END_TOLERANCE
            if too_long and count > _LOWEST_RATE * seconds(length, "") > 0:
                return True
    return False
