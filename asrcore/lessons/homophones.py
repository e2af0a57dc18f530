"""Lesson 7: English words that sound alike, scored by the network and the language model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.decoding.greedy import greedy_text
from asrcore.errors import InputError
from asrcore.language.alphabet import Alphabet
from asrcore.language.error_rates import align
from asrcore.language.lexicon import pronunciations
from asrcore.lessons.ctc_paths import torch_losses
from asrcore.recognition.word_search.language_model import can_spell, language_model

MOST_CONTESTS, MOST_RIVALS = 8, 3
_RAREST = np.log(3e-6)  # rarer rivals are mostly names and dialect spellings


@dataclass(frozen=True, eq=False)
class Contest:
    """The rivals for one word. Scores are the sentence's, in nats, less the typed one's."""

    place: int
    words: list[str]  # the typed word, then its rivals
    acoustic: Floats
    language: Floats

    def scores(self, weight: float) -> Floats:
        return self.acoustic + weight * self.language

    def winner(self, weight: float) -> str:
        return self.words[int(self.scores(weight).argmax())]

    @property
    def first_crossing(self) -> float:
        """Return the weight at which the network's choice loses its lead, or infinity."""
        leader = self.acoustic.argmax()
        behind = self.acoustic[leader] - self.acoustic
        gain = self.language - self.language[leader]
        return float((behind[gain > 0] / gain[gain > 0]).min(initial=np.inf))

    @property
    def interest(self) -> tuple[bool, bool, float]:
        """Return a key that ranks first the contests where the language model mends an error."""
        mended = self.acoustic.argmax() != 0 and self.language.argmax() == 0
        real = self.winner(0) in language_model().numbers
        return bool(mended), real, float(self.acoustic[1:].max())


def sound_alikes(word: str) -> list[str]:
    """Return the other words with this one's usual pronunciation, the commonest first."""
    sounds, words = _by_sound()
    return [other for other in words.get(sounds.get(word, b""), []) if other != word]


def contests(log_probs: Floats, alphabet: Alphabet, text: str) -> list[Contest]:
    """Return a contest for each of the first few words of a normalised text that has rivals."""
    if alphabet.language != "en":
        raise InputError("this part needs a network that writes English letters: choose another")
    reference, language = text.split(), language_model()
    hypothesis = greedy_text(log_probs, alphabet).split()
    if np.isinf(loss := torch_losses(log_probs, [alphabet.encode(text)])[0]):
        raise InputError("the text has more letters than fit into the recording")
    found = []
    for place, words in islice(_rivals(reference, hypothesis), MOST_CONTESTS):
        texts = [[*reference[:place], word, *reference[place + 1 :]] for word in words]
        rivals = torch_losses(log_probs, [alphabet.encode(" ".join(text)) for text in texts[1:]])
        acoustic = np.append([0], loss - rivals).clip(min=-1e4)  # a longer rival may not fit
        prior = np.array([language.word_log_probs(text).sum() for text in texts])
        found.append(Contest(place, words, acoustic, prior - prior[0]))
    return found


def _rivals(reference: list[str], hypothesis: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield each word's place and its rivals: homophones, and the network's own spelling."""
    edits = align(reference, hypothesis)
    spelt = [edit.hypothesis for edit in edits if edit.reference]
    for place, (word, own) in enumerate(zip(reference, spelt, strict=True)):
        words = [word, *sound_alikes(word)[:MOST_RIVALS]]
        if own and own not in words and pronunciations(own)[0] in pronunciations(word):
            words.append(own)
        if len(words) > 1:
            yield place, words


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
