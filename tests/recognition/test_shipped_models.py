"""Every shipped model, on speech: ASRCORE_SAMPLE names a folder of validation clips."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.evaluation.run import evaluate
from asrcore.pretrained import WhisperWeights
from asrcore.recognition.models import load_recogniser, recogniser_names
from asrcore.sound.audio import SAMPLE_RATE, Recording
from asrcore.store import SHIPPED

IN_CI = os.environ.get("CI") == "true"

# The most word errors allowed with the beam search: on LibriSpeech, and on Common Voice.
CEILINGS = {
    "whisper-rnn": (0.09, 0.27),
    "conv-rnn": (0.15, 0.44),
    "srnn": (0.51, 0.86),
    "lstm": (0.34, 0.7),
    "gru": (0.42, 0.76),
    "bisrnn": (0.4, 0.69),
    "bilstm": (0.26, 0.62),
    "bigru": (0.3, 0.66),
    "recnet": (0.46, 0.88),
    "recnet-tdnn": (0.3, 0.73),
}

TIME = np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE
NO_SPEECH = {
    "silence": 0 * TIME,
    "hiss": np.random.default_rng(0).normal(0, 0.1, len(TIME)),
    "hum": 0.3 * np.sin(2 * np.pi * 50 * TIME) + 0.1 * np.sin(2 * np.pi * 150 * TIME),
    "a blip alone": np.sin(2 * np.pi * 1000 * TIME[:80]),
    "a blip in silence": np.sin(2 * np.pi * 1000 * TIME) * (np.abs(TIME - 1) < 0.0025),
}


@cache
def loaded(name):
    if name == "whisper-rnn" and not WhisperWeights().vocabulary():
        if not IN_CI:
            pytest.skip("needs Whisper's encoder: asrcore download whisper-encoder")
        try:
            WhisperWeights().fetch()
        except InputError as error:
            pytest.fail(str(error))
    return load_recogniser(name)


def test_every_shipped_recogniser_has_a_ceiling():
    assert set(CEILINGS) == {name for name in recogniser_names() if (SHIPPED / name).is_dir()}


def test_the_shipped_models_stay_small():
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*.*")) < 75e6


@pytest.mark.skipif(
    "ASRCORE_SAMPLE" not in os.environ and not IN_CI, reason="ASRCORE_SAMPLE is not set"
)
@pytest.mark.parametrize(
    ("name", "decoder", "ceilings"),
    [(name, "beam", ceilings) for name, ceilings in CEILINGS.items()]
    + [("whisper-rnn", "attention", (0.06, 0.17))],
)
def test_errors_stay_under_the_ceiling(name, decoder, ceilings):
    for part, ceiling in zip(("LibriSpeech", "common-voice"), ceilings, strict=True):
        corpus = read_corpus(Path(os.environ["ASRCORE_SAMPLE"]) / part, "dev")
        [scores] = evaluate(name, corpus, [decoder], load=loaded).scores
        assert scores.summary["wer"] <= ceiling
        assert not scores.warnings


@pytest.mark.parametrize("name", CEILINGS)
def test_speech_gives_words_and_noise_gives_none(name):
    model = loaded(name)
    assert {"the", "little", "boy"} & set(model.transcribe(example_clips()[0].read()).text.split())
    for what, samples in NO_SPEECH.items():
        for decoder in model.decoders:
            assert not model.transcribe(Recording(samples.astype("f4")), decoder).words, what
