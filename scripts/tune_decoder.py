"""Tune a model's beam decoder on validation speech, and write decoder.json into its folder.

    python scripts/tune_decoder.py conv-rnn --valid LibriSpeech/dev-clean common-voice/dev.tsv

It chooses the weights that give the fewest word errors, each corpus counting equally, and then
calibrates the confidences. With `--alignments`, from `asrcore align`, it fits word times too.
"""

import argparse
import json
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from praatio.textgrid import openTextgrid

from asrcore.corpora.corpus import spread
from asrcore.corpora.layouts import read_corpus
from asrcore.corpora.phone_labels import textgrid_path
from asrcore.decoding.beam import Floats, Topology
from asrcore.evaluation.reliability import reliability
from asrcore.files import write_whole
from asrcore.language.error_rates import align, count_errors
from asrcore.language.normaliser import normalise
from asrcore.recognition.beam_settings import FILE, BeamSettings
from asrcore.recognition.delft.recnet import FrameRecogniser
from asrcore.recognition.models import load_recogniser, require
from asrcore.recognition.neural import NeuralRecogniser
from asrcore.recognition.results import Emissions
from asrcore.recognition.word_search.confidence import calibrate, confidences
from asrcore.recognition.word_search.language_model import language_model
from asrcore.recognition.word_search.search import Passage, decode_passage, word_times

N_BEST = 25
ROUNDS = 2


@dataclass(frozen=True)
class Clip:
    id: str
    corpus: str
    said: list[str]
    emissions: Emissions
    scores: Floats  # what the search reads
    topology: Topology | None

    def decode(self, settings: BeamSettings) -> Passage:
        e = self.emissions
        return decode_passage(
            self.scores, e.alphabet, e.hop, settings, e.phoneme_log_probs, self.topology
        )


def listen(recogniser: Any, paths: list[str], limit: int) -> list[Clip]:
    clips = []
    for corpus in map(read_corpus, paths):
        for utterance in spread(corpus.utterances, limit):
            emissions = recogniser.emit(utterance.read())
            inputs: tuple[Any, Any] = emissions.log_probs, None
            if isinstance(recogniser, FrameRecogniser):
                inputs = recogniser.search_inputs(emissions)[::2]
            emissions = replace(emissions, features=None)
            said = normalise(utterance.text).split()
            clips.append(Clip(utterance.id, corpus.name, said, emissions, *inputs))
    return clips


def error_rates(clips: list[Clip], passages: list[Passage]) -> dict[str, float]:
    totals: dict[str, np.ndarray] = {}
    for clip, passage in zip(clips, passages, strict=True):
        errors = count_errors(clip.said, [timed.word for timed in passage.words]).errors
        totals[clip.corpus] = totals.get(clip.corpus, 0) + np.array([errors, len(clip.said)])
    return {corpus: round(float(errors / words), 4) for corpus, (errors, words) in totals.items()}


def reweigh(clips: list[Clip], passages: list[Passage], settings: BeamSettings) -> BeamSettings:
    """Rerank each clip's n best under nearby weights, which is far cheaper than searching again."""
    known = language_model(settings.language_model).numbers
    words_in = {c.corpus: sum(len(d.said) for d in clips if d.corpus == c.corpus) for c in clips}
    parts = np.zeros((len(clips), N_BEST, 4))  # acoustic, language, words, unknown words
    parts[..., 0], errors = -np.inf, np.zeros((len(clips), N_BEST))
    for i, (clip, passage) in enumerate(zip(clips, passages, strict=True)):
        for j, (text, acoustic, language, _) in enumerate(passage.n_best):
            words = text.split()
            parts[i, j] = acoustic, language, len(words), sum(w not in known for w in words)
            errors[i, j] = count_errors(clip.said, words).errors / words_in[clip.corpus]

    def expected_errors(weights: tuple[float, float, float]) -> float:
        # Soft choices smooth the curve, so that its lowest point is not one clip's luck.
        scores = parts @ [1, weights[0], weights[1], -weights[2]] / (weights[0] / 2)
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        return float(((shares * errors).sum(axis=1) / shares.sum(axis=1)).sum())

    unit = settings.language_weight
    grid = product(
        unit * np.geomspace(0.6, 1 / 0.6, 11),
        settings.word_bonus + unit * np.linspace(-3, 3, 13),
        settings.unknown_penalty + unit * np.array([0, -2, 2, -4, 4, -6, 6]),
    )
    weight, bonus, penalty = (round(float(x), 2) for x in min(grid, key=expected_errors))
    return replace(settings, language_weight=weight, word_bonus=bonus, unknown_penalty=penalty)


def fit_confidences(clips: list[Clip], passages: list[Passage]) -> tuple[tuple[float, ...], dict]:
    """The calibration, and its reliability on each half of the clips when fitted to the other."""
    verdicts, evens = [], []
    for i, (clip, passage) in enumerate(zip(clips, passages, strict=True)):
        edits = align(clip.said, [timed.word for timed in passage.words])
        verdicts += [edit.kind == "correct" for edit in edits if edit.hypothesis]
        evens += [i % 2 == 0] * len(passage.words)
    signs = np.concatenate([passage.features for passage in passages])
    right, half = np.array(verdicts), np.array(evens)
    held_out = np.empty(len(right))
    for part in (half, ~half):
        held_out[part] = confidences(signs[part], calibrate(signs[~part], right[~part]))
    return calibrate(signs, right), reliability(held_out, right)


def fit_times(
    clips: list[Clip], passages: list[Passage], folder: Path, settings: BeamSettings
) -> tuple[BeamSettings, float]:
    """How much to widen words, and the mean error of their edges in seconds after that."""
    timed = []
    for clip, passage in zip(clips, passages, strict=True):
        if (path := textgrid_path(folder, clip.id)).exists() and passage.words:
            truth = openTextgrid(str(path), includeEmptyIntervals=False).getTier("words").entries
            edits = align([entry.label for entry in truth], [t.word for t in passage.words])
            said = np.array([edit.kind == "correct" for edit in edits if edit.reference])
            heard = np.array([edit.kind == "correct" for edit in edits if edit.hypothesis])
            timed.append((passage.words, heard, np.array([entry[:2] for entry in truth])[said]))

    def mean_error(s: BeamSettings) -> float:
        hop = clips[0].emissions.hop
        gaps = [word_times(words, hop, s)[heard] - true for words, heard, true in timed]
        return float(np.abs(np.concatenate(gaps)).mean())

    steps = np.arange(-0.16, 0.25, 0.02).round(2).tolist()
    best = min((replace(settings, early=a, late=b) for a in steps for b in steps), key=mean_error)
    return best, round(mean_error(best), 3)


def tune(model: str, corpora: list[str], limit: int, alignments: Path | None) -> None:
    recogniser = require(load_recogniser(model), NeuralRecogniser, "be tuned")
    clips = listen(recogniser, corpora, limit)

    @cache
    def searched(settings: BeamSettings) -> list[Passage]:
        passages = [clip.decode(replace(settings, n_best=N_BEST)) for clip in clips]
        print(error_rates(clips, passages), _weights(settings), flush=True)
        return passages

    def best(*tried: BeamSettings) -> BeamSettings:
        return min(tried, key=lambda s: sum(error_rates(clips, searched(s)).values()))

    # Weights also steer what is pruned, so reranking only proposes them, and a search decides.
    settings = recogniser.beam
    for _ in range(ROUNDS):
        proposed = reweigh(clips, searched(settings), settings)
        settings = best(settings, proposed, replace(proposed, word_bonus=settings.word_bonus))
    if clips[0].emissions.phoneme_log_probs is not None:
        shares = np.clip(settings.letter_share + np.array([-0.15, 0.15]), 0, 1).round(2).tolist()
        settings = best(settings, *(replace(settings, letter_share=share) for share in shares))
    passages = searched(settings)

    calibration, table = fit_confidences(clips, passages)
    settings = replace(settings, calibration=calibration)
    report = {"clips": len(clips), "wer": error_rates(clips, passages), "reliability": table}
    if alignments:
        settings, report["word_edge_error"] = fit_times(clips, passages, alignments, settings)
    tuned = settings.to_save()
    content = json.dumps({"settings": tuned, "validation": report}, indent=1) + "\n"
    write_whole(recogniser.folder.path / FILE, content.encode())
    print(model, report["wer"], _weights(settings), f"AUC {table['auc']}", flush=True)


def _weights(s: BeamSettings) -> str:
    return f"weight {s.language_weight}, bonus {s.word_bonus}, penalty {s.unknown_penalty}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--valid", nargs="+", required=True, metavar="CORPUS")
    parser.add_argument("--limit", type=int, default=200, help="clips per corpus (default 200)")
    parser.add_argument("--alignments", type=Path, metavar="DIR")
    args = parser.parse_args()
    for name in args.models:
        tune(name, args.valid, args.limit, args.alignments)
