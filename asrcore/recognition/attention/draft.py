"""Guess the decoder's next tokens from CTC's greedy words.

A pass over a few tokens costs about as much as a pass over one. So each pass also takes a guess at
what follows. Wherever the search then chooses those very tokens, their predictions are there
already. This is speculative decoding (Leviathan et al., 2023): it changes no result.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from asrcore.decoding.greedy import Span
from asrcore.language.whisper_tokens import EnglishPieces

DRAFT_TOKENS = 5

Tokens = tuple[int, ...]


class Drafter:
    """Makes the guesses for one piece, and improves them after each pass.

    Greedy words are often misspelt and have no punctuation. But even after a wrong guess, the
    decoder predicts the later words well.
    """

    def __init__(self, pieces: EnglishPieces, greedy: Sequence[Span]) -> None:
        self._pieces = pieces
        self._starts = [word.start for word in greedy]
        self._words = [" I" if word.label == "i" else f" {word.label}" for word in greedy]
        self._words.append(".")
        self._marks = [""] * len(self._words)  # the punctuation before each word
        self._guessed: list[tuple[Tokens, int]] = []  # a sequence, and the word that follows it

    def extend(self, tokens: Tokens, reached: int) -> Tokens:
        """Return `tokens` with a guess at what follows, given the step that they have reached."""
        limit = len(tokens) + DRAFT_TOKENS
        for place in range(bisect_left(self._starts, reached), len(self._words)):
            self._guessed.append((tokens, place))
            if self._last_text(tokens)[-1:].isalnum():
                tokens += self._pieces.encode(self._marks[place])
            word = self._words[place]
            if self._last_text(tokens).endswith((".", "?", "!")):
                word = word[:2].upper() + word[2:]
            tokens += self._pieces.encode(word)
            if len(tokens) >= limit:
                break
        return tokens[:limit]

    def revise(self, likeliest_after: Callable[[Tokens], str]) -> None:
        """Take over what the decoder expected in place of each word of the last guesses."""
        for tokens, place in self._guessed:
            expected = likeliest_after(tokens)
            if expected.startswith(" ") and not self._words[place].startswith(expected):
                rest = self._words[place][len(expected) :]
                self._words[place] = expected + (rest if len(rest) > 2 else "")
            elif expected in (",", ".", "?", "!"):
                self._marks[place] = expected
        self._guessed.clear()

    def _last_text(self, tokens: Tokens) -> str:
        """Return the last token's text. The prompt counts as the end of a sentence."""
        return self._pieces.texts.get(tokens[-1], ".")
