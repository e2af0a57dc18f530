"""Fit the attention decoder's confidences to validation speech."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from asrcore.corpora.corpus import Utterance
from asrcore.decoding.beam import Floats
from asrcore.errors import InputError
from asrcore.language.error_rates import align
from asrcore.language.normaliser import normalise
from asrcore.recognition.attention.recogniser import WhisperRecogniser
from asrcore.recognition.word_search.confidence import cross_calibrate
from asrcore.recognition.word_search.tuning import FEWEST_WORDS


def fit_confidences(
    model: WhisperRecogniser, utterances: Sequence[Utterance]
) -> tuple[tuple[float, ...], Floats, NDArray[np.bool_]]:
    """Return the calibration, each word's held-out confidence, and whether the word is right."""
    features, verdicts = [], []
    for utterance in utterances:
        texts = [model.read_piece(piece) for piece in model.emit(utterance.read()).encoded]
        if words := [word.word for text in texts for word in text.words]:
            features.append(np.concatenate([text.features for text in texts]))
            verdicts.append(_are_right(words, utterance.text))
    if len(verdicts) < 2 or sum(map(len, verdicts)) < FEWEST_WORDS:
        raise InputError(f"calibration needs at least {FEWEST_WORDS} words, in several utterances")
    return cross_calibrate(features, verdicts)


def _are_right(words: Sequence[str], reference: str) -> NDArray[np.bool_]:
    """Return whether each written word is right. One such as "25" is several spoken words."""
    parts = [normalise(word).split() for word in words]
    edits = align(normalise(reference).split(), [part for word in parts for part in word])
    right = [edit.kind == "correct" for edit in edits if edit.hypothesis is not None]
    ends = np.cumsum([len(word) for word in parts])
    return np.array([verdicts.all() for verdicts in np.split(np.array(right, bool), ends[:-1])])
