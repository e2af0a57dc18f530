"""Running text, as people write it, turned into numbered words for a language model."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from asrcore.language.normaliser import as_spoken

_BREAK = "\x00"  # a token of its own, which no normalised word can be
_FULL_STOP = re.compile(r"[.!?]\W*$")
_NOT_AN_END = re.compile(r"\W*(mr|mrs|ms|dr|st|[b-hj-z]|(\w\.)+\w)\.", re.IGNORECASE)
_SHORTEST = 6  # words before a full stop ends a stretch: people say "Yes. I know." in one breath


def number_words(lines: Iterable[str]) -> tuple[list[str], NDArray[np.int32]]:
    """The different words, and the text as their numbers. Word 0, "", bounds each sentence."""
    tokens = _Tokens()
    spaced = chain.from_iterable(f"{_BREAK} {text} {_BREAK}".split() for text in _paragraphs(lines))
    numbers = np.fromiter(chain.from_iterable(map(tokens.__getitem__, spaced)), np.int32)
    marks = (numbers <= 0).nonzero()[0]
    numbers[marks[np.diff(marks, prepend=-1) > _SHORTEST]] = 0
    numbers = numbers[numbers >= 0]
    repeated = np.zeros(len(numbers), bool)
    repeated[1:] = (numbers[1:] == 0) & (numbers[:-1] == 0)
    return list(tokens.words), numbers[~repeated]


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Prose runs on from line to line until a blank one. Unpunctuated lines stand alone."""
    for _, group in groupby(lines, lambda line: not line.strip()):
        block = list(group)
        text = " ".join(block)
        yield from [text] if 4 * (text.count(".") + text.count(",")) >= len(block) else block


class _Tokens(dict[str, tuple[int, ...]]):
    """From what stands between spaces to its words, then -1 for a full stop. Normalises once."""

    def __init__(self) -> None:
        super().__init__({_BREAK: (0,)})
        self.words = {"": 0}

    def __missing__(self, token: str) -> tuple[int, ...]:
        numbers = [self.words.setdefault(w, len(self.words)) for w in as_spoken(token).split()]
        if _FULL_STOP.search(token[-8:]) and not _NOT_AN_END.fullmatch(token):
            numbers.append(-1)
        self[token] = tuple(numbers)
        return self[token]
