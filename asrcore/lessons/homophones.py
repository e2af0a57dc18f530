"""Lesson 7: English words that sound alike, scored by the network and the language model."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.decoding.greedy import greedy_text
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH
from asrcore.language.error_rates import align
from asrcore.language.lexicon import pronunciations
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.results import Emissions
from asrcore.recognition.word_search.language_model import can_spell, language_model
from asrcore.recognition.word_search.rescoring import Rescorer, Text

MOST_CONTESTS, MOST_RIVALS = 8, 3
MOST_WEIGHT = 3.0
_RAREST = np.log(3e-6)  # rarer rivals are mostly names and dialect spellings


@dataclass(frozen=True, eq=False)
class Contest:
    """The rivals for one word. Scores are the sentence's, in nats, less the reference's."""

    place: int
    words: list[str]  # the reference's word, then its rivals
    unweighted: Floats  # the score at a language weight of 0
    language: Floats
    greedy: str | None  # what the network alone wrote here

    def scores(self, weight: float) -> Floats:
        return self.unweighted + weight * self.language

    def winner(self, weight: float) -> str:
        return self.words[int(self.scores(weight).argmax())]

    @property
    def first_crossing(self) -> float:
        """Return the weight at which the first leader loses its lead, or infinity."""
        leader = self.unweighted.argmax()
        behind = self.unweighted[leader] - self.unweighted
        gain = self.language - self.language[leader]
        return float((behind[gain > 0] / gain[gain > 0]).min(initial=np.inf))

    @property
    def interest(self) -> tuple[bool, bool, float]:
        """Return a key that ranks first the contests where the language model mends an error.

        Where the network wrote none of the rivals, the decoder will seldom write one either.
        """
        mended = self.winner(0) != self.words[0] == self.winner(MOST_WEIGHT)
        return self.greedy in self.words, mended, float(self.unweighted[1:].max())


class Outcome(NamedTuple):
    """What the whole decoder made of a contest's word."""

    word: str | None  # the one that it has in that place
    lead: float  # in nats, of its whole sentence over the sentence that won the contest


def sound_alikes(word: str) -> list[str]:
    """Return the other words with this one's usual pronunciation, the commonest first."""
    sounds, words = _by_sound()
    return [other for other in words.get(sounds.get(word, b""), []) if other != word]


def decoders_scorer(emissions: Emissions, settings: BeamSettings) -> Rescorer:
    """Return what the word search scores a sentence by, so that a contest is on its terms."""
    alphabet, phonemes = emissions.alphabet, emissions.phoneme_log_probs
    if (alphabet.language, alphabet.unit) != (ENGLISH, "letters"):
        raise InputError("this part needs a network that writes English letters: choose another")
    if phonemes is not None:
        phonemes = emissions.mask_non_speech(phonemes)
    letters = emissions.mask_non_speech(emissions.log_probs)
    language = language_model(settings.language_model)
    return Rescorer(letters, phonemes, alphabet, emissions.hop, language, settings)


def contests(scorer: Rescorer, reference: Text) -> list[Contest]:
    """Return a few contests, in order. Words that the network misspelt as a rival go in first."""
    greedy = _in_place_of(reference, greedy_text(scorer.letters, scorer.alphabet).split())
    rivals = [_rivals(word, own) for word, own in zip(reference, greedy, strict=True)]
    places = [place for place, words in enumerate(rivals) if words]
    places.sort(key=lambda place: greedy[place] not in rivals[place])
    found = []
    for place in sorted(places[:MOST_CONTESTS]):
        words = [reference[place], *rivals[place]]
        texts = [_with_word(reference, place, word) for word in words]
        scores = _scores(scorer, texts, weight=0)
        prior = np.array([scorer.language.word_log_probs(text).sum() for text in texts])
        found.append(Contest(place, words, scores - scores[0], prior - prior[0], greedy[place]))
    return found


def outcome(
    scorer: Rescorer, reference: Text, contest: Contest, weight: float, hypothesis: Text
) -> Outcome:
    """Set the decoder's `hypothesis` at this weight against the winner of the contest."""
    winner = _with_word(reference, contest.place, contest.winner(weight))
    of_decoder, of_winner = _scores(scorer, [hypothesis, winner], weight)
    return Outcome(
        _in_place_of(reference, hypothesis)[contest.place], float(of_decoder - of_winner)
    )


def _scores(scorer: Rescorer, texts: list[Text], weight: float) -> Floats:
    scorer = replace(scorer, settings=replace(scorer.settings, language_weight=weight))
    return scorer.acoustic_scores(texts) + scorer.language_scores(texts)


def _with_word(text: Text, place: int, word: str) -> Text:
    return [*text[:place], word, *text[place + 1 :]]


def _in_place_of(reference: Text, hypothesis: Text) -> list[str | None]:
    """Return the hypothesis's word for each word of the reference, or None for a deletion."""
    return [edit.hypothesis for edit in align(reference, hypothesis) if edit.reference]


def _rivals(word: str, own: str | None) -> list[str]:
    """Return a word's homophones, and the network's `own` spelling if that sounds the same."""
    rivals = sound_alikes(word)[:MOST_RIVALS]
    if own and own not in (word, *rivals) and pronunciations(own)[0] in pronunciations(word):
        rivals.append(own)
    return rivals


@cache
def _by_sound() -> tuple[dict[str, bytes], dict[bytes, list[str]]]:
    """Return each word's usual pronunciation, and the words that have each pronunciation."""
    language = language_model()
    ways = language.phones.tobytes().split(b"\0")
    counts = language.variants.astype(int)
    firsts = counts.cumsum() - counts
    sounds, words = {}, defaultdict(list)
    for number in np.argsort(-language.ngram.unigrams).tolist():
        word = language.words[number]
        own_ways = ways[firsts[number] : firsts[number] + counts[number]]
        if not (own_ways and can_spell(word)):
            continue
        sounds[word] = own_ways[0]
        if len(word) > 1 and language.ngram.unigrams[number] > _RAREST:
            for way in set(own_ways):
                words[way].append(word)
    return sounds, dict(words)
