"""A beam search over tokens, scored by an attention decoder and by CTC (Watanabe et al., 2017).

An attention decoder does not know how much of the sound it has used. Given a clip that is not
padded as in its training, it says its sentence again and again. CTC does know: a text that runs
past the sound, or stops short of it, pays for every letter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Protocol

from asrcore.decoding.attention.ctc_prefix import Choices, Prefix, PrefixScorer

CTC_WEIGHT = 0.2
LEFT_OVER_WEIGHT = 0.5  # higher, or in hard speech it would be cheapest to stop early
WIDTH = 2
MARGIN = 1.0  # nats behind the best hypothesis at which another is given up


@dataclass(frozen=True, eq=False)
class Hypothesis:
    tokens: tuple[int, ...]
    log_probs: tuple[float, ...]  # of each token, by the attention decoder
    ctc: Prefix


@dataclass(frozen=True)
class Prediction:
    """What the attention decoder expects after a hypothesis."""

    tokens: dict[int, float]  # the likeliest few, with their log probabilities
    end: float  # the log probability that the text ends here


class Predictor(Protocol):
    def predict(self, hypotheses: Sequence[Hypothesis]) -> list[Prediction]: ...

    def spellings(self, token: int) -> Sequence[Choices]:
        """Return the parts of the token, each with the ways in which CTC may spell it."""


def joint_search(predictor: Predictor, scorer: PrefixScorer, most_tokens: int) -> Hypothesis:
    """Return the text with the best `attention + CTC_WEIGHT * ctc`."""

    def score(hypothesis: Hypothesis) -> float:
        return sum(hypothesis.log_probs) + CTC_WEIGHT * hypothesis.ctc.so_far

    best = Hypothesis((), (), scorer.empty)
    beam, best_score = [best], -float("inf")
    while beam and len(beam[0].tokens) <= most_tokens:
        longer = []
        for old, prediction in zip(beam, predictor.predict(beam), strict=True):
            left_over = old.ctc.whole - old.ctc.so_far
            ended = score(old) + prediction.end + LEFT_OVER_WEIGHT * left_over
            if ended > best_score:
                best, best_score = old, ended
            for token, log_prob in prediction.tokens.items():
                ctc = reduce(scorer.extend_by_best, predictor.spellings(token), old.ctc)
                longer.append(Hypothesis((*old.tokens, token), (*old.log_probs, log_prob), ctc))
        longer.sort(key=score, reverse=True)
        # Scores only fall as a text grows, so one that is behind a finished text cannot win.
        least = max(best_score, score(longer[0]) - MARGIN)
        beam = [hypothesis for hypothesis in longer[:WIDTH] if score(hypothesis) > least]
    return best
