"""Running text, as people write it, turned into numbered words for a language model."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

import numpy as np
from numpy.typing import NDArray

from asrcore.language.alphabet import ENGLISH
from asrcore.language.normaliser import as_spoken, spoken_tokens
from asrcore.language.tags import without_tags
from asrcore.language.writing import UNSPACED_LETTER

_BOUNDARY = 0  # the number of the word "", which stands between sentences
_STOP = -1  # marks a full stop, until it becomes a boundary or is dropped
_FULL_STOP = re.compile(r"[.!?。！？।؟։።]\W*$")
_AFTER_UNSPACED_PUNCTUATION = re.compile(r"(?<=[。！？，、])")
_NOT_AN_END = re.compile(r"\W*(mr|mrs|ms|dr|st|[b-hj-z]|(\w\.)+\w)\.", re.IGNORECASE)
# A full stop ends a sentence only after this many words: people say "Yes. I know." in one breath.
_SHORTEST = 6
_LONGEST_PARAGRAPH = 1000  # lines; a file with no blank line would otherwise be held whole
_LONGEST_KEPT_TOKEN = 20  # longer ones, such as clauses of Chinese, seldom come again


def is_unspaced(text: str) -> bool:
    """Return whether the text is mostly in a script without spaces, such as Chinese or Thai."""
    return 2 * len(UNSPACED_LETTER.findall(text)) > len(text)


def vocabulary_words(text: str, language: str = ENGLISH) -> list[str]:
    """Return a text's words as a language model holds them.

    Where a script does not mark its words, each letter stands for one.
    """
    spoken = as_spoken(text, language)
    return (spoken if spoken.isascii() else UNSPACED_LETTER.sub(r" \g<0> ", spoken)).split()


def number_words(
    lines: Iterable[str], language: str = ENGLISH
) -> tuple[list[str], NDArray[np.int32]]:
    """Return the different words, and the text as their numbers. Word 0, "", bounds a sentence."""
    tokens = _Tokens(language)
    paragraphs = map(tokens.numbers_of, _paragraphs(lines))
    numbers = np.fromiter(chain([_BOUNDARY], chain.from_iterable(paragraphs)), np.int32)

    ends = np.flatnonzero(numbers <= _BOUNDARY)  # full stops and the ends of paragraphs
    is_long_enough = np.diff(ends, prepend=-1) > _SHORTEST
    numbers[ends[is_long_enough]] = _BOUNDARY
    numbers = numbers[numbers != _STOP]

    repeated = np.zeros(len(numbers), bool)
    repeated[1:] = (numbers[1:] == _BOUNDARY) & (numbers[:-1] == _BOUNDARY)
    return list(tokens.words), numbers[~repeated]


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Yield each paragraph of prose as one text, and each line of unpunctuated text by itself."""
    for _, group in groupby(lines, lambda line: not line.strip()):
        while block := list(islice(group, _LONGEST_PARAGRAPH)):
            text = " ".join(block)
            is_prose = sum(map(text.count, ".,。，।")) >= len(block) / 4
            yield from [text] if is_prose else block


class _Tokens(dict[str, tuple[int, ...]]):
    """The numbers of each token's words, then `_STOP` if it ends in one. Each is made only once."""

    def __init__(self, language: str) -> None:
        super().__init__()
        self.language = language
        self.words = {"": _BOUNDARY}

    def numbers_of(self, paragraph: str) -> Iterator[int]:
        if self.language == ENGLISH:
            tokens = spoken_tokens(paragraph)
        else:
            tokens = _AFTER_UNSPACED_PUNCTUATION.sub(" ", without_tags(paragraph)).split()
        by_token = map(self.__getitem__, tokens)
        return chain(chain.from_iterable(by_token), [_BOUNDARY])

    def __missing__(self, token: str) -> tuple[int, ...]:
        words = vocabulary_words(token, self.language)
        numbers = [self.words.setdefault(word, len(self.words)) for word in words]
        if _FULL_STOP.search(token[-8:]) and not _NOT_AN_END.fullmatch(token):
            numbers.append(_STOP)
        if len(token) <= _LONGEST_KEPT_TOKEN:
            self[token] = tuple(numbers)
        return tuple(numbers)
