"""The CTC prefix score (Watanabe et al., 2017): how well the beginning of a text fits the sound.

This one follows the best path only, and forgives. A letter that the network never showed has a
bounded cost and needs no step of its own, so fast or mumbled speech cannot rule out the right text.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.language.alphabet import Alphabet

# A number can be spoken in many ways, so it is spelled with these.
ANY = "?"  # any one letter
ANY_OR_NONE = "*"

Choices = tuple[str, ...]  # the ways to spell one thing

MOST_COST = 5.0  # nats for a letter that is wrong, missing or left over
_ANY_COST = 0.8
_REPEAT_COST = 0.5  # for each further step at which a left-over letter shows


@dataclass(frozen=True, eq=False)
class Prefix:
    """The best paths that spell some text. Scores are in nats below the network's best path."""

    scores: Floats  # (steps + 1,): [t] is for the paths through the first t steps
    before: "Prefix | None" = None  # the same text without its last letter
    arrivals: Floats | None = None  # highest where that letter is best placed

    @property
    def so_far(self) -> float:
        """Return the score if any text may follow."""
        return float(self.scores.max())

    @property
    def whole(self) -> float:
        """Return the score if nothing follows."""
        return float(self.scores[-1])

    @property
    def reached(self) -> int:
        """Return how many steps the text accounts for."""
        return int(self.scores.argmax())


class PrefixScorer:
    def __init__(self, log_probs: Floats, alphabet: Alphabet) -> None:
        best = log_probs.argmax(axis=1)
        is_onset = (best != 0) & (np.diff(best, prepend=0) != 0)
        relative = log_probs.astype(np.float64) - log_probs.max(axis=1, keepdims=True)
        columns = np.maximum(relative, -MOST_COST).T  # (labels, steps)
        blank = np.where(is_onset, columns[0], np.maximum(columns[0], -_REPEAT_COST))
        self.empty = Prefix(np.append(0, blank.cumsum()))

        # The score of writing a letter at each step, and the running total of resting after it.
        self._write = dict(zip(alphabet.labels, columns, strict=True))
        rests = {label: np.maximum(column, blank) for label, column in self._write.items()}
        for wildcard in (ANY, ANY_OR_NONE):
            self._write[wildcard] = np.where(is_onset, -_ANY_COST, -MOST_COST)
            rests[wildcard] = np.where(is_onset, blank, 0)
        self._rest = {label: np.append(0, rest.cumsum()) for label, rest in rests.items()}

    def extend(self, prefix: Prefix, letters: str) -> Prefix:
        """Return the prefix with these letters added. A text's first space is not spoken."""
        for letter in letters.lstrip() if prefix is self.empty else letters:
            unheard = prefix.scores - (0 if letter == ANY_OR_NONE else MOST_COST)
            heard = np.append(-np.inf, prefix.scores[:-1] + self._write[letter])
            # scores[t] = max(heard[t], unheard[t], scores[t - 1] + rest at t), for all t at once.
            arrivals = np.maximum(heard, unheard) - self._rest[letter]
            prefix = Prefix(np.maximum.accumulate(arrivals) + self._rest[letter], prefix, arrivals)
        return prefix

    def extend_by_best(self, prefix: Prefix, choices: Choices) -> Prefix:
        """Return the prefix with whichever choice fits each step best. It cannot be traced back."""
        longer = [self.extend(prefix, letters) for letters in choices]
        return longer[0] if len(longer) == 1 else Prefix(np.max([p.scores for p in longer], axis=0))


def trace_back(text: Prefix) -> tuple[NDArray[np.intp], Floats]:
    """Return the step of each letter on the whole text's best path, and the nats that it costs."""
    steps, totals, until = [], [text.whole], len(text.scores) - 1
    while text.before is not None and text.arrivals is not None:
        until = max(int(text.arrivals[: until + 1].argmax()) - 1, 0)
        text = text.before
        steps.append(until)
        totals.append(text.scores[until])
    return np.array(steps[::-1], np.intp), np.maximum(-np.diff(totals[::-1]), 0)
