"""Fit a model's beam settings to validation speech: the weights, the confidences and word times."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from praatio.textgrid import openTextgrid
from praatio.utilities.errors import PraatioException

from asrcore.corpora.corpus import Corpus, read_recordings, spread
from asrcore.corpora.phone_labels import Interval, textgrid_path
from asrcore.decoding.beam import Floats
from asrcore.errors import InputError
from asrcore.language.error_rates import ErrorCounts, align, compare_texts, count_errors
from asrcore.language.normaliser import is_ignored
from asrcore.language.sentences import is_unspaced, vocabulary_words
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.neural import NeuralRecogniser
from asrcore.recognition.word_search.confidence import cross_calibrate
from asrcore.recognition.word_search.language_model import language_model
from asrcore.recognition.word_search.search import (
    LONGEST_PASSAGE,
    Passage,
    decode_passage,
    word_times,
)

FEWEST_WORDS = 200  # with fewer, the settings would fit their accidents
WORST_WER = 0.9  # past this, writing nothing scores best
_N_BEST = 25
_ROUNDS = 2

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Clip:
    """An utterance that has been through the network, so that it can be searched many times."""

    id: str
    corpus: str
    reference: str
    decode: Callable[[BeamSettings], Passage]
    has_phoneme_head: bool
    own: BeamSettings  # the model's, which know its language

    @property
    def words(self) -> list[str]:
        """The reference, in the words of a language model."""
        return vocabulary_words(self.reference, self.own.language)

    def word_errors(self, hypothesis: str) -> ErrorCounts:
        """Count the errors in a reading. In a script without spaces, each letter is a word."""
        if is_unspaced(self.reference):
            return count_errors(self.words, hypothesis.split())
        return compare_texts(self.reference, hypothesis, self.own.language).words


class Tuned(NamedTuple):
    settings: BeamSettings
    wer_before: dict[str, float]  # by corpus
    wer: dict[str, float]
    passages: list[Passage]  # each clip's, under the new settings


def emit_clips(model: NeuralRecogniser, corpus: Corpus, limit: int) -> tuple[list[Clip], Corpus]:
    """Run the network on up to `limit` utterances. Also return the corpus of those it used."""
    unscored = (u.id for u in corpus.utterances if is_ignored(u.text))
    corpus = corpus.without(dict.fromkeys(unscored, "marked as not to be scored"))
    chosen = spread(corpus.utterances, limit)
    others = {u.id for u in corpus.utterances} - {u.id for u in chosen}
    reasons = dict.fromkeys(others, f"past the limit of {limit:,}")

    clips = []
    for utterance, recording in read_recordings(chosen):
        if isinstance(recording, InputError):
            reasons[utterance.id] = f"unreadable: {recording}"
        elif recording.cut_off:
            reasons[utterance.id] = "cut off or damaged"
        elif recording.duration > LONGEST_PASSAGE:
            reasons[utterance.id] = f"longer than {LONGEST_PASSAGE:g} s"
        else:
            scores, phonemes, topology = model.search_inputs(model.emit(recording))
            decode = partial(
                decode_passage,
                scores,
                model.alphabet,
                model.hop,
                phonemes=phonemes,
                topology=topology,
            )
            has_phonemes = phonemes is not None
            clips.append(
                Clip(utterance.id, corpus.name, utterance.text, decode, has_phonemes, model.beam)
            )
    return clips, corpus.without(reasons)


def tune_weights(
    clips: Sequence[Clip],
    start: BeamSettings,
    report: Callable[[BeamSettings, dict[str, float]], object],
) -> Tuned:
    """Return the weights with the fewest word errors, each corpus counting equally.

    `report` is called with the settings and the WERs of each search through the clips.
    """
    words = sum(len(clip.words) for clip in clips)
    if words < FEWEST_WORDS or len(clips) < 2:
        raise InputError(
            f"tuning needs at least {FEWEST_WORDS} words, in utterances of up to "
            f"{LONGEST_PASSAGE:g} s that the model did not train on; these have {words}"
        )
    start = start.completed_by(clips[0].own)

    @cache
    def search(settings: BeamSettings) -> tuple[list[Passage], dict[str, float]]:
        passages = [clip.decode(replace(settings, n_best=_N_BEST)) for clip in clips]
        rates = _error_rates(clips, passages)
        report(settings, rates)
        return passages, rates

    def best_of(*candidates: BeamSettings) -> BeamSettings:
        return min(candidates, key=lambda settings: sum(search(settings)[1].values()))

    before = search(start)[1]
    for corpus, wer in before.items():
        if wer > WORST_WER:
            raise InputError(
                f"{corpus}: a WER of {wer:.0%} is too high to tune on; check that the "
                "transcripts belong to the recordings, or train the model for longer"
            )
    # Weights also steer what is pruned, so reranking only proposes them, and a search decides.
    settings = start
    for _ in range(_ROUNDS):
        proposed = _rerank(clips, search(settings)[0], settings)
        settings = best_of(settings, proposed, replace(proposed, word_bonus=settings.word_bonus))
    if clips[0].has_phoneme_head:
        shares = np.clip(settings.letter_share + np.array([-0.15, 0.15]), 0, 1).round(2).tolist()
        settings = best_of(settings, *(replace(settings, letter_share=share) for share in shares))
    passages, after = search(settings)
    return Tuned(settings, before, after, passages)


def fit_confidences(
    clips: Sequence[Clip], passages: Sequence[Passage]
) -> tuple[tuple[float, ...], Floats, Mask]:
    """Return the calibration, each word's held-out confidence, and whether the word is right."""
    verdicts = [
        _matches(clip.words, passage)[1] for clip, passage in zip(clips, passages, strict=True)
    ]
    return cross_calibrate([passage.features for passage in passages], verdicts)


def read_word_times(clips: Sequence[Clip], folder: Path) -> dict[str, list[Interval]]:
    """Return the timed words of each clip that has a TextGrid in a folder from `asrcore align`."""
    found = {}
    for clip in clips:
        if (path := textgrid_path(folder, clip.id)).is_file():
            try:
                tier = openTextgrid(str(path), False, reportingMode="silence").getTier("words")
            except (PraatioException, ValueError, LookupError) as error:
                raise InputError(f"{path}: not a TextGrid with a tier of words") from error
            found[clip.id] = [Interval(*entry) for entry in tier.entries]
    if not found:
        raise InputError(f"{folder}: no TextGrid of these utterances; `asrcore align` writes them")
    return found


def fit_times(
    passages: Mapping[str, Passage],
    truth: Mapping[str, list[Interval]],
    hop: float,
    settings: BeamSettings,
) -> tuple[BeamSettings, float]:
    """Return settings that widen words to their true times, and the mean error left in seconds."""
    matched = []
    for key, intervals in truth.items():
        in_truth, in_passage = _matches([word.label.lower() for word in intervals], passages[key])
        true_times = np.array([(word.start, word.end) for word in intervals]).reshape(-1, 2)
        matched.append((passages[key].words, in_passage, true_times[in_truth]))
    if not any(mask.any() for _, mask, _ in matched):
        raise InputError("no recognised word is in the TextGrids; they may be of other recordings")

    def mean_error(tried: BeamSettings) -> float:
        gaps = [word_times(words, hop, tried)[mask] - true for words, mask, true in matched]
        return float(np.abs(np.concatenate(gaps)).mean())

    seconds = np.arange(-0.16, 0.25, 0.02).round(2).tolist()
    grid = (replace(settings, early=early, late=late) for early, late in product(seconds, seconds))
    best = min(grid, key=mean_error)
    return best, round(mean_error(best), 3)


def _error_rates(clips: Sequence[Clip], passages: Sequence[Passage]) -> dict[str, float]:
    counts: dict[str, ErrorCounts] = defaultdict(ErrorCounts)
    for clip, passage in zip(clips, passages, strict=True):
        counts[clip.corpus] += clip.word_errors(passage.n_best[0].text)
    return {corpus: round(errors.rate, 4) for corpus, errors in counts.items()}


def _rerank(
    clips: Sequence[Clip], passages: Sequence[Passage], settings: BeamSettings
) -> BeamSettings:
    """Return the nearby weights that rank the n-best lists best, which needs no new search."""
    vocabulary = language_model(settings.language_model).numbers
    corpus_words: dict[str, int] = defaultdict(lambda: 1)
    for clip in clips:
        corpus_words[clip.corpus] += len(clip.words)
    errors = np.zeros((len(clips), _N_BEST))
    terms = np.zeros((len(clips), _N_BEST, 4))  # acoustic, language, words, unknown words
    terms[..., 0] = -np.inf  # for lists that are not full
    for i, (clip, passage) in enumerate(zip(clips, passages, strict=True)):
        for j, reading in enumerate(passage.n_best):
            words = reading.text.split()
            unknown = sum(word not in vocabulary for word in words)
            terms[i, j] = reading.acoustic, reading.language, len(words), unknown
            counts = clip.word_errors(reading.text)
            errors[i, j] = counts.errors / corpus_words[clip.corpus]

    def expected_errors(weights: tuple[float, float, float]) -> float:
        # A soft choice among the readings smooths the curve, so one clip's luck cannot decide.
        weight, bonus, penalty = weights
        scores = terms @ [1, weight, bonus, -penalty] / (weight / 2)
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        return float(((chances * errors).sum(axis=1) / chances.sum(axis=1)).sum())

    unit = min(max(settings.language_weight, 0.1), 10)
    grid = product(
        unit * np.geomspace(0.6, 1 / 0.6, 11),
        settings.word_bonus + unit * np.linspace(-3, 3, 13),
        settings.unknown_penalty + unit * np.array([0, -2, 2, -4, 4, -6, 6]),
    )
    weight, bonus, penalty = (round(float(value), 2) for value in min(grid, key=expected_errors))
    return replace(settings, language_weight=weight, word_bonus=bonus, unknown_penalty=penalty)


def _matches(reference: list[str], passage: Passage) -> tuple[Mask, Mask]:
    """Return which words of the reference were recognised, and which of the passage are right."""
    edits = align(reference, [word.word for word in passage.words])
    recognised = [edit.kind == "correct" for edit in edits if edit.reference is not None]
    right = [edit.kind == "correct" for edit in edits if edit.hypothesis is not None]
    return np.array(recognised, bool), np.array(right, bool)
