"""Score a phoneme predictor. Each function returns a row of a table in word-scores.json."""

from collections import defaultdict
from typing import Any

import numpy as np

from asrcore.corpora.corpus import Utterance
from asrcore.decoding.phoneme_runs import Run, confidences
from asrcore.decoding.pprnn.joint import joint_indication
from asrcore.evaluation import bootstrap
from asrcore.evaluation.delft.pprnn_measures import parsing_errors, precisions
from asrcore.recognition.delft.correction import repair
from asrcore.recognition.delft.predictor import Predictor
from delft.clips import Clip, read_true_phonemes

Row = dict[str, Any]


def parsing(predictor: Predictor, utterances: list[Utterance]) -> Row:
    readings, true = read_true_phonemes(predictor, utterances, seed=1)
    probs = np.concatenate([r.predictions[np.arange(len(r.labels)), r.labels] for r in readings])
    limits = predictor.thresholds.s_e, predictor.thresholds.rise
    return {
        "predictor": predictor.name,
        "vocabulary": len(predictor.vocabulary),
        "words": int(sum(starts.sum() for starts in true)),
        "perplexity": float(np.exp(-np.log(probs).mean())),
        "s_e": parsing_errors([reading.starts_at_peaks(*limits) for reading in readings], true),
        "output": parsing_errors([reading.starts_by_output() for reading in readings], true),
    }


def correction(predictor: Predictor, clips: list[Clip], searched: list[list[Run]]) -> Row:
    before = np.array([clip.errors(clip.chain.runs) for clip in clips])
    phonemes = sum(len(clip.phones) for clip in clips)

    def effect(corrected: list[list[Run]]) -> Row:
        after = np.array([clip.errors(runs) for clip, runs in zip(clips, corrected, strict=True)])
        return {
            "errors": after.sum() / phonemes,
            "removed": 1 - after.sum() / before.sum(),
            "interval": bootstrap.interval(before - after, before, [c.speaker for c in clips]),
        }

    return _condition(predictor, clips) | {
        "phonemes": phonemes,
        "viterbi": before.sum() / phonemes,
        "rule": effect([repair(clip.chain.runs, predictor) for clip in clips]),
        "search": effect(searched),
    }


def detection(
    predictor: Predictor, clips: list[Clip], stage: str, hypotheses: list[list[Run]]
) -> Row:
    """Return the precision of each detector at each recall, on the phonemes of one stage."""
    flags, suspicion = [], defaultdict(list)
    for clip, runs in zip(clips, hypotheses, strict=True):
        reading = predictor.read([run.label for run in runs])
        features = clip.features(runs, reading)
        flags.append(clip.wrong(runs))
        suspicion["e_indication"].append(reading.e_indication)
        suspicion["confidence"].append(-confidences(runs, clip.chain.log_probs))
        suspicion["joint"].append(joint_indication(features, predictor.thresholds.joint))
    wrong = np.concatenate(flags)
    row = _condition(predictor, clips) | {"stage": stage, "wrong": wrong.mean()}
    for detector, values in suspicion.items():
        row[detector] = precisions(np.concatenate(values), wrong).tolist()
    return row


def _condition(predictor: Predictor, clips: list[Clip]) -> Row:
    model = clips[0].chain.model.name
    return {"vocabulary": len(predictor.vocabulary), "model": model, "utterances": len(clips)}
