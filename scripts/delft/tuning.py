"""Choose a phoneme predictor's settings. Each function returns some fields of `Thresholds`."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from asrcore.corpora.corpus import Utterance
from asrcore.evaluation.delft.pprnn_measures import parsing_errors
from asrcore.language.error_rates import count_errors
from asrcore.recognition.delft.correction import repair, to_words
from asrcore.recognition.delft.predictor import Predictor
from asrcore.recognition.word_search.confidence import calibrate
from delft.clips import Clip, read_true_phonemes
from delft.grid import descend

Settings = dict[str, Any]


def parser(predictor: Predictor, utterances: list[Utterance]) -> Settings:
    readings, true = read_true_phonemes(predictor, utterances, seed=0)

    def errors(limits: tuple[float, float]) -> float:
        found = [reading.starts_at_peaks(*limits) for reading in readings]
        return parsing_errors(found, true)["total"]

    grid = product(np.arange(25, 56) / 50, (-2.0, -0.2, -0.1, -0.05, 0.0, 0.05, 0.1, 0.2))
    s_e, rise = min(grid, key=errors)
    return {"s_e": s_e, "rise": rise}


def joint(predictor: Predictor, clips: list[Clip]) -> Settings:
    """Fit the joint indication's logistic regression."""
    features, wrong = [], []
    for clip in clips:
        runs = clip.chain.runs
        features.append(clip.features(runs, predictor.read([run.label for run in runs])))
        wrong.append(clip.wrong(runs))
    return {"joint": calibrate(np.concatenate(features), np.concatenate(wrong))}


def rule(predictor: Predictor, clips: list[Clip]) -> Settings:
    def errors(e_indication: float, gain: float) -> int:
        tried = replace(predictor.thresholds, e_indication=e_indication, gain=gain)
        return sum(clip.errors(repair(clip.chain.runs, predictor, tried)) for clip in clips)

    e_indication, gain = descend(errors, (1.1, 1.5, 2, 4, 10, 30), (0, 2, 4, 6, 8, 11, 15))
    return {"e_indication": e_indication, "gain": gain}


def search(predictor: Predictor, clips: list[Clip]) -> Settings:
    """Tune for each frame rate apart. The grid's bonus is in units of the weight."""

    def errors(group: list[Clip], weight: float, bonus: float) -> int:
        return sum(clip.errors(clip.search(predictor, (weight, bonus * weight))) for clip in group)

    groups, found = defaultdict(list), {}
    for clip in clips:
        groups[round(1000 * clip.chain.hop)].append(clip)
    for milliseconds, group in groups.items():
        weights = [weight * 16 / milliseconds for weight in (0.6, 0.9, 1.3, 1.8, 2.4, 3.2, 4.2)]
        bonuses = [half / 2 for half in range(-2, 7)]
        weight, bonus = descend(partial(errors, group), weights, bonuses)
        found[milliseconds] = weight, bonus * weight
    return {"search": found}


def words(predictor: Predictor, clips: list[Clip]) -> Settings:
    def errors(language_weight: float, word_bonus: float) -> int:
        tried = replace(
            predictor.thresholds, language_weight=language_weight, word_bonus=word_bonus
        )
        total = 0
        for clip in clips:
            chain = clip.chain
            hypothesis = [w.word for w in to_words(chain.runs, chain.hop, tried, chain.log_probs)]
            total += count_errors([word.label for word in clip.words], hypothesis).errors
        return total

    weight, bonus = descend(errors, (0.6, 0.8, 1, 1.25, 1.5), (-2, -1, 0, 1, 2))
    return {"language_weight": weight, "word_bonus": bonus}
