"""The outcome of scoring several systems on one corpus, and the questions that it answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from asrcore.corpora.account import abridged
from asrcore.corpora.corpus import Corpus
from asrcore.display import Displayed, plot
from asrcore.errors import InputError
from asrcore.evaluation import report
from asrcore.evaluation.breakdown import Breakdown
from asrcore.evaluation.groups import find_column, group_utterances
from asrcore.evaluation.result import Result
from asrcore.evaluation.scores import Scores
from asrcore.evaluation.seeds import merge_seeds

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

UNREADABLE = "unreadable: "


@dataclass(frozen=True, repr=False)
class Evaluation(Displayed):
    """Several systems' results on one corpus."""

    corpus: Corpus  # the utterances that all of them share; its account says why others are gone
    language: str = "en"  # by whose rules all texts are normalised
    results: tuple[Result, ...] = ()
    failures: tuple[str, ...] = ()  # a line for each model that could not be scored
    notes: tuple[str, ...] = ()  # a line for each model that was scored otherwise than was asked
    by: tuple[str, ...] = ()  # the columns by which reports break the errors down
    _groups: dict[str, pd.Series] = field(default_factory=dict, init=False, compare=False)

    def __repr__(self) -> str:
        return report.as_text(self) if self.results else f"no scores on {self.corpus.name}"

    @cached_property
    def scores(self) -> list[Scores]:
        """One for each system and setting, in the order in which they were added."""
        return [result.on(self.corpus) for result in self.results]

    @cached_property
    def merged(self) -> list[Scores]:
        """The same, with their mean in place of runs that differ only in their seed."""
        return merge_seeds(self.scores)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each system, setting and group, as in `asrcore evaluate --format csv`."""
        return report.flat_table(list(report.figures(self)))

    @property
    def warnings(self) -> list[str]:
        """A line for each thing that a reader of the scores should know."""
        own = (line for scores in self.scores for line in scores.warnings)
        return list(dict.fromkeys([*self.notes, *own]))

    @property
    def unreadable(self) -> list[str]:
        """A line for each recording that could not be read."""
        reasons = self.corpus.left_out.values()
        return [line.removeprefix(UNREADABLE) for line in reasons if line.startswith(UNREADABLE)]

    def adding(self, results: Sequence[Result]) -> "Evaluation":
        """Return this evaluation with more results. One takes the place of its namesake."""
        by_label = {result.scores.system.label: result for result in (*self.results, *results)}
        return replace(self, results=tuple(by_label.values()))

    def groups(self, column: str) -> pd.Series:
        """Return each utterance's group by its id, for a column of the corpus or "length"."""
        if column not in self._groups:
            found = find_column(self.corpus, column)
            self._groups[column] = group_utterances(self.corpus, found, self.scores)
        return self._groups[column]

    def breakdown(self, scores: Scores, column: str) -> Breakdown:
        """Return one system's errors for each group of a column."""
        return Breakdown.of(scores, column, self.groups(column))

    def breakdowns(self, column: str | None = None) -> list[Breakdown]:
        """Return every system's breakdown by this column, or else by each column of `by`."""
        columns = [column] if column else self.by
        return [self.breakdown(scores, name) for name in columns for scores in self.merged]

    def where(self, wanted: Mapping[str, str | Collection[str]]) -> "Evaluation":
        """Return the evaluation of only the utterances that are in these groups of each column."""
        ids = {utterance.id for utterance in self.corpus.utterances}
        for column, names in wanted.items():
            groups = self.groups(column)
            chosen = {names} if isinstance(names, str) else set(map(str, names))
            known = list(groups.cat.categories)
            if unknown := sorted(chosen.difference(known)):
                raise InputError(f"{column} has no {unknown[0]!r}; it has {abridged(known, 20)}")
            ids.intersection_update(groups.index[groups.isin(chosen)])
        if not ids:
            raise InputError("no utterance passes all these filters")
        kept = [utterance for utterance in self.corpus.utterances if utterance.id in ids]
        return replace(self, corpus=replace(self.corpus, utterances=kept))

    def plot(self, against: str | None = None) -> "Figure":
        """Draw WER against "noise", "beam_width", "language_weight" or a column of the corpus.

        By default it is the first setting that was swept, or the first column of `by`, or else
        each system's WER.
        """
        return plot(self, against)
