"""The four functions of `asrcore`, and how their results show themselves."""

import base64
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from conftest import EXAMPLES
from corpus_files import write

import asrcore
from asrcore.errors import InputError
from asrcore.figures.style import BLUE
from asrcore.recognition.results import Transcript, Word
from asrcore.sound.audio import SAMPLE_RATE, Recording

CLIP = EXAMPLES / "morning.flac"
MARKUP = "<img src=x> $1 $2"


@pytest.fixture(scope="module")
def model():
    return asrcore.load("bigru")


def test_importing_asrcore_imports_nothing_else():
    code = "import asrcore, sys; print([m for m in sys.modules if 'asrcore.' in m or m == 'numpy'])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_model_takes_a_path_bytes_or_a_recording(model):
    given = (str(CLIP), CLIP, CLIP.read_bytes(), asrcore.read_audio(CLIP))
    [text] = {model.transcribe(audio, "greedy").text for audio in given}
    assert "morning" in text
    with pytest.raises(InputError, match="not ndarray"):
        model.transcribe(np.zeros(10))


def test_a_recording_plays():
    recording = asrcore.read_audio(CLIP)
    sound = re.search(r'<audio [^>]*base64,([^"]+)', recording._repr_html_())[1]
    played = asrcore.read_audio(base64.b64decode(sound)).samples
    delay = len(played) - len(recording.samples)  # some encoders start 33 ms late
    assert 0 <= delay < 1000
    assert np.corrcoef(played[delay:], recording.samples)[0, 1] > 0.9


def test_an_hour_stays_small(model):
    emissions = model.emit(CLIP)
    words = tuple(Word("word", n / 3, (n + 1) / 3, 0.9) for n in range(10_800))
    results = (
        Recording(np.full(3600 * SAMPLE_RATE, 0.1, np.float32)),
        replace(emissions, log_probs=np.resize(emissions.log_probs, (120_000, 29)), duration=3600),
        Transcript("m", "beam", 3600, words),
    )
    for result in results:
        assert sum(map(len, result._repr_mimebundle_().values())) < 1_000_000
        assert len(result.plot().to_json()) < 1_000_000
        assert list(result.plot(3590).layout.xaxis.range) == pytest.approx([3590, 3600], abs=0.03)
        with pytest.raises(InputError, match="between 0 and 3600"):
            result.plot(4000)


def test_results_escape_users_text_and_plot_in_the_apps_colours(model, tmp_path):
    write(tmp_path, {"t.csv": f"file,text,{MARKUP}\n{CLIP},a boy,{MARKUP}"})
    evaluation = asrcore.evaluate(model, tmp_path, by=MARKUP, decoder="greedy", noise=[None, 0])
    results = (
        replace(asrcore.read_audio(CLIP), name=MARKUP),
        model.emit(CLIP),
        Transcript(MARKUP, "beam", 1, (Word(MARKUP, 0, 1, 0.1),)),
        replace(evaluation.scores[0], corpus=MARKUP),
        evaluation.breakdowns()[0],
        evaluation,
    )
    for result in results:
        assert "<img" not in result._repr_html_() and "$1" not in result._repr_html_()
        figure = go.Figure(result.plot().to_dict())  # which validates it
        assert figure.layout.template.layout.colorway[0] == BLUE
        assert "<img" not in repr(figure.to_dict())
    assert list(evaluation.plot().data[0].y) == [
        100 * s.summary["wer"] for s in evaluation.scores[::-1]
    ]
    with pytest.raises(InputError, match="several values of beam_width"):
        evaluation.plot("beam_width")


def test_runs_of_two_seeds_are_trained_and_scored_as_one(tmp_path):
    write(tmp_path, {"t.csv": f"file,text\n{CLIP},the little boy"})
    corpus, settings = tmp_path / "t.csv", {"network.units": 8, "training.epochs": 1}
    folders = [
        asrcore.train(
            "gru",
            corpus,
            corpus,
            tmp_path / f"run-{seed}",
            settings=settings | {"training.seed": seed},
            language="nl",
        )
        for seed in (1, 2)
    ]
    with pytest.warns(UserWarning, match="trained on this speech"):
        evaluation = asrcore.evaluate(folders, corpus, decoder="greedy")
    assert [scores.system.name for scores in evaluation.merged] == ["run-1, 2 seeds"]
    assert evaluation.merged[0].language == "nl"
    with pytest.raises(InputError, match="no-such-model"):
        asrcore.evaluate("no-such-model", corpus)
