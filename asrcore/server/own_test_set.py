"""The files that a visitor has uploaded for scoring, and the scoreboards made from them."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from asrcore.corpora.account import abridged
from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import Corpus
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_upload
from asrcore.errors import InputError
from asrcore.evaluation.outcome import Evaluation
from asrcore.evaluation.run import scoring_language
from asrcore.evaluation.settings import Setting, sweep
from asrcore.server.scoreboard import Entry, HypothesesEntry, ModelEntry, Scoreboard
from asrcore.server.uploads import Upload

# What the page offers to sweep, and the values that it tries beside the model's own.
SWEEPS: dict[str, tuple[Any, ...]] = {
    "noise": (20, 10, 5, 0),
    "beam_width": (1, 4, 16, 64, 256),
    "language_weight": (0, 0.25, 0.5, 1, 1.5, 2.5),
}


def swept_settings(decoder: str | None, sweeps: Collection[str]) -> tuple[Setting, ...]:
    """Return the plain setting and those of each sweep, which change one thing at a time."""
    settings = sweep(decoder=decoder)
    if "noise" in sweeps:
        settings += sweep(decoder=decoder, noise=SWEEPS["noise"])
    if "beam_width" in sweeps:
        settings += sweep(decoder="beam", beam_width=[None, *SWEEPS["beam_width"]])
    if "language_weight" in sweeps:
        settings += sweep(decoder="beam", language_weight=[None, *SWEEPS["language_weight"]])
    return tuple(dict.fromkeys(settings))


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
        self._shown: tuple[Evaluation, object, Evaluation] | None = None  # see `shown`

    def score(self, models: Sequence[ModelEntry], columns: Columns, language: str = "") -> None:
        """Enter the models and the uploaded transcripts on the scoreboard of the uploaded files."""
        files = self.files.by_name
        if not files:
            raise InputError("upload a test set first")
        if files != self._scored_files:
            self._boards, self._scored_files = {}, files
        own = [HypothesesEntry(file, columns) for file in self.hypotheses.by_name.values()]
        key = frozenset(item for item in columns.items() if item[0] != "hypothesis")
        language = scoring_language([model.name for model in models], language.strip() or None)
        self._enter(key, language, partial(_read, files, columns), [*own, *models])

    def score_examples(self, models: Sequence[ModelEntry]) -> None:
        self._enter("examples", "en", lambda: Corpus("examples", example_clips()), models)

    def shown(self, evaluation: Evaluation, filters: Mapping[str, Sequence[str]]) -> Evaluation:
        """Return what passes the filters, without the scores of transcripts that were removed.

        The last answer is kept, so that a rerun of the page computes no interval again.
        """
        choice = dict(filters), list(self.hypotheses.by_name)
        if not (self._shown and self._shown[0] is evaluation and self._shown[1] == choice):
            kept = tuple(
                result
                for result in evaluation.results
                if (system := result.scores.system).kind != "given"
                or system.model in self.hypotheses.by_name
            )
            self._shown = evaluation, choice, replace(evaluation.where(filters), results=kept)
        return self._shown[2]

    def remove_files(self) -> None:
        """Forget the test set and its scores."""
        self.files.clear()
        self.board, self._boards, self._scored_files, self._shown = None, {}, {}, None

    def _enter(
        self, key: Hashable, language: str, read: Callable[[], Corpus], entries: Sequence[Entry]
    ) -> None:
        if not entries:
            raise InputError("choose a model, or give your own system's transcripts")
        self.board = self._boards.setdefault((key, language), Scoreboard(read, language))
        self.board.enter(entries)


def _read(files: Mapping[str, Upload], columns: Columns) -> Corpus:
    return read_upload({name: upload.content for name, upload in files.items()}, "test", columns)
