"""Read and score the transcripts that someone's own system wrote."""

import re
from bisect import bisect
from collections import defaultdict
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from statistics import fmean

from rapidfuzz import fuzz

from asrcore.corpora.account import abridged
from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.headings import (
    FILE,
    SPEAKER,
    SPLIT,
    column_error,
    file_column,
    file_name,
    open_table,
    read_texts,
)
from asrcore.corpora.names import NameIndex, bare
from asrcore.corpora.tables import Row, Table, heading_key
from asrcore.corpora.times import TimeColumns
from asrcore.errors import InputError
from asrcore.evaluation.result import Result
from asrcore.evaluation.scores import Output, Scores, System
from asrcore.language.normaliser import normalise

HYPOTHESIS = (
    *("hypothesis", "hypotheses", "hyp", "hyptext", "pred", "predtext"),
    *("prediction", "predictions", "predicted", "predictedtext"),
)
# These say only that a column has text. It may be a copy of the references.
_ANY_TEXT = ("text", "transcript", "transcription", "sentence", "wrd")
# These never hold a system's words.
_NOT_HYPOTHESES = {
    *(*FILE, *SPEAKER, *SPLIT, "reference", "ref", "groundtruth"),
    *("model", "system", "decoder", "fingerprint", "language", "lang", "locale", "channel"),
    *("age", "gender", "sex", "accent", "accents", "variant", "segment"),
    *("sentenceid", "sentencedomain", "note", "notes", "comment", "comments", "remarks"),
    *("date", "status"),
}
_NO_WORDS = re.compile(r"[-+\d.,:e% ]*\d%?|true|false", re.IGNORECASE)
_ROWS_COMPARED = 200
_MOSTLY = 0.75  # a copy of the references may lack a few later corrections
_SIMILAR = 60  # of 100; unrelated sentences score about 40
_START = attrgetter("start")
_SAME_START = 0.01  # seconds


def read_hypotheses(
    corpus: Corpus,
    path: Path,
    name: str,
    language: str,
    files: Files | None,
    columns: Columns | None,
) -> Result:
    """Score a file. An utterance that it lacks counts as silence, so skipping cannot pay."""
    files, columns, matcher = files or Files(path.parent), columns or {}, _Matcher(corpus)
    text_headings = [
        *HYPOTHESIS,
        *_ANY_TEXT,
        columns.get("hypothesis", ""),
        columns.get("text", ""),
    ]
    # Columns given by number are the corpus's, unless the hypothesis has a number too.
    named_file = columns.get("file", "")
    if named_file.isdigit() and not columns.get("hypothesis", "").isdigit():
        named_file = ""
    table = open_table(files, path, named_file, text_headings, matcher.knows)
    # `columns` also describes the corpus, whose headings this table need not share.
    own = {
        role: heading
        for role, heading in columns.items()
        if heading_key(heading) in table.headings and (table.has_header or named_file.isdigit())
    }
    matched, strangers = _match_rows(table, own, matcher) if table.rows else ({}, [])
    if not matched:
        example = corpus.utterances[0].id
        raise InputError(f"{path}: no row names an utterance of {corpus.name}, such as {example}")

    pairs = [(u.text, table.rows[matched[u.id]]) for u in corpus.utterances if u.id in matched]
    texts = read_texts(files, table, _hypothesis_column(table, columns, own, pairs))
    outputs = {
        u.id: Output(u.id, texts[matched[u.id]] if u.id in matched else "")
        for u in corpus.utterances
    }
    # These are saved with the scores, where a class may read them, so they name no folder.
    warnings = [f"{name} names {abridged(strangers)}, not in {corpus.name}: ignored"]
    system = System(name, "", "given")
    scores = Scores.of(system, corpus, outputs, warnings if strangers else (), language)
    caveat = f"{name} has no row for these, so their words count as deleted"
    return Result(scores, {caveat: outputs.keys() - matched.keys()})


def _match_rows(
    table: Table, columns: Columns, matcher: "_Matcher"
) -> tuple[dict[str, int], list[str]]:
    """Return the number of each utterance's row, and the names in the rows that match none."""
    file, times = file_column(table, columns), TimeColumns.of(table, columns)
    matched: dict[str, int] = {}
    strangers = []
    for number, row in enumerate(table.rows):
        name = file_name(row, file)
        start = times.start_in_seconds(row)
        utterance = matcher.find(name, start, row.origin, row.get("id"))
        if utterance is None:
            if not matcher.was_left_out(name, start):
                strangers.append(name)
        elif utterance.id in matched:
            first = table.rows[matched[utterance.id]]
            raise InputError(f"{row.origin}: {name} is also in {first.origin}")
        else:
            matched[utterance.id] = number
    return matched, strangers


def _hypothesis_column(
    table: Table, columns: Columns, own: Columns, pairs: list[tuple[str, Row]]
) -> str:
    """Return the column that has the system's words. `pairs` are references with their rows."""
    if "hypothesis" in own:
        return heading_key(own["hypothesis"])
    if not table.has_header:
        if len(table.headings) > 2:
            raise column_error(table, "has no header to say which is the hypothesis", "hypothesis")
        return "2"

    named = [key for key in HYPOTHESIS if key in table.headings]
    generic = [
        key for key in (*_ANY_TEXT, heading_key(own.get("text", ""))) if key in table.headings
    ]
    if not (named or generic):
        raise column_error(table, "no heading says which column has the hypotheses", "hypothesis")
    column, *rivals = named or generic[:1]
    if not named:
        rivals = _rivals(table, column, own, pairs[:_ROWS_COMPARED])
    if columns.get("hypothesis") and (rivals or (named and generic)):
        raise column_error(table, f"no column is called {columns['hypothesis']!r}", "hypothesis")
    if rivals:
        first, second = table.headings[column], table.headings[rivals[0]]
        raise column_error(
            table, f"either {first!r} or {second!r} could be the hypotheses", "hypothesis"
        )
    return column


def _rivals(table: Table, column: str, own: Columns, pairs: list[tuple[str, Row]]) -> list[str]:
    """Return the columns that may hold the hypotheses, in which case `column` is the reference."""
    references = [normalise(reference) for reference, _ in pairs]

    def likeness(key: str) -> list[float]:
        cells = (normalise(row.get(key) or "") for _, row in pairs)
        return list(map(fuzz.ratio, references, cells))

    copies_references = likeness(column).count(100) >= _MOSTLY * len(pairs)
    explained = {
        column,
        *_NOT_HYPOTHESES,
        *(heading_key(own[role]) for role in own if role != "text"),
    }
    rivals = []
    for key in table.headings:
        if key in explained or table.is_nested(key):
            continue
        cells, ratios = list(filter(None, table.values(key))), likeness(key)
        is_the_reference = min(ratios) == 100
        has_words = not all(map(_NO_WORDS.fullmatch, cells))
        resembles_references = fmean(ratios) > _SIMILAR
        if not is_the_reference and (resembles_references or (copies_references and has_words)):
            rivals.append(key)
    return rivals


class _Matcher:
    """Finds the utterance that a row means, by its id or else by its audio file."""

    def __init__(self, corpus: Corpus) -> None:
        self._by_id = {utterance.id: utterance for utterance in corpus.utterances}
        self._by_audio: dict[str, list[Utterance]] = defaultdict(list)
        self._by_id_column: dict[str, list[Utterance]] = defaultdict(list)
        for utterance in sorted(corpus.utterances, key=_START):
            self._by_audio[utterance.audio.as_posix()].append(utterance)
            self._by_id_column[utterance.fields.get("id", "")].append(utterance)
        self._ids, self._audio = NameIndex(self._by_id), NameIndex(self._by_audio)
        self._left_out = NameIndex(corpus.left_out)

    def find(
        self, name: str, start: float | None, origin: str, key: str | None = None
    ) -> Utterance | None:
        """`key` is the row's cell `id`, which may tell the parts of one file apart."""
        exact = self._by_id.get(name)
        if exact and (start is None or abs(exact.start - start) < _SAME_START):
            return exact
        if files := self._audio.find(name):
            found = [part for file in files for part in _parts(self._by_audio[file], start)]
        else:
            found = [self._by_id[match] for match in self._ids.find(name)]
        found = found or self._by_id_column.get(name, [])
        if len(found) > 1 and key:
            found = [u for u in found if key in (u.id, u.fields.get("id"))] or found
        if len(found) > 1:
            raise InputError(f"{origin}: {name} could be {found[0].id} or {found[1].id}")
        return found[0] if found else None

    def knows(self, name: str) -> bool:
        with suppress(InputError):
            return self.find(name, None, "") is not None
        return True

    def was_left_out(self, name: str, start: float | None) -> bool:
        return bool(self._left_out.find(f"{bare(name)}@{start:g}" if start else name))


def _parts(parts: list[Utterance], start: float | None) -> list[Utterance]:
    """Return those of a file's utterances that a row with this start may mean."""
    if start is None or (not parts[0].is_segment and len(parts) == 1):
        return parts
    first = bisect(parts, start - _SAME_START, key=_START)
    return parts[first : bisect(parts, start + _SAME_START, key=_START)]
