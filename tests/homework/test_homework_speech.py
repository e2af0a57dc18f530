"""The experiment's speech: synthetic voices, and a sample of a student's corpus."""

import numpy as np
import pytest
from conftest import EXAMPLES

from asrcore.errors import InputError
from asrcore.homework.materials import ctc_model
from asrcore.homework.speech import load_speech
from asrcore.homework.synthesiser import SOUNDS, Voice, say
from asrcore.sound.audio import SAMPLE_RATE, wav_bytes


@pytest.fixture
def model():
    return ctc_model("gru")


def write_corpus(folder, rows):
    """Write a table of (speaker, accent, text), each row with half a second of noise."""
    lines = ["file,speaker,accent,text"]
    for number, row in enumerate(rows):
        noise = np.random.default_rng(number).normal(0, 0.1, SAMPLE_RATE // 2)
        (folder / f"{number}.wav").write_bytes(wav_bytes(noise))
        lines.append(",".join([f"{number}.wav", *row]))
    (folder / "table.csv").write_text("\n".join(lines), "utf-8")
    return folder / "table.csv"


@pytest.mark.parametrize("scale", [1.0, 1.5])
def test_a_voice_has_the_formants_that_it_was_given(scale):
    voice = Voice(scale, pitch=80, tempo=0.5, snr=60, accent=np.ones((len(SOUNDS), 3)))
    samples = say(["three"], voice, np.random.default_rng(0))
    power, hertz = abs(np.fft.rfft(samples)) ** 2, np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE)
    band = (hertz > 1800 * scale) & (hertz < 2600 * scale)
    centre = np.average(hertz[band], weights=power[band])
    assert centre == pytest.approx(SOUNDS["IY"].f2 * scale, rel=0.08)


def test_synthetic_speech_follows_from_its_seed(model):
    first, again, other = (load_speech(model, speakers=2, utterances=1, seed=s) for s in (0, 0, 1))
    assert first.groupby("group").speaker.nunique().to_dict() == {"high": 2, "low": 2, "middle": 2}
    assert np.array_equal(first.recording[5].samples, again.recording[5].samples)
    assert list(first.reference) != list(other.reference)


def test_a_corpus_is_sampled_by_group_and_the_rest_is_accounted_for(model, tmp_path, capsys):
    rows = [(f"{a}{n}", a, "Take 2!") for a in ("north", "south") for n in range(6) for _ in "abc"]
    rows += [("x", "", "hello"), ("y", "north", "привет"), ("z", "east", "hello")]
    table = load_speech(model, write_corpus(tmp_path, rows), "Accent", speakers=5, utterances=2)
    assert table.groupby("group").speaker.nunique().to_dict() == {"north": 5, "south": 5}
    assert set(table.speaker.value_counts()) == {2} and set(table.reference) == {"take two"}
    account = capsys.readouterr().out
    for part in ("using 20 of 39", "no Accent", "outside the alphabet", "not in the sample"):
        assert part in account


def test_with_few_speakers_the_limit_of_the_result_is_stated(model, tmp_path, capsys):
    corpus = write_corpus(tmp_path, [("me", room, "hello") for room in ("hall", "car") * 4])
    (tmp_path / "0.wav").write_bytes(b"not sound")
    table = load_speech(model, corpus, "accent")
    assert table.speaker.nunique() == len(table) == 7
    assert "these voices only" in capsys.readouterr().out


def test_a_corpus_that_cannot_serve_is_refused_in_a_line(model, tmp_path):
    with pytest.raises(InputError, match="no column 'age'"):
        load_speech(model, EXAMPLES, "age")
    with pytest.raises(InputError, match="must be a column"):
        load_speech(model, EXAMPLES, "length")
    for text in ("hello", "привет"):
        with pytest.raises(InputError, match="too little speech"):
            load_speech(model, write_corpus(tmp_path, [("me", "north", text)]))
