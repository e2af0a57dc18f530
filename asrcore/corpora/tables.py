"""Tables of transcripts, as spreadsheets and speech toolkits save them."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from operator import eq
from pathlib import Path
from typing import Any

from asrcore.corpora.columns import Columns
from asrcore.corpora.files import SOUND_SUFFIXES, as_path
from asrcore.errors import InputError

# The headings that each column goes by, best first; case, spaces and punctuation do not count.
FILE = (
    *("audiofilepath", "file", "filename", "filepath", "path", "audio", "audiofile", "audiopath"),
    *("wavfilename", "wav", "recording", "clip", "id", "utteranceid", "uttid"),
)
REFERENCE = ("text", "sentence", "transcript", "transcription", "reference")
HYPOTHESIS = ("predtext", "hypothesis", "prediction", "text", "transcript", "transcription")
SPEAKER = ("speaker", "speakerid", "clientid")

# In one transcript: more than anyone says in the longest recording, and still quick to align.
MAX_CHARACTERS = 200_000

csv.field_size_limit(2**31 - 1)  # its own is below ours, and would pass for an unclosed quote

_DELIMITERS = "\t,;|"
_TITLE_ROWS = 30  # how far down the header may be


@dataclass(frozen=True)
class Row:
    origin: str  # "table.csv, row 7", for messages
    file: str
    text: str
    speaker: str = ""
    start: float = 0.0
    end: float | None = None
    fields: Mapping[str, str] = field(default_factory=dict)


def read_rows(
    text: str, name: str | Path, wanted: tuple[str, ...] = REFERENCE, columns: Columns | None = None
) -> list[Row]:
    """Rows of JSON lines, a delimited table, or lines of an id and its words.

    `wanted` lists the headings that the text's column may have.
    """
    text = re.sub(r"\r+\n?", "\n", text)
    named = {role: (_heading(heading),) for role, heading in (columns or {}).items()}
    wanted = named.get("text", wanted)
    suffix = Path(name).suffix.lower()
    if text.lstrip().startswith("{") or suffix in (".json", ".jsonl"):
        records = _json_records(text, name)
    elif table := _find_table(text, named.get("file", FILE), wanted):
        records = _table_records(text, name, *table)
    elif suffix in (".csv", ".tsv") and text.strip():
        raise InputError(f"{name}: no header row names a 'file' column and a 'text' column")
    else:
        return _plain_rows(text, name)
    return [_row(origin, record, wanted, named) for origin, record in records]


def keyed_lines(text: str, name: str | Path) -> Iterator[tuple[str, str, str]]:
    """(origin, first word, the rest) of each line, as Kaldi and LibriSpeech write them."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if words := line.split(None, 1):
            yield f"{name}, row {number}", words[0], "".join(words[1:]).strip()


def _plain_rows(text: str, name: str | Path) -> list[Row]:
    """Lines of `id words`, or of sclite's `words (id)`."""
    rows = [Row(*line) for line in keyed_lines(text, name)]
    trailing = [re.fullmatch(r"(.*)\((\S+)\) ?", f"{row.file} {row.text}") for row in rows]
    if not all(trailing):
        return rows
    return [Row(r.origin, m[2], m[1].strip()) for r, m in zip(rows, trailing, strict=True) if m]


def seconds(value: Any, origin: str) -> float:
    try:
        if 0 <= (number := float(str(value).replace(",", "."))) < math.inf:
            return number
    except ValueError:
        pass
    raise InputError(f"{origin}: {value!r} is not a time in seconds")


def check_length(text: str, origin: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{origin}: longer than the limit of {MAX_CHARACTERS:,} characters")


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _row(
    origin: str,
    record: Mapping[str, Any],
    wanted: tuple[str, ...],
    named: Mapping[str, tuple[str, ...]],
) -> Row:
    def cell(headings: tuple[str, ...]) -> str | None:
        value = next((record[heading] for heading in headings if heading in record), None)
        if isinstance(value, list | dict):
            raise InputError(f"{origin}: found a list or an object where text belongs")
        return None if value is None else str(value).strip()

    file, text = cell(named.get("file", FILE)), cell(wanted)
    if not file:
        raise InputError(f"{origin}: names no file")
    if text is None:
        raise InputError(f"{origin}: has no text for {file}")
    start, end = cell(named.get("start", ("start", "offset"))), cell(named.get("end", ("end",)))
    begins = seconds(start, origin) if start else 0.0
    ends = seconds(end, origin) if end else None
    if start and not end and (length := cell(named.get("duration", ("duration",)))):
        ends = begins + seconds(length, origin)
    if ends is not None and ends <= begins:
        raise InputError(f"{origin}: ends at {ends:g} s, which is not after its start")
    speaker = cell(named.get("speaker", SPEAKER)) or ""
    fields = {key: str(value) for key, value in record.items() if key not in (*FILE, *wanted)}
    return Row(origin, file, text, speaker, begins, ends, fields)


def _json_records(text: str, name: str | Path) -> Iterator[tuple[str, dict[str, Any]]]:
    # Objects may stand one to a line, spread over lines, or inside one array.
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,\[\]\ufeff]*")
    number, counted, position = 1, 0, 0
    while (gap := between.match(text, position)) and gap.end() < len(text):
        number += text.count("\n", counted, gap.end())
        counted, origin = gap.end(), f"{name}, row {number}"
        try:
            record, position = decoder.raw_decode(text, gap.end())
            yield origin, {_heading(key): value for key, value in record.items()}
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"{origin}: not a JSON object") from error


def _find_table(
    text: str, file: tuple[str, ...], wanted: tuple[str, ...]
) -> tuple[str, list[str], int] | None:
    """The delimiter, the headings and the number of lines before the data."""
    lines = text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = line.split(delimiter)
            headings = list(map(_heading, cells))
            if set(headings) & set(file) and set(headings) & set(wanted):
                headings = list(map(_heading, next(_reader(line, delimiter))))
                # A spreadsheet pads the header where a comma has split a text over several cells.
                last = max((i for i, heading in enumerate(headings) if heading), default=0)
                padded = headings[last] in wanted
                return delimiter, headings[: last + 1] if padded else headings, number + 1
        # A table may go without a header if it plainly is a file and its text.
        first = re.match(rf'"?([^"{_DELIMITERS}]+)"?([{_DELIMITERS}])', line)
        if first and as_path(first[1]).suffix.lower() in SOUND_SUFFIXES and not any(lines[:number]):
            return first[2], [FILE[0], wanted[0]], number
    return None


def _reader(text: str, delimiter: str, **options: Any) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, **options)


def _table_records(
    text: str, name: str | Path, delimiter: str, headings: list[str], skipped: int
) -> Iterator[tuple[str, dict[str, Any]]]:
    for heading in {*FILE, *REFERENCE, *HYPOTHESIS}:
        if headings.count(heading) > 1:
            raise InputError(f"{name}, row {skipped}: two columns are called '{heading}'")
    body = "".join(text.split("\n", skipped)[skipped:])
    for number, cells in _split(body, name, delimiter, skipped):
        if not "".join(cells).strip() or all(map(eq, map(_heading, cells), headings)):
            continue  # a blank row, or the header again where two tables were joined
        origin = f"{name}, row {number}"
        if "".join(cells[len(headings) :]).strip():
            hint = f"put quotes round text that has {delimiter!r} in it"
            raise InputError(f"{origin}: {len(cells)} cells under {len(headings)} headings; {hint}")
        yield origin, dict(zip(headings, cells, strict=False))


def _split(
    body: str, name: str | Path, delimiter: str, skipped: int
) -> list[tuple[int, list[str]]]:
    """Rows of cells, numbered as a spreadsheet would number them."""
    suffixes = "|".join(map(re.escape, SOUND_SUFFIXES))
    next_row = re.compile(rf"(?im)\n.*(\t|({suffixes})[,;|])|^[^,;|\n]*[,;|].*({suffixes})\n")
    rows: list[list[str]] = []
    try:
        for cells in _reader(re.sub(r'" +$', '"', body, flags=re.M), delimiter, strict=True):
            if any("\n" in cell and next_row.search(cell) for cell in cells):
                raise csv.Error("an open quote has swallowed the rows below it")
            rows.append(cells)
    except csv.Error as error:
        if delimiter != "\t":
            where = f"{name}, row {skipped + len(rows) + 1}"
            raise InputError(f"{where}: a quotation mark is unclosed or not doubled") from error
        # Common Voice's tables quote nothing: a quotation mark there is part of the sentence.
        rows = [line.split("\t") for line in body.split("\n")]
    return list(enumerate(rows, skipped + 1))
