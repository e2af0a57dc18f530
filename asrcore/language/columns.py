"""Set several transcripts of one recording side by side, word under word."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from asrcore.language.error_rates import align


@dataclass(frozen=True)
class Column:
    cells: tuple[str, ...]  # what each transcript has here: a word, several, or none
    expected: str | None  # the reference's word, or else the majority's, if there is one


def word_columns(texts: Sequence[str], reference: str = "") -> list[Column]:
    """A column for each word of the reference, or of the text most like the others."""
    spoken = [text for text in texts if text]
    if not (reference or spoken):
        return []
    guide = reference or min(spoken, key=lambda a: sum(Levenshtein.distance(a, b) for b in spoken))
    columns = zip(*(_cells(guide, text) for text in texts), strict=True)
    return [
        Column(cells, word if reference else _majority(cells))
        for word, cells in zip(guide.split(), columns, strict=True)
    ]


def _cells(guide: str, text: str) -> list[str]:
    """Each word goes under the guide's word that most of its letters align with.

    Aligning whole words would not do: small networks misspell nearly all of them.
    """
    votes: list[Counter[int]] = [Counter() for _ in text.split()]
    column = word = 0
    for edit in align(guide, text):
        if edit.hypothesis == " ":
            word += 1
        elif edit.hypothesis:
            votes[word][column] += 2 if edit.kind == "correct" else 1
        column += edit.reference == " "
    cells: list[list[str]] = [[] for _ in guide.split()]
    for heard, vote in zip(text.split(), votes, strict=True):
        cells[vote.most_common(1)[0][0]].append(heard)
    return [" ".join(cell) for cell in cells]


def _majority(cells: Sequence[str]) -> str | None:
    (leader, lead), *others = Counter(cells).most_common(2)
    return None if others and others[0][1] == lead else leader
