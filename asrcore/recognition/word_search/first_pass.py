"""The first pass: a beam search through the lexicon, whose rivals become a lattice's arcs."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from asrcore.decoding.beam import Floats, Hypothesis, Topology, beam_search, ctc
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


def first_pass(
    log_probs: Floats,
    alphabet: Alphabet,
    hop: float,
    settings: BeamSettings,
    topology: Topology | None,
) -> FirstPass:
    """Search one passage's scores (steps, labels), by default with CTC's topology."""
    is_ctc = alphabet.blank == BLANK
    parts = parts_to_search(log_probs, hop) if is_ctc else np.ones(len(log_probs), int)
    # Frame i of the search stands for the steps from starts[i] to ends[i].
    starts = np.arange(len(log_probs)).repeat(parts)
    ends = np.append(starts, len(log_probs))[starts.searchsorted(starts, "right")]
    scorer = _scorer(alphabet, settings)
    vocabulary = language_model(settings.language_model, settings.spoken_own_words).words
    best, *rivals = beam_search(
        log_probs[starts] / parts[starts, None],
        topology or ctc(len(alphabet)),
        scorer,
        settings.width,
        settings.margin,
        add_paths=is_ctc,
        n_best=3 * settings.n_best + int(RIVALS_PER_SECOND * (len(log_probs) * hop + 1)),
    )

    def read_word(hypothesis: Hypothesis, i: int) -> TimedWord:
        first = hypothesis.word_ends[i - 1] if i else 0
        labels = hypothesis.path[first : hypothesis.word_ends[i]]
        frames = first + ((labels != 0) & (labels != scorer.tree.gap)).nonzero()[0]
        word = vocabulary[hypothesis.words[i]]
        if hypothesis.words[i] == UNKNOWN:  # letters spell it, but phonemes leave it empty
            symbols = hypothesis.symbols[np.isin(hypothesis.starts, frames)]
            word = alphabet.decode(symbols).strip("'") if alphabet.spells else ""
        return TimedWord(word, int(starts[frames[0]]), int(ends[frames[-1]]))

    numbers = best.words.tolist()
    sentence = [read_word(best, i) for i in range(len(numbers))]
    places = np.cumsum([0, *(bool(word.word) for word in sentence)]).tolist()  # less empty words
    arcs: dict[tuple[int, ...], LatticeArc] = {}
    for rival in rivals:
        others = rival.words.tolist()
        head, tail = _shared_ends(numbers, others)
        differing = range(head, len(others) - tail)
        key = (head, tail, *others[head : differing.stop])
        if others != numbers and key not in arcs:
            words = tuple(word for i in differing if (word := read_word(rival, i)).word)
            arcs[key] = LatticeArc(places[head], places[-1 - tail], words, rival.score - best.score)

    path = log_probs.argmax(axis=1)  # which is right for the steps that were skipped
    path[starts] = best.path
    on_path = log_probs[np.arange(len(path)), path]
    return FirstPass(
        [word for word in sentence if word.word], [*arcs.values()], best.score, on_path
    )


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
