"""Decide which column of a table holds the file, the text and the speaker, and read them."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from asrcore.corpora.account import abridged
from asrcore.corpora.columns import Columns
from asrcore.corpora.files import Files
from asrcore.corpora.names import as_path
from asrcore.corpora.tables import Clues, Row, Table, check_length, heading_key, read_table
from asrcore.corpora.text_files import read_text_file
from asrcore.errors import InputError

# The headings that each column goes by, as `heading_key` writes them, the best first.
FILE = (
    *("audiofilepath", "file", "filename", "filepath", "path", "audio", "audiofile", "audiopath"),
    *("wavfilename", "wav", "wavpath", "wavfile", "recording", "clip"),
    *("id", "utteranceid", "uttid"),
)
SPEAKER = ("speaker", "speakerid", "clientid", "spkid")
SPLIT = ("split", "subset", "partition")

_TEXT_FILE = re.compile(r"[^\n]+\.(txt|lab)", re.IGNORECASE)


def open_table(
    files: Files,
    path: Path,
    file_heading: str | None,
    text_headings: Iterable[str],
    is_name: Callable[[str], bool],
) -> Table:
    """Read a table whose header has one of `text_headings`. The user may name the file's column."""
    clues = Clues(
        frozenset(filter(None, [*FILE, heading_key(file_heading or "")])),
        frozenset(filter(None, map(heading_key, text_headings))),
        is_name,
        numbered=(file_heading or "").isdigit(),
    )
    return read_table(files.text(path), path, clues)


def find_column(table: Table, role: str, known: Sequence[str], columns: Columns) -> str | None:
    """Return the column that the user named for a role, or else the first known one there is."""
    if role not in columns:
        taken = set(map(heading_key, columns.values()))
        return next((key for key in known if key in table.headings and key not in taken), None)
    key = heading_key(columns[role])
    if key and key not in table.headings:
        raise column_error(table, f"no column is called {columns[role]!r}", role)
    return key or None


def file_column(table: Table, columns: Columns) -> str:
    if column := find_column(table, "file", FILE if table.has_header else ["1"], columns):
        return column
    raise column_error(table, "no heading says which column names the recordings", "file")


def column_error(table: Table, problem: str, role: str) -> InputError:
    """Return a refusal that lists the table's columns, and says how to name the right one."""
    if table.has_header:
        found = abridged([heading[:40] for heading in table.headings.values()], 12)
        advice = f"call the right one '{role}', or name it with --columns {role}=HEADING"
        return InputError(f"{table.path}: {problem} (it has {found}); {advice}")
    advice = f"add a header row, or number them with --columns file=1,{role}=N"
    return InputError(f"{table.path}: {problem} ({len(table.headings)} columns); {advice}")


def file_name(row: Row, column: str) -> str:
    if not (name := row.get(column)):
        raise InputError(f"{row.origin}: names no file")
    # SpeechBrain starts its paths with a placeholder for the corpus's folder.
    return re.sub(r"^(\$\w+|\$?\{\w+\})/", "", name)


def read_texts(files: Files, table: Table, column: str) -> list[str]:
    """Return each row's transcript: its cell, or the content of the text file that it names."""
    cells = []
    for row in table.rows:
        if (cell := row.get(column)) is None:
            raise InputError(f"{row.origin}: has no text")
        check_length(cell, row.origin)
        cells.append(cell)
    # A sentence may end in "readme.txt" too, but then most of the others do not.
    if 2 * sum(bool(_TEXT_FILE.fullmatch(cell)) for cell in cells) <= sum(map(bool, cells)):
        return cells

    texts = []
    for row, cell in zip(table.rows, cells, strict=True):
        path = table.path.parent / as_path(cell)
        if _TEXT_FILE.fullmatch(cell) and not files.has(path):
            raise InputError(f"{row.origin}: its text is in {cell}, which was not found")
        texts.append(read_text_file(files, path) if _TEXT_FILE.fullmatch(cell) else cell)
        check_length(texts[-1], row.origin)
    return texts
