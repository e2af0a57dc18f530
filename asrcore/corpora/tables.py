"""Split a table's text into headings and cells, as spreadsheets and speech toolkits save it."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from asrcore.corpora.names import SOUND_SUFFIXES, as_path, is_recording
from asrcore.errors import InputError

# In one transcript: more than anyone says in the longest recording, and still quick to align.
MAX_CHARACTERS = 200_000

csv.field_size_limit(2**31 - 1)  # its own is below ours, and would pass for an unclosed quote

_DELIMITERS = "\t,;|"
# In Common Voice's and LJSpeech's tables, a quotation mark is part of the sentence.
_MAY_QUOTE_NOTHING = "\t|"
_TITLE_ROWS = 30  # how far down the header may be
_SUFFIXES = "|".join(map(re.escape, SOUND_SUFFIXES))
# A quoted cell that holds what looks like another row lacks its closing quotation mark.
_ANOTHER_ROW = re.compile(rf"(?im)\n.*([\t|]|({_SUFFIXES})[,;])|^[^,;|\n]*[,;|].*({_SUFFIXES})\n")


@dataclass(frozen=True)
class Row:
    origin: str  # "table.csv, row 7", for messages
    cells: Mapping[str, object]  # by `heading_key`

    def get(self, column: str | None) -> str | None:
        """Return the text in a column, or None if the row has no such cell."""
        value = self.cells.get(column) if column else None
        if isinstance(value, list | dict):
            raise InputError(f"{self.origin}: found a list or an object where text belongs")
        return None if value is None else str(value).strip()


@dataclass(frozen=True)
class Table:
    path: Path
    headings: dict[str, str]  # as they are written, by `heading_key`
    rows: list[Row]
    has_header: bool = True  # without one, the headings are "1", "2" and so on

    def values(self, column: str) -> list[str]:
        return [row.get(column) or "" for row in self.rows]

    def is_nested(self, column: str) -> bool:
        """Return whether a column of a JSON manifest holds lists or objects."""
        return any(isinstance(row.cells.get(column), list | dict) for row in self.rows)


@dataclass(frozen=True)
class Clues:
    """What tells a header row from a title above it, and from a first row of data."""

    file_headings: frozenset[str]
    text_headings: frozenset[str]
    is_name: Callable[[str], bool]  # whether a cell names one of the recordings
    numbered: bool = False  # the user gave the columns by number, so there is no header


def heading_key(heading: str) -> str:
    """Return a heading without its case, spaces and punctuation, which do not count."""
    return re.sub(r"[\W_]", "", heading.lower())


def read_table(text: str, path: Path, clues: Clues) -> Table:
    """Read JSON lines, a delimited table, or lines of an id and its words."""
    text = re.sub(r"\r+\n?", "\n", text)
    suffix = path.suffix.lower()
    if suffix in (".stm", ".ctm"):  # their channels and times would pass for an id's words
        raise InputError(f"{path}: NIST's {suffix} is not read; make a table with a header of it")
    if text.lstrip().startswith("{") or suffix in (".json", ".jsonl"):
        return _json_table(text, path)
    lines = text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]
    first = next((number for number, line in enumerate(lines) if re.search(r"\w", line)), 0)
    usual = max(_DELIMITERS, key=lines[first].count)
    header = None if clues.numbered else _find_header(lines, clues)
    if header is None and (delimiter := _data_delimiter(lines[first], clues)):
        return _headerless_table(text, path, delimiter, clues.numbered)
    if clues.numbered:
        return _headerless_table(text, path, usual, numbered=True)
    # A header that is not understood is read all the same, so that the refusal can show it.
    names_a_file = clues.file_headings.intersection(map(heading_key, lines[first].split(usual)))
    if header is None and (suffix in (".csv", ".tsv") or (usual in lines[first] and names_a_file)):
        header = first, usual
    return _headed_table(text, path, *header, clues) if header else _plain_table(text, path)


def keyed_lines(text: str, name: str | Path) -> Iterator[tuple[str, str, str]]:
    """Yield each line's origin, first word and remainder, as Kaldi and LibriSpeech write them."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if words := line.split(None, 1):
            yield f"{name}, row {number}", words[0], "".join(words[1:]).strip()


def check_length(text: str, origin: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{origin}: longer than the limit of {MAX_CHARACTERS:,} characters")


def _find_header(lines: list[str], clues: Clues) -> tuple[int, str] | None:
    """Return the index and the delimiter of the line that names a file column and a text column."""
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            keys = set(map(heading_key, line.split(delimiter)))
            if keys & clues.file_headings and keys & clues.text_headings:
                return number, delimiter
    return None


def _data_delimiter(line: str, clues: Clues) -> str | None:
    """Return the delimiter of a line that plainly starts with a recording's name."""
    match = re.match(rf'"?([^"{_DELIMITERS}]+)"?([{_DELIMITERS}])', line)
    if match and (is_recording(as_path(match[1])) or clues.is_name(match[1])):
        return match[2]
    return None


def _plain_table(text: str, path: Path) -> Table:
    """Read lines of `id words`, or of sclite's `words (id)`."""
    lines = list(keyed_lines(text, path))
    matches = [re.fullmatch(r"(.*)\((\S+)\) ?", f"{key} {rest}") for _, key, rest in lines]
    is_sclite = 2 * sum(map(bool, matches)) > len(lines)
    rows = []
    for (origin, key, words), match in zip(lines, matches, strict=True):
        if is_sclite:
            if match is None:
                raise InputError(f"{origin}: does not end with an id in brackets, as the others do")
            words, key = match.groups()
        rows.append(Row(origin, {"1": key, "2": words}))
    return Table(path, {"1": "1", "2": "2"}, rows, has_header=False)


def _json_table(text: str, path: Path) -> Table:
    headings: dict[str, str] = {}
    keys: dict[str, str] = {}
    rows = []
    for origin, record in _json_records(text, path):
        for heading in record.keys() - keys.keys():
            keys[heading] = heading_key(heading)
        for heading in record:
            headings.setdefault(keys[heading], heading)
        rows.append(Row(origin, {keys[heading]: value for heading, value in record.items()}))
    return Table(path, headings, rows)


def _json_records(text: str, path: Path) -> Iterator[tuple[str, dict[str, object]]]:
    """Yield objects that stand one to a line, spread over lines, in an array, or under ids."""
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,\[\]\ufeff]*")
    line, counted, position = 1, 0, 0
    while (gap := between.match(text, position)) and gap.end() < len(text):
        line += text.count("\n", counted, gap.end())
        counted, origin = gap.end(), f"{path}, row {line}"
        try:
            record, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{origin}: not a JSON object") from error
        if not isinstance(record, dict):
            raise InputError(f"{origin}: not a JSON object")
        if record and all(isinstance(value, dict) for value in record.values()):  # SpeechBrain's
            yield from ((f"{path}, {key}", {"id": key, **value}) for key, value in record.items())
        else:
            yield origin, record


def _headed_table(text: str, path: Path, header: int, delimiter: str, clues: Clues) -> Table:
    *_, line, body = (text + "\n").split("\n", header + 1)
    written = [cell.strip() for cell in next(_csv_rows(line, delimiter), [])]
    keys = list(map(heading_key, written))
    # A spreadsheet pads the header where a comma has split a text over several cells.
    last = max((place for place, key in enumerate(keys) if key), default=0)
    if keys and keys[last] in clues.text_headings:
        keys = keys[: last + 1]

    headings: dict[str, str] = {}
    for place, key in enumerate(keys):
        if key in headings and key in clues.file_headings | clues.text_headings:
            raise InputError(f"{path}, row {header + 1}: two columns are called '{key}'")
        if key and key not in headings:
            headings[key] = written[place]
        else:
            headings[str(place + 1)] = str(place + 1)
    numbered = _split_rows(body, path, delimiter, header + 1)
    # The header comes again where two tables were joined.
    data = [(n, cells) for n, cells in numbered if not _repeats(cells, keys)]
    return Table(path, headings, _rows(data, list(headings), path, delimiter))


def _repeats(cells: list[str], keys: list[str]) -> bool:
    return all(heading_key(cell) == key for cell, key in zip(cells, keys, strict=False))


def _headerless_table(text: str, path: Path, delimiter: str, numbered: bool) -> Table:
    data = _split_rows(text, path, delimiter, 0)
    widths = [max(i for i, cell in enumerate(cells, 1) if cell.strip()) for _, cells in data]
    # Rows of unequal width between commas are more likely texts that lack their quotes.
    is_even = len(widths) > 1 and len(set(widths)) == 1
    width = max([2, *widths]) if numbered or is_even or delimiter in _MAY_QUOTE_NOTHING else 2
    keys = [str(place) for place in range(1, width + 1)]
    return Table(path, {key: key for key in keys}, _rows(data, keys, path, delimiter), False)


def _rows(
    data: list[tuple[int, list[str]]], keys: list[str], path: Path, delimiter: str
) -> list[Row]:
    rows = []
    for number, cells in data:
        origin = f"{path}, row {number}"
        if "".join(cells[len(keys) :]).strip():
            hint = f"put quotes round text that has {delimiter!r} in it"
            raise InputError(f"{origin}: {len(cells)} cells under {len(keys)} headings; {hint}")
        rows.append(Row(origin, dict(zip(keys, cells, strict=False))))
    return rows


def _split_rows(body: str, path: Path, delimiter: str, skipped: int) -> list[tuple[int, list[str]]]:
    """Return the rows that are not blank, numbered as a spreadsheet would number them."""
    rows: list[list[str]] = []
    try:
        for cells in _csv_rows(body, delimiter, strict=True):
            if any("\n" in cell and _ANOTHER_ROW.search(cell) for cell in cells):
                raise csv.Error("an open quote has swallowed the rows below it")
            rows.append(cells)
    except csv.Error as error:
        if delimiter not in _MAY_QUOTE_NOTHING:
            where = f"{path}, row {skipped + len(rows) + 1}"
            raise InputError(f"{where}: a quotation mark is unclosed or not doubled") from error
        rows = [line.split(delimiter) for line in body.split("\n")]
    return [(n, cells) for n, cells in enumerate(rows, skipped + 1) if "".join(cells).strip()]


def _csv_rows(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(re.sub(r'" +$', '"', text, flags=re.MULTILINE))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
