"""The last stages of the Delft chain: correct the phonemes, and write them as words."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from asrcore.decoding.beam import Floats, Topology, beam_search, ctc, self_loops
from asrcore.decoding.phoneme_runs import Run
from asrcore.decoding.pprnn.error_model import channel_scores, frame_starts
from asrcore.decoding.pprnn.rule import find_repairs
from asrcore.decoding.pprnn.scorer import PredictorScorer
from asrcore.language.alphabet import ENGLISH_PHONES, FRAME_UNITS
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.delft.predictor import Predictor, Thresholds
from asrcore.recognition.parallel import in_processes
from asrcore.recognition.results import Word
from asrcore.recognition.word_search.search import decode_words
from asrcore.sound.pauses import LONGEST_PIECE, cut_at_minima

CORRECTIONS = ("none", "rule", "search")
WIDTH = 24
SEARCH_HOP = 0.02  # seconds; no phoneme is shorter, so finer frames are added together
PAUSE = -4.0  # the log probability of a silence after a phoneme
REPEAT = -2.0  # and of saying a phoneme twice over
# A token is dropped when it is behind the best one by these nats of each model together.
_PREDICTOR_MARGIN, _ACOUSTIC_MARGIN = 7.0, 4.0
_WORD_SEARCH = BeamSettings(width=96, margin=16)
_CHANNEL_HOP = 1 / 25  # a phoneme has two rows of the error model, and a second has a dozen


def repair(
    runs: Sequence[Run], predictor: Predictor, thresholds: Thresholds | None = None
) -> list[Run]:
    """Apply the talk's rule. A restored phoneme takes the first half of its suspect's frames."""
    thresholds = thresholds or predictor.thresholds
    labels = [run.label for run in runs]
    repairs = find_repairs(predictor, labels, thresholds.e_indication, thresholds.gain)
    corrected = [[run] for run in runs]
    for position, kind, label in repairs:
        run = runs[position]
        if kind == "substitution":
            corrected[position] = [run._replace(label=label)]
        elif run.middle > run.start:
            restored = Run(label, run.start, run.middle)
            corrected[position] = [restored, run._replace(start=run.middle)]
    return [run for place in corrected for run in place]


def search(
    scores: Floats, hop: float, predictor: Predictor, weights: tuple[float, float] | None = None
) -> list[Run]:
    """Return the phonemes that best fit both the (frames, labels) scores and the predictor."""
    weight, bonus = weights or predictor.thresholds.search_weights(hop)
    moves = np.zeros((FRAME_UNITS, FRAME_UNITS))
    moves[1:, 0] = weight * PAUSE + bonus
    topology = self_loops(moves, repeat=weight * REPEAT)
    decode = partial(_best_runs, topology=topology, predictor=predictor, weight=weight, bonus=bonus)

    cuts = cut_at_minima(-scores[:, 0], round(LONGEST_PIECE / hop))
    pieces = list(pairwise([0, *cuts, len(scores)]))
    stride = max(round(SEARCH_HOP / hop), 1)
    coarse = (_add_frames(scores[first:last], stride) for first, last in pieces)
    runs = []
    for (first, last), found in zip(pieces, in_processes(decode, coarse), strict=True):
        for label, start, end in found:
            runs.append(Run(label, first + start * stride, min(first + end * stride, last)))
    return runs


def search_symbols(runs: Sequence[Run], predictor: Predictor) -> list[Run]:
    """Run the search with the error model in place of sound. Each run needs two frames or more."""
    found = _best_runs(channel_scores(runs), ctc(FRAME_UNITS), predictor, weight=1.0, bonus=0.0)
    frames = frame_starts(runs)
    # Each phoneme lasts until the next one starts.
    edges = [*(frames[run.start] for run in found), frames[-1]]
    return [Run(run.label, *span) for run, span in zip(found, pairwise(edges), strict=True)]


def to_words(
    runs: Sequence[Run], hop: float, thresholds: Thresholds, log_probs: Floats | None = None
) -> tuple[Word, ...]:
    """Return the likeliest words that sound like these phonemes, by lexicon and language model.

    With the frames' `log_probs`, a wrong phoneme is sooner taken for one that it sounded like.
    """
    if not runs:
        return ()
    settings = replace(
        _WORD_SEARCH, language_weight=thresholds.language_weight, word_bonus=thresholds.word_bonus
    )
    scores, topology = channel_scores(runs, log_probs), ctc(FRAME_UNITS)
    words, _ = decode_words(scores, ENGLISH_PHONES, _CHANNEL_HOP, settings, topology=topology)

    # The decoder's times count rows of the error model, so they are turned back into real time.
    frames = frame_starts(runs)
    starts = [frames[round(word.start / _CHANNEL_HOP)] for word in words]
    timed = []
    for word, (start, next_start) in zip(words, pairwise([*starts, frames[-1]]), strict=True):
        last_row = round(word.end / _CHANNEL_HOP) - 1
        end = min(runs[last_row // 2].end, next_start)
        timed.append(replace(word, start=round(start * hop, 3), end=round(end * hop, 3)))
    return tuple(timed)


def _add_frames(scores: Floats, stride: int) -> Floats:
    return np.add.reduceat(scores, np.arange(0, len(scores), stride))


def _best_runs(
    scores: Floats, topology: Topology, predictor: Predictor, weight: float, bonus: float
) -> list[Run]:
    scorer = PredictorScorer(predictor, weight, bonus)
    margin = _PREDICTOR_MARGIN * weight + _ACOUSTIC_MARGIN
    [best] = beam_search(scores, topology, scorer, WIDTH, margin, add_paths=False)
    ends = [*best.starts[1:].tolist(), len(scores)]
    runs = map(Run, best.symbols.tolist(), best.starts.tolist(), ends)
    return [run for run in runs if run.label]
