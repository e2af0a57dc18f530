"""The first pass: a beam search through the lexicon, whose rivals become a lattice's arcs."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from asrcore.decoding.beam import BeamSearch, Floats, Hypothesis, Ints, Topology, ctc
from asrcore.decoding.lattice import LatticeArc, TimedWord
from asrcore.decoding.ngram.model import UNKNOWN
from asrcore.decoding.ngram.scorer import WordScorer
from asrcore.decoding.steps import parts_to_search
from asrcore.language.alphabet import BLANK, SPACE, Alphabet
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.word_search.language_model import language_model

RIVALS_PER_SECOND = 12


class FirstPass(NamedTuple):
    sentence: list[TimedWord]
    arcs: list[LatticeArc]
    score: float
    on_path: Floats  # the log probability of the label that the sentence has in each step


class FirstPassSearch:
    """The first pass over one passage, whose scores may arrive in chunks of any size."""

    def __init__(
        self,
        alphabet: Alphabet,
        hop: float,
        settings: BeamSettings,
        topology: Topology | None = None,
    ) -> None:
        self.alphabet, self.hop, self.settings = alphabet, hop, settings
        self._is_ctc = alphabet.blank == BLANK
        self._scorer = _scorer(alphabet, settings)
        self._vocabulary = language_model(settings.language_model, settings.spoken_own_words).words
        self._search = BeamSearch(
            topology or ctc(len(alphabet)),
            self._scorer,
            settings.width,
            settings.margin,
            add_paths=self._is_ctc,
        )
        self._log_probs: Floats = np.zeros((0, len(alphabet)), np.float32)
        self._starts = np.zeros(0, np.int64)  # the first step that each frame of the search is for

    def advance(self, log_probs: Floats) -> None:
        """Search the next scores (steps, labels)."""
        known = len(self._log_probs)
        self._log_probs = np.concatenate([self._log_probs, log_probs])
        parts = np.ones(len(log_probs), int)
        if self._is_ctc:
            before = min(known, 1)  # whether a step is skipped depends on the one before it
            parts = parts_to_search(self._log_probs[known - before :], self.hop)[before:]
        steps = np.arange(len(log_probs)).repeat(parts)
        self._starts = np.append(self._starts, known + steps)
        for frame in log_probs[steps] / parts[steps, None]:
            self._search.step(frame)

    def rewind(self, steps: int) -> None:
        """Forget all but the first so many steps."""
        self._log_probs = self._log_probs[:steps]
        self._starts = self._starts[self._starts < steps]
        self._search.rewind(len(self._starts))

    def words_so_far(self) -> list[str]:
        """Return the words of the best token, with the one that it has only begun."""
        leader = self._search.leader()
        words = [self._word(leader, i) for i in range(len(leader.words))]
        if self.alphabet.spells:
            begun = leader.starts >= leader.word_ends.max(initial=0)
            words.append(self._spell(leader.symbols[begun]))
        elif (guess := self._scorer.guess_word(int(self._search.beam.state[0]))) != UNKNOWN:
            words.append(self._vocabulary[guess])
        return [word for word in words if word]

    def finish(self) -> FirstPass:
        """End the passage, and return its best sentence with the rivals as arcs."""
        log_probs, starts = self._log_probs, self._starts
        ends = np.append(starts, len(log_probs))[starts.searchsorted(starts, "right")]
        seconds = len(log_probs) * self.hop
        best, *rivals = self._search.finish(
            3 * self.settings.n_best + int(RIVALS_PER_SECOND * (seconds + 1))
        )

        def read_word(hypothesis: Hypothesis, i: int) -> TimedWord:
            frames = self._frames(hypothesis, i)
            word = self._word(hypothesis, i)
            return TimedWord(word, int(starts[frames[0]]), int(ends[frames[-1]]))

        numbers = best.words.tolist()
        sentence = [read_word(best, i) for i in range(len(numbers))]
        places = np.cumsum(
            [0, *(bool(word.word) for word in sentence)]
        ).tolist()  # less empty words
        arcs: dict[tuple[int, ...], LatticeArc] = {}
        for rival in rivals:
            others = rival.words.tolist()
            head, tail = _shared_ends(numbers, others)
            differing = range(head, len(others) - tail)
            key = (head, tail, *others[head : differing.stop])
            if others != numbers and key not in arcs:
                words = tuple(word for i in differing if (word := read_word(rival, i)).word)
                arcs[key] = LatticeArc(
                    places[head], places[-1 - tail], words, rival.score - best.score
                )

        path = log_probs.argmax(axis=1)  # which is right for the steps that were skipped
        path[starts] = best.path
        on_path = log_probs[np.arange(len(path)), path]
        return FirstPass(
            [word for word in sentence if word.word], [*arcs.values()], best.score, on_path
        )

    def _frames(self, hypothesis: Hypothesis, i: int) -> Ints:
        """Return the frames of the search that hold the symbols of word i."""
        first = hypothesis.word_ends[i - 1] if i else 0
        labels = hypothesis.path[first : hypothesis.word_ends[i]]
        return first + ((labels != 0) & (labels != self._scorer.tree.gap)).nonzero()[0]

    def _word(self, hypothesis: Hypothesis, i: int) -> str:
        """Return word i. Letters spell one that is unknown, but phonemes leave it empty."""
        if hypothesis.words[i] != UNKNOWN:
            return self._vocabulary[hypothesis.words[i]]
        symbols = hypothesis.symbols[np.isin(hypothesis.starts, self._frames(hypothesis, i))]
        return self._spell(symbols) if self.alphabet.spells else ""

    def _spell(self, symbols: Ints) -> str:
        return self.alphabet.decode(symbols).strip("'")


def first_pass(
    log_probs: Floats,
    alphabet: Alphabet,
    hop: float,
    settings: BeamSettings,
    topology: Topology | None,
) -> FirstPass:
    """Search one passage's scores (steps, labels), by default with CTC's topology."""
    search = FirstPassSearch(alphabet, hop, settings, topology)
    search.advance(log_probs)
    return search.finish()


def _shared_ends(a: Sequence[int], b: Sequence[int]) -> tuple[int, int]:
    """Return how many items two sequences share at their start, and how many more at their end."""
    shortest = min(len(a), len(b))
    head = next((i for i in range(shortest) if a[i] != b[i]), shortest)
    tail = next((i for i in range(shortest - head) if a[-1 - i] != b[-1 - i]), shortest - head)
    return head, tail


@lru_cache(maxsize=4)
def _scorer(alphabet: Alphabet, settings: BeamSettings) -> WordScorer:
    language = language_model(settings.language_model, settings.spoken_own_words)
    return WordScorer(
        language.tree(alphabet),
        language.ngram,
        language.floors,
        settings.language_weight,
        settings.word_bonus,
        settings.unknown_penalty if alphabet.spells else np.inf,  # phonemes spell nothing
        marks_gaps=SPACE in alphabet.labels,
    )
