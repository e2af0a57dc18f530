"""Put the user's own words and names into the attention decoder's text.

An own word replaces a few words that are spelled much like it, if CTC's posteriors allow that
(after Andrusenko et al., 2024). Whisper needs no prompt for it, so the list may be long.
"""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

from rapidfuzz import fuzz, process

from asrcore.decoding.attention.ctc_prefix import PrefixScorer
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.attention.spelling import letters_of
from asrcore.recognition.attention.words import WrittenWord

LONGEST_SPAN = 3  # words
LEAST_LIKENESS = 55  # percent of the letters
BONUS = 1.0  # nats in favour of a word from a short list
DOUBT_WEIGHT = 18.0  # nats more where the attention decoder had no idea


class OwnWords:
    def __init__(self, typed: Sequence[str]) -> None:
        self._typed = {as_spoken(word): word for word in typed if letters_of(word).strip()}
        self._spellings = list(self._typed)
        # Each word of a long list is less likely to be said.
        self._bonus = BONUS - 2 * max(math.log(max(len(typed), 1) / 20), 0)

    def insert(self, words: Sequence[WrittenWord], scorer: PrefixScorer) -> list[WrittenWord]:
        """Return the words, with own words in place of those that they fit better."""
        spellings = [" " + letters_of(word.text).strip() for word in words]
        prefixes = list(accumulate(spellings, scorer.extend, initial=scorer.empty))
        offers = []
        for first in range(len(words)):
            for last in range(first + 1, min(first + LONGEST_SPAN, len(words)) + 1):
                span = "".join(spellings[first:last]).replace(" ", "")
                doubt = 1 - math.exp(sum(word.log_prob for word in words[first:last]))
                following = "".join(spellings[last : last + 1])
                before = prefixes[min(last + 1, len(words))]
                for own, likeness, _ in process.extract(
                    span, self._spellings, scorer=fuzz.ratio, score_cutoff=LEAST_LIKENESS, limit=2
                ):
                    after = scorer.extend(prefixes[first], f" {own}{following}")
                    fit = after.so_far - before.so_far if following else after.whole - before.whole
                    gain = fit + DOUBT_WEIGHT * doubt + self._bonus
                    if likeness == 100 and last == first + 1:
                        gain = math.inf  # it is there already, and only its capitals may change
                    if gain > 0:
                        offers.append((gain, first, last, own))

        replaced: dict[int, WrittenWord | None] = {}
        for _, first, last, own in sorted(offers, reverse=True):
            if replaced.keys().isdisjoint(range(first, last)):
                replaced |= dict.fromkeys(range(first, last))
                replaced[first] = _respelled(words[first:last], self._typed[own])
        kept = (replaced.get(place, word) for place, word in enumerate(words))
        return [word for word in kept if word]


def _respelled(span: Sequence[WrittenWord], typed: str) -> WrittenWord:
    """Return the own word with the span's punctuation, and its capital if none was typed."""
    if typed.islower() and span[0].text[0].isupper():
        typed = typed.capitalize()
    ending = re.search(r"[.,?!:;]*$", span[-1].text)
    return WrittenWord(typed + (ending[0] if ending else ""), max(w.log_prob for w in span))
