"""Align a hypothesis with its reference once; every error measure comes from that alignment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal

from rapidfuzz.distance import Levenshtein

from asrcore.language.normaliser import normalise_pair

Kind = Literal["correct", "substitution", "deletion", "insertion"]
_KINDS: dict[str, Kind] = {
    "equal": "correct",
    "replace": "substitution",
    "delete": "deletion",
    "insert": "insertion",
}


@dataclass(frozen=True)
class Edit:
    """One column of an alignment. The side that lacks a symbol is None."""

    kind: Kind
    reference: str | None
    hypothesis: str | None


@dataclass(frozen=True)
class ErrorCounts:
    """The columns of one alignment or of many, counted by kind."""

    correct: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @classmethod
    def of(cls, edits: Iterable[Edit]) -> "ErrorCounts":
        kinds: list[str] = [edit.kind for edit in edits]
        return cls(*map(kinds.count, ("correct", "substitution", "deletion", "insertion")))

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def reference_length(self) -> int:
        return self.correct + self.substitutions + self.deletions

    @property
    def rate(self) -> float:
        """Return the errors per reference symbol, or the insertions if the reference is empty."""
        return self.errors / max(self.reference_length, 1)

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        return ErrorCounts(
            self.correct + other.correct,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Edit]:
    """Return a cheapest way to turn one sequence of words, letters or phonemes into the other."""
    edits = []
    for block in Levenshtein.opcodes(reference, hypothesis):
        pairs = zip_longest(
            reference[block.src_start : block.src_end],
            hypothesis[block.dest_start : block.dest_end],
        )
        edits += [Edit(_KINDS[block.tag], *pair) for pair in pairs]
    return edits


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> ErrorCounts:
    """Count the edits of `align`. Pass strings for character errors, and lists for word errors."""
    tags = [operation[0] for operation in Levenshtein.editops(reference, hypothesis).as_list()]
    substitutions, deletions, insertions = map(tags.count, ("replace", "delete", "insert"))
    correct = len(reference) - substitutions - deletions
    return ErrorCounts(correct, substitutions, deletions, insertions)


@dataclass(frozen=True)
class TextErrors:
    """A hypothesis set against its reference. Every WER and CER comes from here."""

    reference: str  # both as they were compared, after normalising
    hypothesis: str
    words: ErrorCounts
    characters: ErrorCounts

    @cached_property
    def edits(self) -> list[Edit]:
        """Return the alignment of the words."""
        return align(self.reference.split(), self.hypothesis.split())


def compare_texts(reference: str, hypothesis: str, language: str = "en") -> TextErrors:
    """Normalise two texts as they were written, and count the errors of the second."""
    reference, hypothesis = normalise_pair(reference, hypothesis, language)
    words = count_errors(reference.split(), hypothesis.split())
    return TextErrors(reference, hypothesis, words, count_errors(reference, hypothesis))
