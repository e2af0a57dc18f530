"""The last stages of the Delft chain: correct the phonemes, find word starts, and write words."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats, Topology, beam_search, ctc, self_loops
from asrcore.decoding.phoneme_runs import Run
from asrcore.decoding.pprnn.error_model import doubt
from asrcore.decoding.pprnn.indications import find_repairs
from asrcore.decoding.pprnn.scorer import PredictorScorer
from asrcore.language.alphabet import ENGLISH_PHONES, FRAME_UNITS
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.delft.predictor import Predictor, Thresholds, load_predictor
from asrcore.recognition.parallel import in_processes
from asrcore.recognition.results import Word
from asrcore.recognition.word_search.search import decode_words
from asrcore.sound.pauses import LONGEST_PIECE, cut_at_minima

CORRECTIONS = ("none", "rule", "search")
WIDTH = 24
MARGIN = 6.0  # nats of the predictor's, behind the best token
CONTEXT = 5
SEARCH_HOP = 0.02  # seconds; no phoneme is shorter, so finer frames are added together
PAUSE = -4.0  # log probability of a silence after a phoneme
_WORD_SEARCH = BeamSettings(width=96, margin=16)


def annotate(runs: Sequence[Run]) -> tuple[Floats, NDArray[np.bool_]]:
    """Each phoneme's E_indication, and whether the trained output says that it starts a word."""
    reading = load_predictor().read([run.label for run in runs])
    return reading.e_indication, reading.starts_by_output()


def repair(
    runs: Sequence[Run], predictor: Predictor, thresholds: Thresholds | None = None
) -> list[Run]:
    """A restored phoneme takes the first half of its suspect's time, if there is any to share."""
    limits = thresholds or predictor.thresholds
    found = find_repairs(predictor, [run.label for run in runs], limits.e_indication, limits.gain)
    mended = [[run] for run in runs]
    for position, kind, label in found:
        run = runs[position]
        middle = (run.start + run.end) // 2
        if kind == "substitution":
            mended[position] = [run._replace(label=label)]
        elif middle > run.start:
            mended[position] = [Run(label, run.start, middle), run._replace(start=middle)]
    return [run for place in mended for run in place]


def search(
    scores: Floats, hop: float, predictor: Predictor, weights: tuple[float, float] | None = None
) -> list[Run]:
    """The phonemes that suit both the (frames, labels) scores and the predictor best."""
    weight, bonus = weights or predictor.thresholds.search_weights(hop)
    stride = max(round(SEARCH_HOP / hop), 1)
    moves = np.zeros((FRAME_UNITS, FRAME_UNITS))
    moves[1:, 0] = weight * PAUSE + bonus
    topology = self_loops(moves, repeat=-2 * weight)
    cuts = cut_at_minima(-scores[:, 0], round(LONGEST_PIECE / hop))
    pieces = list(pairwise([0, *cuts, len(scores)]))
    coarse = (np.add.reduceat(scores[a:b], np.arange(0, b - a, stride)) for a, b in pieces)
    best = partial(_best_runs, topology=topology, predictor=predictor, weight=weight, bonus=bonus)
    runs = []
    for (first, last), found in zip(pieces, in_processes(best, coarse), strict=True):
        for label, start, end in found:
            runs.append(Run(label, first + start * stride, min(first + end * stride, last)))
    return runs


def search_symbols(runs: Sequence[Run], predictor: Predictor) -> list[Run]:
    """The search with no sound to go by. Each of `runs` needs two frames or more."""
    edges = _edges(runs)
    found = _best_runs(doubt(runs), ctc(FRAME_UNITS), predictor, 1.0, 0.0)
    mended = [Run(label, edges[start], edges[end]) for label, start, end in found]
    # A phoneme keeps the frame after its own, unless a restored one has taken it.
    following = [run.start for run in mended[1:]] + edges[-1:]
    return [run._replace(end=end) for run, end in zip(mended, following, strict=False)]


def to_words(
    runs: Sequence[Run],
    hop: float,
    log_probs: Floats | None = None,
    thresholds: Thresholds | None = None,
) -> tuple[Word, ...]:
    """The likeliest words that sound like these phonemes, by the lexicon and the language model.

    With the frames' `log_probs`, a wrong phoneme is sooner taken for one that it sounded like.
    """
    if not runs:
        return ()
    tuned = thresholds or load_predictor().thresholds
    settings = replace(
        _WORD_SEARCH, language_weight=tuned.language_weight, word_bonus=tuned.word_bonus
    )
    step = 1 / 25  # the decoder cuts by seconds, and speech has a dozen phonemes in each
    frames = doubt(runs, log_probs)
    words, _ = decode_words(frames, ENGLISH_PHONES, step, settings, topology=ctc(FRAME_UNITS))
    edges, timed = _edges(runs), []
    for word, after in zip(words, [*words[1:], None], strict=False):
        first, last = round(word.start / step), round(word.end / step)
        end = runs[(last - 1) // 2].end
        if after:
            end = min(end, edges[round(after.start / step)])
        timed.append(replace(word, start=round(edges[first] * hop, 3), end=round(end * hop, 3)))
    return tuple(timed)


def _edges(runs: Sequence[Run]) -> list[int]:
    """Where each frame of `doubt` starts, in the frames of the runs; then where the last ends."""
    halves = [edge for run in runs for edge in (run.start, (run.start + run.end) // 2)]
    return [*halves, runs[-1].end if runs else 0]


def _best_runs(
    scores: Floats, topology: Topology, predictor: Predictor, weight: float, bonus: float
) -> list[Run]:
    scorer = PredictorScorer(predictor, weight, bonus, CONTEXT)
    [best] = beam_search(
        scores, topology, scorer, WIDTH, (1 + MARGIN) * weight + 4, add_paths=False
    )
    ends = [*best.starts[1:].tolist(), len(scores)]
    runs = map(Run, best.symbols.tolist(), best.starts.tolist(), ends)
    return [run for run in runs if run.label]
