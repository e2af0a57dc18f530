"""Score the transcripts that someone's own system wrote."""

from bisect import bisect
from collections import defaultdict
from operator import attrgetter
from pathlib import Path

from asrcore.corpora.account import abridged
from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.corpora.files import Files, NameIndex
from asrcore.corpora.tables import HYPOTHESIS, Row, check_length, read_rows
from asrcore.errors import InputError
from asrcore.evaluation.result import Result
from asrcore.evaluation.scores import Output, Scores, System

_START = attrgetter("start")
_SAME_START = 0.01  # seconds


def score_hypotheses(corpus: Corpus, path: Path, files: Files | None = None) -> Scores:
    return read_hypotheses(corpus, path, path.name, files, None).on(corpus)


def read_hypotheses(
    corpus: Corpus, path: Path, name: str, files: Files | None, columns: Columns | None
) -> Result:
    """An utterance that the file leaves out counts as silence, so skipping hard ones cannot pay."""
    rows = read_rows((files or Files(path.parent)).text(path), path, HYPOTHESIS)
    matcher = _Matcher(corpus)
    matched: dict[str, Row] = {}
    strangers = []
    for row in rows:
        check_length(row.text, row.origin)
        if (utterance := matcher.find(row)) is None:
            strangers.append(row.file)
        elif first := matched.get(utterance.id):
            raise InputError(f"{row.origin}: {row.file} is also in {first.origin}")
        else:
            matched[utterance.id] = row
    if not matched:
        example = corpus.utterances[0].id
        raise InputError(f"{path}: no row names an utterance of {corpus.name}, such as {example}")

    warnings = []  # saved with the scores, where a class may read them: so they hold no folder
    if strangers:
        warnings.append(f"{name} names {abridged(strangers)}, not in {corpus.name}: ignored")
    missing = {u.id for u in corpus.utterances if u.id not in matched}
    outputs = {key: Output(key, row.text) for key, row in matched.items()}
    outputs |= {key: Output(key, "") for key in missing}
    scores = Scores.of(System(name, "", "given"), corpus, outputs, warnings)
    return Result(
        scores, {f"{name} has no row for these, so their words count as deleted": missing}
    )


class _Matcher:
    """Finds the utterance that a row means, by its id or else by its audio file."""

    def __init__(self, corpus: Corpus) -> None:
        self._by_id = {utterance.id: utterance for utterance in corpus.utterances}
        self._by_audio: dict[str, list[Utterance]] = defaultdict(list)
        for utterance in sorted(corpus.utterances, key=_START):
            self._by_audio[utterance.audio.as_posix()].append(utterance)
        self._ids, self._audio = NameIndex(self._by_id), NameIndex(self._by_audio)

    def find(self, row: Row) -> Utterance | None:
        if row.file in self._by_id and not row.start:
            return self._by_id[row.file]
        found = [u for name in self._audio.find(row.file) for u in self._parts(name, row.start)]
        found = found or [self._by_id[key] for key in self._ids.find(row.file)]
        if len(found) > 1:  # parts of one long file, or one name in several folders
            found = [u for u in found if abs(u.start - row.start) < _SAME_START] or found
        if len(found) > 1:
            raise InputError(f"{row.origin}: {row.file} could be {found[0].id} or {found[1].id}")
        return found[0] if found else None

    def _parts(self, audio: str, start: float) -> list[Utterance]:
        """Those of a file's utterances that start then, or else all of them."""
        parts = self._by_audio[audio]
        first, stop = (
            bisect(parts, start + gap, key=_START) for gap in (-_SAME_START, _SAME_START)
        )
        return parts[first:stop] or parts
