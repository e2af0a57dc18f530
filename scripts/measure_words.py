"""Tune the phoneme predictors on validation speech, and measure them on test speech.

    python scripts/measure_words.py --valid LibriSpeech/dev-clean --test LibriSpeech/test-clean

It writes thresholds.json into each predictor's folder, and word-scores.json into pprnn's.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.layouts import read_corpus
from asrcore.corpora.phone_labels import Interval
from asrcore.decoding.phoneme_runs import Run, phoneme_runs
from asrcore.decoding.pprnn.indications import Reading
from asrcore.errors import InputError
from asrcore.evaluation import bootstrap
from asrcore.evaluation.delft.pprnn_measures import parsing_errors, precisions, wrong_places
from asrcore.files import write_whole
from asrcore.language.alphabet import FRAME_PHONES, PHONES
from asrcore.language.error_rates import count_errors
from asrcore.language.phoneme_streams import Text
from asrcore.recognition.alignment.phone_aligner import align_phones
from asrcore.recognition.delft.correction import repair, search, to_words
from asrcore.recognition.delft.predictor import GATED, PPRNN, SETTINGS, Predictor, load_predictor
from asrcore.recognition.delft.recnet import FrameRecogniser, load_recnet
from asrcore.recognition.results import Emissions
from asrcore.store import find_model
from asrcore.studies import delft_words
from manual.documents import markdown

CLOSED = ("pprnn-15", "pprnn-100", "pprnn-1000")
MODELS = ("recnet", "recnet-tdnn")
SENTENCE = 15  # words in a row of a closed vocabulary


@dataclass(frozen=True)
class Clip:
    model: FrameRecogniser
    emissions: Emissions
    words: list[Interval]
    phones: list[Interval]
    speaker: str
    viterbi: list[Run]

    @classmethod
    def of(
        cls,
        model: FrameRecogniser,
        emissions: Emissions,
        words: list[Interval],
        phones: list[Interval],
        speaker: str = "",
    ) -> "Clip":
        return cls(model, emissions, words, phones, speaker, phoneme_runs(model.smooth(emissions)))

    @property
    def said(self) -> list[str]:
        return [phone.label for phone in self.phones]

    def errors(self, runs: Sequence[Run]) -> int:
        return count_errors(self.said, [FRAME_PHONES[run.label] for run in runs]).errors

    def searched(
        self, predictor: Predictor, weights: tuple[float, float] | None = None
    ) -> list[Run]:
        return search(self.model.scaled(self.emissions), self.model.hop, predictor, weights)


def listen(utterances: list[Utterance]) -> dict[str, list[Clip]]:
    """Each model's output, with the aligned truth. An utterance that will not align is left out."""
    models, clips = list(map(load_recnet, MODELS)), defaultdict(list)
    for utterance in utterances:
        recording = utterance.read()
        try:
            truth = align_phones(recording, utterance.text)
        except InputError:
            continue
        phones = [phone for phone in truth.phones if phone.label in PHONES]
        for model in models:
            emissions = model.emit(recording)
            clip = Clip.of(model, emissions, truth.words, phones, utterance.speaker)
            clips[model.name].append(clip)
    return clips


def splice(clips: list[Clip], vocabulary: list[str], sentences: int) -> list[Clip]:
    """The network's real output for words of the vocabulary, cut out and put in random order."""
    takes, rng, spliced = defaultdict(list), np.random.default_rng(0), []
    for clip in clips:
        for start, end, word in clip.words:
            frames = slice(round(start / clip.model.hop), round(end / clip.model.hop))
            phones = [phone for phone in clip.phones if start < (phone.start + phone.end) / 2 < end]
            takes[word].append((clip.emissions.log_probs[frames], phones))
    heard = [takes[word] for word in vocabulary if word in takes]
    for _ in range(sentences):
        words = [heard[i] for i in rng.integers(len(heard), size=SENTENCE)]
        sounds, said = zip(*(word[rng.integers(len(word))] for word in words), strict=True)
        emissions = replace(clips[0].emissions, log_probs=np.concatenate(sounds), speechless=())
        spliced.append(Clip.of(clips[0].model, emissions, [], [p for ps in said for p in ps]))
    return spliced


def descend(cost: Callable[..., float], *axes: Sequence[float]) -> tuple[float, ...]:
    """Walk downhill from the middle of a grid, until no neighbour is better."""
    at_point = cache(lambda point: cost(*(axis[i] for axis, i in zip(axes, point, strict=True))))
    best, before = tuple(len(axis) // 2 for axis in axes), None
    while best != before:
        before = best
        for n, step in product(range(len(axes)), (1, -1)):
            point = (*best[:n], best[n] + step, *best[n + 1 :])
            if 0 <= point[n] < len(axes[n]) and at_point(point) < at_point(best):
                best = point
    return tuple(float(axis[i]) for axis, i in zip(axes, best, strict=True))


def read_true_phonemes(
    predictor: Predictor, utterances: list[Utterance], seed: int
) -> tuple[list[Reading], list[np.ndarray]]:
    rng = np.random.default_rng(seed)
    texts = [
        Text.drawn_from(predictor.vocabulary, SENTENCE, rng)
        if predictor.vocabulary
        else Text.of([utterance.text])
        for utterance in utterances
    ]
    streams = [text.stream(rng) for text in texts]
    return [predictor.read(s.labels.tolist()) for s in streams], [s.starts_word for s in streams]


def measure_parsing(predictor: Predictor, valid: list[Utterance], test: list[Utterance]) -> dict:
    def at_peaks(
        readings: list[Reading], true: list[np.ndarray], limits: tuple[float, float]
    ) -> dict:
        return parsing_errors([reading.starts_at_peaks(*limits) for reading in readings], true)

    readings, true = read_true_phonemes(predictor, valid, seed=0)
    grid = product(np.arange(25, 56) / 50, (-2.0, -0.2, -0.1, -0.05, 0.0, 0.05, 0.1, 0.2))
    s_e, rise = min(grid, key=lambda limits: at_peaks(readings, true, limits)["total"])
    predictor.thresholds = replace(predictor.thresholds, s_e=s_e, rise=rise)

    readings, true = read_true_phonemes(predictor, test, seed=1)
    chances = np.concatenate([r.predictions[np.arange(len(r.labels)), r.labels] for r in readings])
    return {
        "predictor": predictor.name,
        "vocabulary": len(predictor.vocabulary),
        "words": int(sum(starts.sum() for starts in true)),
        "perplexity": float(np.exp(-np.log(chances).mean())),
        "s_e": at_peaks(readings, true, (s_e, rise)),
        "output": parsing_errors([reading.starts_by_output() for reading in readings], true),
    }


def tune_rule(predictor: Predictor, clips: list[Clip]) -> None:
    def errors(e_indication: float, gain: float) -> int:
        tried = replace(predictor.thresholds, e_indication=e_indication, gain=gain)
        return sum(clip.errors(repair(clip.viterbi, predictor, tried)) for clip in clips)

    e_indication, gain = descend(errors, (1.1, 1.5, 2, 4, 10, 30), (0, 2, 4, 6, 8, 11, 15))
    predictor.thresholds = replace(predictor.thresholds, e_indication=e_indication, gain=gain)


def tune_search(predictor: Predictor, *groups: list[Clip]) -> None:
    """Each group is one model's output. The grid's bonus is in units of the weight."""

    def errors(clips: list[Clip], weight: float, bonus: float) -> int:
        return sum(
            clip.errors(clip.searched(predictor, (weight, bonus * weight))) for clip in clips
        )

    found = {}
    for clips in groups:
        milliseconds = round(1000 * clips[0].model.hop)
        weights = np.array([0.6, 0.9, 1.3, 1.8, 2.4, 3.2, 4.2]) * 16 / milliseconds
        weight, bonus = descend(
            partial(errors, clips), list(weights), list(np.arange(-1, 3.1, 0.5))
        )
        found[milliseconds] = weight, bonus * weight
    predictor.thresholds = replace(predictor.thresholds, search=found)


def tune_words(predictor: Predictor, clips: list[Clip]) -> None:
    def errors(language_weight: float, word_bonus: float) -> int:
        tried = replace(
            predictor.thresholds, language_weight=language_weight, word_bonus=word_bonus
        )
        total = 0
        for clip in clips:
            words = to_words(clip.viterbi, clip.model.hop, tried, clip.emissions.log_probs)
            total += count_errors([w.label for w in clip.words], [w.word for w in words]).errors
        return total

    weight, bonus = descend(errors, (0.6, 0.8, 1, 1.25, 1.5), (-2, -1, 0, 1, 2))
    predictor.thresholds = replace(predictor.thresholds, language_weight=weight, word_bonus=bonus)


def measure_correction(predictor: Predictor, searcher: Predictor, clips: list[Clip]) -> dict:
    before = np.array([clip.errors(clip.viterbi) for clip in clips])
    phonemes = sum(len(clip.said) for clip in clips)

    def effect(mend: Callable[[Clip], Sequence[Run]]) -> dict:
        after = np.array([clip.errors(mend(clip)) for clip in clips])
        return {
            "errors": after.sum() / phonemes,
            "removed": 1 - after.sum() / before.sum(),
            "interval": bootstrap.interval(before - after, before, [c.speaker for c in clips]),
        }

    wrong, indication, confidence = [], [], []
    for clip in clips:
        labels, log_probs = [run.label for run in clip.viterbi], clip.emissions.log_probs
        wrong += wrong_places(clip.said, [FRAME_PHONES[label] for label in labels]).tolist()
        indication += predictor.read(labels).e_indication.tolist()
        confidence += [np.exp(log_probs[a:b, label]).mean() for label, a, b in clip.viterbi]
    return {
        "vocabulary": len(predictor.vocabulary),
        "model": clips[0].model.name,
        "utterances": len(clips),
        "phonemes": phonemes,
        "viterbi": before.sum() / phonemes,
        "rule": effect(lambda clip: repair(clip.viterbi, predictor)),
        "search": effect(lambda clip: clip.searched(searcher)),
        "wrong": np.mean(wrong),
        "e_indication": precisions(np.array(indication), np.array(wrong)).tolist(),
        "confidence": precisions(-np.array(confidence), np.array(wrong)).tolist(),
    }


def save(predictor: str, name: str, content: dict) -> None:
    rounded = json.loads(json.dumps(content), parse_float=lambda text: round(float(text), 4))
    write_whole(find_model(predictor).path / name, json.dumps(rounded).encode() + b"\n")


def report(parsing: list[dict], correction: list[dict]) -> str:
    parts = [
        "### Parsing",
        markdown(delft_words.parsing_table(parsing)),
        "### Correction",
        markdown(delft_words.correction_table(correction)),
        "### Finding errors",
        markdown(delft_words.detection_table(correction)),
    ]
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--valid", required=True)
    parser.add_argument("--test", required=True)
    parser.add_argument("--limit", type=int, default=200, help="test utterances to listen to")
    parser.add_argument("--manual", type=Path, help="rewrite the tables that end docs/words.md")
    args = parser.parse_args()
    valid, test = (read_corpus(path).utterances for path in (args.valid, args.test))
    pprnn, gated, *closed = predictors = list(map(load_predictor, (PPRNN, GATED, *CLOSED)))

    texts = spread(valid, 2 * args.limit), spread(test, 5 * args.limit)
    parsing = [measure_parsing(predictor, *texts) for predictor in (*closed, pprnn, gated)]

    tuning, scoring = listen(spread(valid, args.limit // 2)), listen(spread(test, args.limit))
    correction = []
    for predictor in closed:
        words = predictor.vocabulary
        clips = splice(tuning["recnet"], words, args.limit // 8)
        tune_rule(predictor, clips)
        tune_search(predictor, clips)
        clips = splice(scoring["recnet"], words, args.limit // 2)
        correction.append(measure_correction(predictor, predictor, clips))
    mixed = tuning["recnet"][::2] + tuning["recnet-tdnn"][1::2]
    tune_rule(pprnn, mixed)
    tune_words(pprnn, mixed[::2])
    tune_search(gated, *(clips[::2] for clips in tuning.values()))
    correction += [measure_correction(pprnn, gated, clips) for clips in scoring.values()]

    for predictor in predictors:
        save(predictor.name, SETTINGS, asdict(predictor.thresholds))
    save(PPRNN, delft_words.FILE, {"parsing": parsing, "correction": correction})
    print(tables := report(parsing, correction))
    if args.manual:
        prose = args.manual.read_text(encoding="utf-8").partition("### Parsing")[0]
        write_whole(args.manual, (prose.rstrip() + "\n\n" + tables).encode())


if __name__ == "__main__":
    main()
