"""A second pass for networks with two heads: letters and phonemes both judge every detour.

The heads make different mistakes. Phonemes cannot tell "knight" from "night", and letters
cannot know that "colonel" sounds like "kernel". Letters also spell what the vocabulary lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
import torch

from asrcore.decoding.beam import Floats, Ints
from asrcore.decoding.ctc_loss import ctc_losses
from asrcore.decoding.lattice import Detour, Timed
from asrcore.language.alphabet import CTC_PHONEMES, SPACE, Alphabet
from asrcore.language.lexicon import pronunciations
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.word_search.language_model import LanguageModel

_IMPOSSIBLE = 1e4  # the cost of more symbols than there are frames
_GAP = CTC_PHONEMES.index(SPACE)  # the same among letters


@dataclass(frozen=True, eq=False)
class Judge:
    alphabet: Alphabet
    letters: Floats
    phonemes: Floats
    language: LanguageModel
    settings: BeamSettings

    def rescore(self, guess: Sequence[Timed], detours: Sequence[Detour]) -> list[Detour]:
        """Only the words around a detour matter: the rest score the same with it and without."""
        places = sorted({(detour.first, detour.last) for detour in detours})
        versions = [*detours, *(Detour(i, j, tuple(guess[i:j])) for i, j in places)]
        said = [timed.word for timed in guess]

        def around(version: Detour, reach: int) -> list[str]:
            first, last, words, _ = version
            new = (timed.word for timed in words)
            return [*said[max(first - reach, 0) : first], *new, *said[last : last + reach]]

        # Word i has the frames from cuts[i] to cuts[i + 1].
        middles = [(a.end + b.start) // 2 for a, b in pairwise(guess)]
        cuts = np.array([0, *middles, len(self.letters)])
        starts = cuts[[max(version.first - 1, 0) for version in versions]]
        ends = cuts[[min(version.last + 1, len(cuts) - 1) for version in versions]]
        scores = self.acoustic([around(version, 1) for version in versions], starts, ends)
        reach = self.language.ngram.order - 1
        scores += word_scores([around(v, reach) for v in versions], self.language, self.settings)

        before = dict(zip(places, scores[len(detours) :], strict=True))
        return [
            detour._replace(gain=float(score - before[detour.first, detour.last]))
            for detour, score in zip(detours, scores, strict=False)
        ]

    def acoustic(self, texts: list[list[str]], starts: Ints, ends: Ints) -> Floats:
        """The two heads' weighted log P(text) over each text's own stretch of frames."""
        share = self.settings.letter_share
        spelled = [[_spell(word, self.alphabet) for word in text] for text in texts]
        sounded = [[_sound(word) for word in text] for text in texts]
        by_letters = _ctc_scores(self.letters, spelled, starts, ends)
        by_phonemes = _ctc_scores(self.phonemes, sounded, starts, ends)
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


def _ctc_scores(
    log_probs: Floats, texts: list[list[tuple[int, ...]]], starts: Ints, ends: Ints
) -> Floats:
    targets = [list(chain.from_iterable(text))[1:] for text in texts]
    frames = np.arange(max((ends - starts).max(), 1))[:, None] + starts
    stretches = torch.from_numpy(log_probs.take(frames, axis=0, mode="clip")).transpose(0, 1)
    losses = ctc_losses(stretches, targets, torch.from_numpy(ends - starts))
    return -np.minimum(losses.numpy(), _IMPOSSIBLE).astype(np.float64)


@lru_cache(maxsize=20_000)
def _spell(word: str, alphabet: Alphabet) -> tuple[int, ...]:
    return (_GAP, *alphabet.encode(word))


@lru_cache(maxsize=20_000)
def _sound(word: str) -> tuple[int, ...]:
    """The usual pronunciation only, since the phoneme head was trained on no other."""
    return (_GAP, *map(CTC_PHONEMES.index, pronunciations(word)[0]))
