"""Align a hypothesis with its reference once; every error measure comes from that alignment."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from rapidfuzz.distance import Levenshtein

from asrcore.language.normaliser import normalise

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
    correct: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @classmethod
    def of(cls, edits: Iterable[Edit]) -> "ErrorCounts":
        n = Counter(edit.kind for edit in edits)
        return cls(n["correct"], n["substitution"], n["deletion"], n["insertion"])

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def reference_length(self) -> int:
        return self.correct + self.substitutions + self.deletions

    @property
    def rate(self) -> float:
        """Errors per reference symbol. With an empty reference, the number of insertions."""
        return self.errors / max(self.reference_length, 1)

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        return ErrorCounts(
            self.correct + other.correct,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> list[Edit]:
    """A cheapest way to turn one sequence of words, letters or phonemes into the other."""
    return [
        Edit(_KINDS[op.tag], said, heard)
        for op in Levenshtein.opcodes(reference, hypothesis)
        for said, heard in zip_longest(
            reference[op.src_start : op.src_end], hypothesis[op.dest_start : op.dest_end]
        )
    ]


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> ErrorCounts:
    """Pass strings for character errors, and lists of words for word errors."""
    return ErrorCounts.of(align(reference, hypothesis))


@dataclass(frozen=True)
class TextErrors:
    """A hypothesis set against its reference. Every WER and CER comes from here."""

    reference: str  # both as they were compared, after normalising
    hypothesis: str
    edits: list[Edit]  # the alignment of their words
    words: ErrorCounts
    characters: ErrorCounts


def compare_texts(reference: str, hypothesis: str) -> TextErrors:
    """Normalise two texts as they were written, and align them."""
    reference, hypothesis = normalise(reference), normalise(hypothesis)
    edits = align(reference.split(), hypothesis.split())
    characters = count_errors(reference, hypothesis)
    return TextErrors(reference, hypothesis, edits, ErrorCounts.of(edits), characters)
