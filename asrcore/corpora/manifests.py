"""Corpora that one table lists: Common Voice, NeMo, SpeechBrain, LJSpeech, or a spreadsheet."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean

from rapidfuzz import fuzz

from asrcore.corpora.channels import stored_sample_rate
from asrcore.corpora.corpus import Utterance
from asrcore.corpora.headings import (
    SPEAKER,
    SPLIT,
    column_error,
    file_column,
    file_name,
    find_column,
    open_table,
    read_texts,
)
from asrcore.corpora.listing import Listing
from asrcore.corpora.names import bare
from asrcore.corpora.splits import split_name
from asrcore.corpora.tables import Row, Table
from asrcore.corpora.times import TimeColumns
from asrcore.errors import InputError
from asrcore.language.normaliser import normalise
from asrcore.sound.audio import SAMPLE_RATE

REFERENCE = ("text", "sentence", "transcript", "transcription", "reference")
_LAST_RESORT = ("wrd", "words", "textfilepath")  # SpeechBrain's and NeMo's

_LJSPEECH_ID = re.compile(r"\s*LJ\d{3}-\d{4}\s*", re.IGNORECASE)
_SUMMARY_ROW = re.compile(r"(grand )?totals?|sum|average|mean", re.IGNORECASE)
_SIDES = {"A": 0, "B": 1}  # of a phone call, in SpeechBrain's `channel`
_ROWS_COMPARED = 200


def read_manifest(listing: Listing, path: Path) -> None:
    files, columns = listing.files, listing.columns
    folders = [path.parent, path.parent / "clips"]

    def is_name(cell: str) -> bool:
        return bool(_LJSPEECH_ID.fullmatch(cell)) or files.has(
            files.find_audio(cell, folders, str(path))
        )

    text_headings = [*REFERENCE, *_LAST_RESORT, columns.get("text", "")]
    table = open_table(files, path, columns.get("file"), text_headings, is_name)
    listing.layout = f"table {path.name}"
    if not table.rows:
        return
    file, text = file_column(table, columns), _reference_column(table, listing)
    speaker = find_column(table, "speaker", SPEAKER, columns)
    times = TimeColumns.of(table, columns)
    times.check_complete(table, columns)
    table = _wanted_split(table, listing)

    @cache
    def sample_rate(audio: Path) -> int:
        with suppress(OSError, InputError), listing.audio_file(audio).open() as stored:
            return stored_sample_rate(stored) or SAMPLE_RATE
        return SAMPLE_RATE  # it will be left out as unreadable, so any rate will do

    used = (file, text, times.start, times.end, times.duration)
    others = [key for key in table.headings if key not in used and not table.is_nested(key)]
    field_names = {key: table.headings[key].lower() for key in others if table.has_header}
    is_speechbrain = text in ("wrd", "words") and {"id", "wav"} <= table.headings.keys()
    names = [file_name(row, file) for row in table.rows]
    sharing_a_stem = Counter(map(bare, set(names)))
    utterances = []
    for row, name, words in zip(table.rows, names, read_texts(files, table, text), strict=True):
        audio = files.find_audio(name, folders, row.origin)
        if _SUMMARY_ROW.fullmatch(name) and not words and not files.has(audio):
            listing.notes.append(f"not read (a spreadsheet's summary): {row.origin}")
            continue
        span = times.span(row, partial(sample_rate, audio))
        key = bare(name) if sharing_a_stem[bare(name)] == 1 else name
        key += f"@{span.start:g}" if span.start else ""
        utterance = Utterance(
            (row.get("id") or key) if is_speechbrain else key,
            audio,
            words,
            row.get(speaker) or "",
            span.start,
            span.end,
            row.origin,
            {heading: row.get(key) or "" for key, heading in field_names.items()},
            span.end_is_duration,
        )
        channel = _SIDES.get(row.get("channel") or "") if is_speechbrain else None
        utterances.append((utterance, channel))
    _check_parts(utterances)
    for utterance, channel in utterances:
        listing.add(utterance, channel)


def _reference_column(table: Table, listing: Listing) -> str:
    if "text" not in listing.columns and not table.has_header:
        return _headerless_reference(table)
    column = find_column(table, "text", REFERENCE + _LAST_RESORT, listing.columns)
    # Outside SpeechBrain's tables, "words" may well be a count of them.
    if column == "words" and "text" not in listing.columns and "wav" not in table.headings:
        column = None
    if column is None:
        raise column_error(table, "no heading says which column has the transcripts", "text")
    for other in REFERENCE if "text" not in listing.columns else ():
        if other == column or other not in table.headings or not any(table.values(other)):
            continue
        pairs = zip(table.values(column), table.values(other), strict=True)
        if any(a != b and normalise(a) != normalise(b) for a, b in pairs):
            first, second = table.headings[column], table.headings[other]
            raise column_error(table, f"both {first!r} and {second!r} could be the text", "text")
    return column


def _headerless_reference(table: Table) -> str:
    """Return the second of two columns, or the third of LJSpeech's, which spells numbers out."""
    if len(table.headings) == 2:
        return "2"
    rows = [row for row in table.rows if row.get("3")][:_ROWS_COMPARED]
    if len(table.headings) == 3:
        likeness = fmean(
            fuzz.ratio(normalise(row.get("2") or ""), normalise(row.get("3") or "")) for row in rows
        )
        if likeness > 50 or _LJSPEECH_ID.fullmatch(rows[0].get("1") or ""):
            return "3" if all(table.values("3")) else "2"
    raise column_error(table, "has no header to say which column has the transcripts", "text")


def _wanted_split(table: Table, listing: Listing) -> Table:
    """Return the rows of the wanted split, if a column divides the table into several."""
    column = find_column(table, "split", SPLIT, listing.columns)

    def split(row: Row) -> str:
        return split_name([row.get(column) or ""])

    names = list(dict.fromkeys(map(split, table.rows))) if column else []
    if len(names) < 2:
        return table
    try:
        chosen = listing.choose_among(names)
    except InputError as error:
        raise InputError(f"{error}, or read every row with --columns split=") from error
    return replace(table, rows=[row for row in table.rows if split(row) in chosen])


def _check_parts(utterances: list[tuple[Utterance, int | None]]) -> None:
    """Refuse rows that share a recording without times that set them apart."""
    previous: dict[tuple[Path, int | None], Utterance] = {}
    for utterance, channel in sorted(utterances, key=lambda pair: pair[0].start):
        before = previous.get((utterance.audio, channel))
        previous[utterance.audio, channel] = utterance
        if before is None:
            continue
        if not utterance.is_segment and not before.is_segment:
            raise InputError(
                f"{utterance.origin}: {utterance.audio.name} is also in {before.origin}; if the "
                "rows are parts of it, name their times with --columns start=HEADING,end=HEADING"
            )
        if before.end is None:
            raise InputError(
                f"{before.origin}: has no end, so it would run on through {utterance.origin}; "
                "add a column 'end', or name it with --columns end=HEADING"
            )
