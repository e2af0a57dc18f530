"""One system's errors for each group of a corpus, and which of the gaps are significant."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from asrcore.corpora.account import abridged
from asrcore.display import Displayed, plot
from asrcore.evaluation import bootstrap
from asrcore.evaluation.bootstrap import MIN_GROUPS
from asrcore.evaluation.gaps import significantly_worse
from asrcore.evaluation.scores import Scores

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_COMPARED = 200  # groups; the pairs grow with the square of this
_MOST_FINDINGS = 10


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    scores: Scores = field(repr=False)  # of its utterances alone
    speakers: int | None  # None if the corpus names none of them
    not_compared: str  # why it was set against no other group, if it was not
    worse_than: tuple[str, ...] = ()  # the groups with a significantly lower WER
    better_than: tuple[str, ...] = ()

    @property
    def significant(self) -> bool | None:
        """Whether it differs significantly from any other group, or None if that is unknown."""
        return None if self.not_compared else bool(self.worse_than or self.better_than)


@dataclass(frozen=True, eq=False)
class Breakdown(Displayed):
    scores: Scores  # of the whole
    column: str
    groups: tuple[Group, ...]
    resampled: str  # "speakers" or "utterances"

    @classmethod
    def of(cls, scores: Scores, column: str, groups: pd.Series) -> "Breakdown":
        """Break the scores down. `groups` is what `group_utterances` returned for the column."""
        table = scores.table
        categories = groups.reindex(table.id).cat.remove_unused_categories().cat
        names, group = list(categories.categories), categories.codes.to_numpy(np.intp)
        unit, resampled = _units(table.speaker, np.array(names)[group])

        sizes = pd.Series(unit).groupby(group).nunique().to_numpy()
        largest = np.argsort(-sizes, kind="stable")[:MOST_COMPARED]
        compared = np.sort(largest[sizes[largest] >= MIN_GROUPS])
        worse = _worse_than(scores, names, group, unit, compared)
        named_speakers = table.speaker.where(table.speaker != "").groupby(group).nunique()

        def why_not_compared(number: int, name: str) -> str:
            if sizes[number] < MIN_GROUPS:
                return f"too few {resampled} to tell"
            if name not in worse:
                return f"not among the {MOST_COMPARED} largest groups"
            return "" if len(worse) > 1 else "no other group to compare with"

        ids = table.id.to_numpy()
        found = [
            Group(
                name,
                scores.only(ids[group == number]),
                int(named_speakers[number]) or None,
                why_not_compared(number, name),
                worse.get(name, ()),
                tuple(other for other, better in worse.items() if name in better),
            )
            for number, name in enumerate(names)
        ]
        return cls(scores, column, tuple(found), resampled)

    def findings(self) -> list[str]:
        """Return sentences on the significant gaps, the worst first, and on what is unsure."""
        worst_first = sorted(self.groups, key=lambda group: -group.scores.summary["wer"])
        lines = [
            f"{group.name} has a significantly higher WER than {abridged(group.worse_than)}."
            for group in worst_first
            if group.worse_than
        ]
        if len(lines) > _MOST_FINDINGS:
            rest = len(lines) - _MOST_FINDINGS
            lines[_MOST_FINDINGS:] = [f"{rest:,} more groups are significantly worse than another."]
        if compared := sum(not group.not_compared for group in self.groups):
            pairs = compared * (compared - 1) // 2
            verdict = "No other gap" if lines else "No gap"
            if sum(len(group.worse_than) for group in self.groups) == pairs:
                verdict = "Every gap"
            allowing = f", allowing for {pairs:,} comparisons" if pairs > 1 else ""
            lines.append(f"{verdict} is significant at 5% over {self.resampled}{allowing}.")
            if self.resampled == "utterances" and not any(group.speakers for group in self.groups):
                lines.append(
                    "The corpus names no speakers, so each utterance counts as one. "
                    "If people speak more than once, the gaps are less sure than this."
                )
        for reason in dict.fromkeys(filter(None, (group.not_compared for group in self.groups))):
            names = [group.name for group in self.groups if group.not_compared == reason]
            lines.append(f"{reason.capitalize()}: {abridged(names)}.")
        return lines

    def plot(self) -> "Figure":
        """Draw each group's WER with its interval."""
        return plot(self)


def _units(speakers: pd.Series, groups: NDArray[np.str_]) -> tuple[NDArray[np.intp], str]:
    """Return the number of what is resampled for each utterance, and what those things are.

    They are speakers, unless the question is about these very speakers: the groups are the
    speakers, or there are only a few and the groups cut across each of them, as lengths do.
    """
    rows = pd.DataFrame({"speaker": speakers.to_numpy(), "group": groups}).query("speaker != ''")
    groups_of_each = rows.groupby("speaker").group.nunique()
    few_and_shared = len(groups_of_each) < MIN_GROUPS and (groups_of_each > 1).all()
    if rows.empty or few_and_shared or (rows.speaker == rows.group).all():
        return np.arange(len(speakers)), "utterances"
    return bootstrap.speaker_numbers(speakers), "speakers"


def _worse_than(
    scores: Scores,
    names: list[str],
    group: NDArray[np.intp],
    unit: NDArray[np.intp],
    compared: NDArray[np.intp],
) -> dict[str, tuple[str, ...]]:
    """Return, for each of the `compared` groups, those with a significantly lower WER."""
    if not len(compared):
        return {}
    rows = np.isin(group, compared)
    errors, words = scores.errors.to_numpy(float), scores.table.words.to_numpy(float)
    renumbered = np.searchsorted(compared, group[rows])
    matrix = significantly_worse(renumbered, unit[rows], errors[rows], words[rows])
    return {
        names[number]: tuple(names[other] for other in compared[row])
        for number, row in zip(compared, matrix, strict=True)
    }
