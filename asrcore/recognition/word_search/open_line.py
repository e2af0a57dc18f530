"""The word search for a stream: it advances as posteriors arrive, and ends a line when told to."""

import numpy as np

from asrcore.decoding.beam import Floats
from asrcore.decoding.greedy import greedy_text
from asrcore.decoding.lattice import WordLattice
from asrcore.language.alphabet import ENGLISH_PHONEMES, Alphabet
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.word_search.first_pass import FirstPassSearch
from asrcore.recognition.word_search.language_model import language_model
from asrcore.recognition.word_search.rescoring import Rescorer, greedy_arcs
from asrcore.recognition.word_search.search import greedy_words


class OpenLine:
    """Holds the steps of a CTC network that belong to no finished line yet, and their text.

    A closed line has the text that `decode_passage` gives for its steps. Without `settings`, as
    for an alphabet that has no language model, the text is the greedy one.
    """

    def __init__(self, alphabet: Alphabet, hop: float, settings: BeamSettings | None) -> None:
        self.alphabet, self.hop, self.settings = alphabet, hop, settings
        self._letters: Floats = np.zeros((0, len(alphabet)), np.float32)
        self._phonemes: Floats | None = None
        self._search: FirstPassSearch | None = None
        self._searched = 0  # steps

    def __len__(self) -> int:
        return len(self._letters)

    @property
    def text(self) -> str:
        """The best text so far. Later sound may still change any of its words."""
        if not (self.settings and len(self)):
            return greedy_text(self._letters, self.alphabet)
        return " ".join(self._search_until(len(self), self.settings).words_so_far())

    def feed(self, letters: Floats, phonemes: Floats | None = None) -> None:
        """Add the next log posteriors of each head. They are searched when a text is asked for."""
        self._letters = np.concatenate([self._letters, letters])
        if phonemes is not None:
            held = phonemes[:0] if self._phonemes is None else self._phonemes
            self._phonemes = np.concatenate([held, phonemes])

    def close(self, steps: int) -> str:
        """Return the final text of the first so many steps. The others start the next line."""
        letters = self._letters[:steps]
        if self.settings and len(letters):
            text = self._finish(len(letters), self.settings)
        else:
            text = greedy_text(letters, self.alphabet)
        self.drop(steps)
        return text

    def drop(self, steps: int) -> None:
        """Forget the first so many steps, and start the search afresh after them."""
        self._letters = self._letters[steps:]
        if self._phonemes is not None:
            self._phonemes = self._phonemes[steps:]
        self._search, self._searched = None, 0

    def _search_until(self, steps: int, settings: BeamSettings) -> FirstPassSearch:
        """Return the search as it stands after so many steps. With two heads it reads phonemes."""
        log_probs, alphabet = self._letters, self.alphabet
        if self._phonemes is not None:
            log_probs, alphabet = self._phonemes, ENGLISH_PHONEMES
        if not self._search:
            self._search = FirstPassSearch(alphabet, self.hop, settings)
        if steps < self._searched:  # a pause is noticed only after the line has ended
            self._search.rewind(steps)
        else:
            self._search.advance(log_probs[self._searched : steps])
        self._searched = steps
        return self._search

    def _finish(self, steps: int, settings: BeamSettings) -> str:
        sentence, arcs, *_ = self._search_until(steps, settings).finish()
        if self._phonemes is not None:
            letters, phonemes = self._letters[:steps], self._phonemes[:steps]
            language = language_model(settings.language_model, settings.spoken_own_words)
            rescorer = Rescorer(letters, phonemes, self.alphabet, self.hop, language, settings)
            arcs += greedy_arcs(sentence, greedy_words(letters, self.alphabet))
            arcs = rescorer.rescore(sentence, arcs)
        return " ".join(word.word for word in WordLattice(sentence, arcs).best(1)[0].words)
