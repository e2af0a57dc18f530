"""A second pass for networks with two heads: letters and phonemes both judge every detour.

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
from asrcore.decoding.lattice import Detour, Timed
from asrcore.decoding.steps import text_log_probs
from asrcore.language.alphabet import CTC_PHONEMES, SPACE, Alphabet
from asrcore.language.lexicon import pronunciations
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.word_search.language_model import LanguageModel

_GAP = CTC_PHONEMES.index(SPACE)  # the same among letters


@dataclass(frozen=True, eq=False)
class Judge:
    alphabet: Alphabet
    letters: Floats
    phonemes: Floats | None
    hop: float
    language: LanguageModel
    settings: BeamSettings

    def rescore(self, guess: Sequence[Timed], detours: Sequence[Detour]) -> list[Detour]:
        """Only the words around a detour matter: the rest score the same with it and without."""
        by_place = defaultdict(list)
        for detour in detours:
            by_place[detour.first, detour.last].append(detour)
        said = [timed.word for timed in guess]

        def around(version: Detour, reach: int) -> list[str]:
            first, last, words, _ = version
            new = (timed.word for timed in words)
            return [*said[max(first - reach, 0) : first], *new, *said[last : last + reach]]

        # Word i has the frames from cuts[i] to cuts[i + 1].
        middles = [(a.end + b.start) // 2 for a, b in pairwise(guess)]
        cuts = [0, *middles, len(self.letters)]
        reach = self.language.ngram.order - 1
        rescored = []
        for (first, last), rivals in by_place.items():
            versions = [Detour(first, last, tuple(guess[first:last])), *rivals]
            window = slice(cuts[max(first - 1, 0)], cuts[min(last + 1, len(cuts) - 1)])
            scores = self.acoustic([around(version, 1) for version in versions], window)
            scores += word_scores(
                [around(v, reach) for v in versions], self.language, self.settings
            )
            gains = (scores[1:] - scores[0]).tolist()
            rescored += [d._replace(gain=gain) for d, gain in zip(rivals, gains, strict=True)]
        return rescored

    def acoustic(self, texts: list[list[str]], window: slice) -> Floats:
        """The heads' weighted log P(text) over a stretch of frames."""
        spelled = [[s for word in text for s in _spell(word, self.alphabet)][1:] for text in texts]
        by_letters = text_log_probs(self.letters[window], self.hop, spelled)
        if self.phonemes is None:
            return by_letters
        sounded = [[s for word in text for s in _sound(word)][1:] for text in texts]
        by_phonemes = text_log_probs(self.phonemes[window], self.hop, sounded)
        share = self.settings.letter_share
        return share * by_letters + (1 - share) * by_phonemes


def spelled_detours(guess: Sequence[Timed], spelled: Sequence[Timed]) -> list[Detour]:
    """Offer each word of the letters' best path in place of the words heard at that time."""
    middles = [(timed.start + timed.end) / 2 for timed in guess]
    detours = []
    for timed in spelled:
        first, last = np.searchsorted(middles, [timed.start - 0.5, timed.end + 0.5]).tolist()
        if [other.word for other in guess[first:last]] != [timed.word]:
            detours.append(Detour(first, last, (timed,)))
    return detours


def word_scores(texts: list[list[str]], language: LanguageModel, settings: BeamSettings) -> Floats:
    """All but the acoustic score of each text."""
    words = [word for text in texts for word in (*text, "")]
    unknown = np.array([word not in language.numbers for word in words])
    scores = settings.language_weight * language.word_log_probs(words[:-1])
    scores += settings.word_bonus - settings.unknown_penalty * unknown
    firsts = np.cumsum([0, *(len(text) + 1 for text in texts[:-1])])
    return np.add.reduceat(scores, firsts) - settings.word_bonus  # the end is not a word


@lru_cache(maxsize=20_000)
def _spell(word: str, alphabet: Alphabet) -> tuple[int, ...]:
    return (_GAP, *alphabet.encode(word))


@lru_cache(maxsize=20_000)
def _sound(word: str) -> tuple[int, ...]:
    """The usual pronunciation only, since the phoneme head was trained on no other."""
    return (_GAP, *map(CTC_PHONEMES.index, pronunciations(word)[0]))
