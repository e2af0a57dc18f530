"""A system's result, kept so that it can be narrowed to the utterances that all systems share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from asrcore.corpora.account import abridged
from asrcore.corpora.corpus import Corpus
from asrcore.evaluation.scores import Scores
from asrcore.store import ModelFolder


@dataclass(frozen=True)
class Result:
    scores: Scores
    caveats: Mapping[str, Collection[str]]  # for each, the ids of the utterances that it concerns
    folder: ModelFolder | None = None  # if the system is one of our networks

    def on(self, shared: Corpus) -> Scores:
        """Return the scores of these utterances, with a warning for each caveat that applies."""
        warnings = []
        for caveat, concerned in self.caveats.items():
            if ids := [u.id for u in shared.utterances if u.id in concerned]:
                count = f"{len(ids):,} of these {len(shared.utterances):,} utterances"
                warnings.append(f"{caveat}: {count} ({abridged(ids)})")
        scores = self.scores.on(shared)
        return replace(scores, warnings=(*warnings, *scores.warnings)) if warnings else scores
