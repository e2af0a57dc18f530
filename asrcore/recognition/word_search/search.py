"""From a network's posteriors to words with times, confidences and runners-up.

The beam search gives a first guess and its close rivals, kept as detours from it. A network with
two heads has them judged again by both. The best path through those detours is the transcript.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, repeat

import numpy as np

from asrcore.decoding.beam import Floats, Hypothesis, Topology, beam_search, ctc
from asrcore.decoding.boundaries import inside_word
from asrcore.decoding.greedy import best_path, spell
from asrcore.decoding.lattice import Detour, Lattice, Timed, differing
from asrcore.decoding.ngram.model import UNKNOWN
from asrcore.decoding.ngram.scorer import WordScorer
from asrcore.decoding.steps import parts_to_search
from asrcore.language.alphabet import (
    BLANK,
    ENGLISH_PHONEMES,
    SPACE,
    Alphabet,
)
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.parallel import in_processes
from asrcore.recognition.results import Alternative, Progress, Word
from asrcore.recognition.word_search.confidence import confidences, evidence
from asrcore.recognition.word_search.language_model import LanguageModel, language_model
from asrcore.recognition.word_search.rescoring import Judge, spelled_detours, word_scores
from asrcore.sound.pauses import cut_at_minima

LONGEST_PASSAGE = 40.0  # seconds searched in one go
RIVALS_PER_SECOND = 12

Decoded = tuple[tuple[Word, ...], tuple[Alternative, ...]]


def decode_words(
    log_probs: Floats,
    alphabet: Alphabet,
    hop: float,
    settings: BeamSettings,
    phoneme_log_probs: Floats | None = None,
    topology: Topology | None = None,
    progress: Progress | None = None,
    wanted: tuple[float, float] = (0, np.inf),
) -> Decoded:
    """Return words and their runners-up. A frame network also gives a `topology` of self-loops."""
    words: list[Word] = []
    alternatives: list[Alternative] = []
    parts = _passages(log_probs, alphabet, hop)
    parts = [part for part in parts if part.stop * hop > wanted[0] and part.start * hop < wanted[1]]
    first_head = (log_probs[part] for part in parts)
    second_head = (None if phoneme_log_probs is None else phoneme_log_probs[part] for part in parts)
    same = map(repeat, (alphabet, hop, settings))
    passages = in_processes(decode_passage, first_head, *same, second_head, repeat(topology))
    for part, passage in zip(parts, passages, strict=True):
        start, end = part.start * hop, part.stop * hop
        sure = confidences(passage.signs, settings.calibration).tolist()
        times = start + word_times(passage.words, hop, settings).clip(0, end - start)
        for timed, (began, ended), p in zip(passage.words, times.tolist(), sure, strict=True):
            words.append(Word(timed.word, round(began, 3), round(ended, 3), p))
        alternatives += [Alternative(text, start, end, *scores) for text, *scores in passage.n_best]
        if progress:
            progress(part.stop / len(log_probs))
    return tuple(words), tuple(alternatives)


@dataclass(frozen=True, eq=False)
class Passage:
    words: tuple[Timed, ...]
    signs: Floats  # the evidence for each word's confidence
    n_best: list[tuple[str, float, float, float]]  # text, and its acoustic, language, whole score


def decode_passage(
    log_probs: Floats,
    alphabet: Alphabet,
    hop: float,
    settings: BeamSettings,
    phonemes: Floats | None = None,
    topology: Topology | None = None,
) -> Passage:
    language = language_model(settings.language_model, settings.own_words)
    searched = (log_probs, alphabet) if phonemes is None else (phonemes, ENGLISH_PHONEMES)
    rivals = 3 * settings.n_best + int(RIVALS_PER_SECOND * (len(log_probs) * hop + 1))
    guess, detours, score, on_path = _search(*searched, hop, topology, language, settings, rivals)

    spelled = []
    if alphabet.spells:
        spans = spell(best_path(log_probs, alphabet.labels))
        spelled = [Timed(w, s.start, s.end) for s in spans if (w := s.label.strip("'"))]
    judge = Judge(alphabet, log_probs, phonemes, hop, language, settings)
    if phonemes is not None:
        detours = judge.rescore(guess, detours + spelled_detours(guess, spelled))

    lattice = Lattice(guess, detours)
    ranked = lattice.best(max(settings.n_best, 1))
    words = ranked[0][1]
    signs = evidence(
        words,
        lattice.posteriors(words, settings.temperature),
        on_path,
        searched[0].max(axis=1),
        spelled,
        language.word_log_probs([timed.word for timed in words]),
    )
    if settings.n_best and alphabet.spells:
        said = [[timed.word for timed in words]]
        whole = judge.acoustic(said, slice(None)) + word_scores(said, language, settings)
        score = whole[0] - ranked[0][0]
    n_best = []
    for gain, sentence in ranked[: settings.n_best]:
        text = [timed.word for timed in sentence]
        rest = word_scores([text], language, settings)[0]
        # Gains are measured one at a time, so their sum is an estimate, which could pass 0.
        acoustic = min(score + gain - rest, 0)
        log_prob = language.word_log_probs(text).sum()
        n_best.append((" ".join(text), float(acoustic), float(log_prob), float(acoustic + rest)))
    n_best[1:] = sorted(n_best[1:], key=lambda reading: -reading[3])
    return Passage(words, signs, n_best)


def _search(
    log_probs: Floats,
    alphabet: Alphabet,
    hop: float,
    topology: Topology | None,
    language: LanguageModel,
    settings: BeamSettings,
    rivals: int,
) -> tuple[list[Timed], list[Detour], float, Floats]:
    """The first guess, the detours from it, its score, and its log probability in each frame."""
    is_ctc = alphabet.blank == BLANK
    parts = parts_to_search(log_probs, hop) if is_ctc else np.ones(len(log_probs), int)
    frames = np.arange(len(log_probs)).repeat(parts)
    ends = np.append(frames, len(log_probs))[frames.searchsorted(frames, "right")]
    scores = log_probs[frames] / parts[frames, None]
    scorer = _scorer(alphabet, settings)
    topology = topology or ctc(len(alphabet))
    best, *others = beam_search(
        scores, topology, scorer, settings.width, settings.margin, is_ctc, rivals
    )

    def read(hypothesis: Hypothesis, first: int, last: int) -> Iterator[tuple[int, Timed]]:
        """Words `first` to `last` of a hypothesis, each with its position."""
        edges = [0, *hypothesis.word_ends.tolist()]
        for i in range(first, last):
            path = hypothesis.path[edges[i] : edges[i + 1]]
            sounding = edges[i] + ((path != 0) & (path != scorer.tree.gap)).nonzero()[0]
            word = language.words[hypothesis.words[i]]
            if hypothesis.words[i] == UNKNOWN:
                own = hypothesis.symbols[np.isin(hypothesis.starts, sounding)]
                word = alphabet.decode(own).strip("'") if alphabet.spells else ""
            if word:
                yield i, Timed(word, int(frames[sounding[0]]), int(ends[sounding[-1]]))

    numbers = best.words.tolist()
    kept = dict(read(best, 0, len(numbers)))
    place = np.searchsorted(list(kept), range(len(numbers) + 1)).tolist()
    detours: dict[tuple[int, ...], Detour] = {}
    for rival in others:
        theirs = rival.words.tolist()
        head, tail = differing(numbers, theirs)
        key = (head, tail, *theirs[head : len(theirs) - tail])
        if theirs != numbers and key not in detours:
            words = tuple(timed for _, timed in read(rival, head, len(theirs) - tail))
            detours[key] = Detour(place[head], place[-1 - tail], words, rival.score - best.score)

    path = log_probs.argmax(axis=1)
    path[frames] = best.path
    on_path = log_probs[np.arange(len(path)), path]
    return list(kept.values()), list(detours.values()), best.score, on_path


@lru_cache(maxsize=4)
def _scorer(alphabet: Alphabet, settings: BeamSettings) -> WordScorer:
    language = language_model(settings.language_model, settings.own_words)
    return WordScorer(
        language.tree(alphabet),
        language.ngram,
        language.floors,
        settings.language_weight,
        settings.word_bonus,
        settings.unknown_penalty if alphabet.spells else np.inf,  # phonemes spell nothing
        marks_gaps=SPACE in alphabet.labels,
    )


def _passages(log_probs: Floats, alphabet: Alphabet, hop: float) -> list[slice]:
    """Stretches of frames, cut where the network hears least. Label 0 is blank or silence."""
    cuts, longest = [], int(LONGEST_PASSAGE / hop)
    if len(log_probs) > longest:
        path, window = log_probs.argmax(axis=1), np.hanning(int(1.5 / hop))
        activity = np.convolve(path != 0, window / window.sum(), "same")  # from 0 to 1
        cuts = cut_at_minima(activity + inside_word(path, alphabet.labels), longest)
    return [slice(a, b) for a, b in pairwise([0, *cuts, len(log_probs)]) if a < b]


def word_times(words: Sequence[Timed], hop: float, settings: BeamSettings) -> Floats:
    """(words, 2) starts and ends. A CTC spike is shorter than its sound, so words are widened."""
    times = np.array([(w.start, w.end) for w in words]).reshape(-1, 2) * hop
    starts, ends = times[:, 0] - settings.early, times[:, 1] + settings.late
    # Neighbours that now overlap meet halfway.
    middles = (ends[:-1] + starts[1:]) / 2
    ends[:-1], starts[1:] = np.minimum(ends[:-1], middles), np.maximum(starts[1:], middles)
    return np.maximum.accumulate(np.column_stack([starts, ends]).ravel()).reshape(-1, 2)
