"""The second pass, for networks with two heads: letters and phonemes both score each lattice arc.

The heads make different mistakes. Phonemes cannot tell "knight" from "night", and letters
cannot know that "colonel" sounds like "kernel". Letters also spell what the vocabulary lacks.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.decoding.lattice import LatticeArc, TimedWord
from asrcore.decoding.steps import text_log_probs
from asrcore.language.alphabet import ENGLISH_PHONEMES, SPACE, Alphabet
from asrcore.language.lexicon import pronunciations
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.word_search.language_model import LanguageModel
from asrcore.recognition.word_search.unspaced import has_unspaced_letters

Text = list[str]


@dataclass(frozen=True, eq=False)
class Rescorer:
    letters: Floats  # a passage's log posteriors
    phonemes: Floats | None
    alphabet: Alphabet  # of the letters
    hop: float
    language: LanguageModel
    settings: BeamSettings

    def rescore(self, sentence: Sequence[TimedWord], arcs: list[LatticeArc]) -> list[LatticeArc]:
        """Return the arcs with new gains. Only the words around an arc are scored with it."""
        rivals_at = defaultdict(list)
        for arc in arcs:
            rivals_at[arc.first, arc.last].append(arc)
        # Word i has the steps from edges[i] to edges[i + 1].
        middles = [(word.end + after.start) // 2 for word, after in pairwise(sentence)]
        edges = [0, *middles, len(self.letters)]

        def in_context(arc: LatticeArc, reach: int) -> Text:
            before = sentence[max(arc.first - reach, 0) : arc.first]
            after = sentence[arc.last : arc.last + reach]
            return [word.word for word in (*before, *arc.words, *after)]

        rescored, history = [], self.language.ngram.order - 1
        for (first, last), rivals in rivals_at.items():
            versions = [LatticeArc(first, last, tuple(sentence[first:last])), *rivals]
            window = slice(edges[max(first - 1, 0)], edges[min(last + 1, len(edges) - 1)])
            scores = self.acoustic_scores([in_context(arc, 1) for arc in versions], window)
            scores += self.language_scores([in_context(arc, history) for arc in versions])
            gains = (scores[1:] - scores[0]).tolist()
            rescored += [arc._replace(gain=gain) for arc, gain in zip(rivals, gains, strict=True)]
        return rescored

    def acoustic_scores(self, texts: list[Text], window: slice = slice(None)) -> Floats:
        """Return each text's log P(text | sound) in a window of steps, averaged over the heads."""
        spelled = [self._spell(text) for text in texts]
        by_letters = text_log_probs(self.letters[window], self.hop, spelled)
        if self.phonemes is None:
            return by_letters
        pronounced = [_labels(text, ENGLISH_PHONEMES) for text in texts]
        by_phonemes = text_log_probs(self.phonemes[window], self.hop, pronounced)
        share = self.settings.letter_share
        return share * by_letters + (1 - share) * by_phonemes

    def _spell(self, text: Text) -> list[int]:
        if has_unspaced_letters(self.alphabet):
            return self.alphabet.encode("".join(text))
        return _labels(text, self.alphabet)

    def language_scores(self, texts: list[Text]) -> Floats:
        """Return the rest of each text's score: the weighted n-gram, the bonuses and penalties."""
        words = [word for text in texts for word in (*text, "")]  # "" ends a sentence
        unknown = np.array([word not in self.language.numbers for word in words])
        scores = self.settings.language_weight * self.language.word_log_probs(words[:-1])
        scores += self.settings.word_bonus - self.settings.unknown_penalty * unknown
        starts = np.cumsum([0, *(len(text) + 1 for text in texts[:-1])])
        return np.add.reduceat(scores, starts) - self.settings.word_bonus  # the end is not a word


def greedy_arcs(sentence: Sequence[TimedWord], greedy: Sequence[TimedWord]) -> list[LatticeArc]:
    """Return arcs that offer each greedily spelled word in place of the words at its time."""
    middles = [(word.start + word.end) / 2 for word in sentence]
    arcs = []
    for word in greedy:
        first, last = np.searchsorted(middles, [word.start - 0.5, word.end + 0.5]).tolist()
        if [other.word for other in sentence[first:last]] != [word.word]:
            arcs.append(LatticeArc(first, last, (word,)))
    return arcs


def _labels(text: Text, alphabet: Alphabet) -> list[int]:
    return [label for word in text for label in _space_and_word(word, alphabet)][1:]


@lru_cache(maxsize=40_000)
def _space_and_word(word: str, alphabet: Alphabet) -> list[int]:
    if alphabet.spells:
        return alphabet.encode(SPACE + word)
    # The phoneme head was trained on each word's first pronunciation only.
    return [alphabet.labels.index(label) for label in (SPACE, *pronunciations(word)[0])]
