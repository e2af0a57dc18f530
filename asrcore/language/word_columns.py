"""Set several transcripts of one recording side by side, word under word."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from asrcore.language.error_rates import align


@dataclass(frozen=True)
class Column:
    """One word of the guiding text, and what each transcript has in its place."""

    cells: tuple[str, ...]  # what each transcript has here: a word, several, or none
    expected: str | None  # the reference's word, or else the majority's, if there is one


def word_columns(texts: Sequence[str], reference: str = "") -> list[Column]:
    """Return a column for each word of the reference, or of the text most like the others."""
    guide = reference or _most_typical([text for text in texts if text])
    if not guide:
        return []
    columns = zip(*(_cells(guide, text) for text in texts), strict=True)
    return [
        Column(cells, word if reference else _majority(cells))
        for word, cells in zip(guide.split(), columns, strict=True)
    ]


def _most_typical(texts: Sequence[str]) -> str:
    def distance_to_all(text: str) -> int:
        return sum(Levenshtein.distance(text, other) for other in texts)

    return min(texts, key=distance_to_all, default="")


def _cells(guide: str, text: str) -> list[str]:
    """Put each word under the guide's word that most of its letters align with.

    Aligning whole words would not do: small networks misspell nearly all of them.
    """
    votes: list[Counter[int]] = [Counter() for _ in text.split()]
    column = position = 0
    for edit in align(guide, text):
        if edit.hypothesis == " ":
            position += 1
        elif edit.hypothesis:
            votes[position][column] += 2 if edit.kind == "correct" else 1
        if edit.reference == " ":
            column += 1
    cells: list[list[str]] = [[] for _ in guide.split()]
    for word, vote in zip(text.split(), votes, strict=True):
        [(column, _)] = vote.most_common(1)
        cells[column].append(word)
    return [" ".join(cell) for cell in cells]


def _majority(cells: Sequence[str]) -> str | None:
    """Return the commonest cell, or None if two are equally common."""
    (commonest, count), *runner_up = Counter(cells).most_common(2)
    is_tie = runner_up and runner_up[0][1] == count
    return None if is_tie else commonest
