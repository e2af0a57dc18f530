"""The files that a visitor has uploaded for scoring, and the scoreboards made from them."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from asrcore.corpora.account import abridged
from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import Corpus
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_upload
from asrcore.errors import InputError
from asrcore.evaluation.run import Evaluation
from asrcore.evaluation.scores import Scores
from asrcore.server.scoreboard import Entry, HypothesesEntry, ModelEntry, Scoreboard
from asrcore.server.uploads import Upload


@dataclass
class HeldUploads:
    by_name: dict[str, Upload] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)  # by the latest files, which had their names

    def add(self, uploads: Sequence[Upload]) -> None:
        new = {upload.name: upload for upload in uploads}
        if len(new) < len(uploads):
            raise InputError("two of the files have one name; put their folders in a zip")
        if new:
            self.replaced = [name for name in new if name in self.by_name]
            self.by_name = self.by_name | new

    def clear(self) -> None:
        self.by_name, self.replaced = {}, []

    def summary(self) -> str:
        held = f"Uploaded: {abridged(list(self.by_name))}."
        return f"{held} Replaced: {abridged(self.replaced)}." if self.replaced else held


class OwnTestSet:
    def __init__(self) -> None:
        self.files = HeldUploads()  # the recordings and their references
        self.hypotheses = HeldUploads()
        self.board: Scoreboard | None = None  # the one on the screen
        # A try of the examples, or of other columns, must not lose the scores of these files.
        self._boards: dict[Hashable, Scoreboard] = {}
        self._scored_files: dict[str, Upload] = {}

    def score(self, models: Sequence[ModelEntry], columns: Columns) -> None:
        """Enter the models and the uploaded transcripts on the scoreboard of the uploaded files."""
        files = self.files.by_name
        if not files:
            raise InputError("upload a test set first")
        if files != self._scored_files:
            self._boards, self._scored_files = {}, files
        own = [HypothesesEntry(file, columns) for file in self.hypotheses.by_name.values()]
        key = frozenset(item for item in columns.items() if item[0] != "hypothesis")
        self._enter(key, partial(_read, files, columns), [*own, *models])

    def score_examples(self, models: Sequence[ModelEntry]) -> None:
        self._enter("examples", lambda: Corpus("examples", example_clips()), models)

    def ranking(self, evaluation: Evaluation) -> list[Scores]:
        """Return the scores, the best first, without those of transcripts that were removed."""
        kept = [
            scores
            for scores in evaluation.scores
            if scores.system.kind != "given" or scores.system.model in self.hypotheses.by_name
        ]
        return sorted(kept, key=lambda scores: scores.summary["wer"])

    def remove_files(self) -> None:
        """Forget the test set and its scores."""
        self.files.clear()
        self.board, self._boards, self._scored_files = None, {}, {}

    def _enter(self, key: Hashable, read: Callable[[], Corpus], entries: Sequence[Entry]) -> None:
        if not entries:
            raise InputError("choose a model, or give your own system's transcripts")
        self.board = self._boards.setdefault(key, Scoreboard(read))
        self.board.enter(entries)


def _read(files: Mapping[str, Upload], columns: Columns) -> Corpus:
    return read_upload({name: upload.content for name, upload in files.items()}, "test", columns)
