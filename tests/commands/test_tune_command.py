"""`asrcore tune`, on the example clips, with a model whose settings have been spoilt."""

import gzip
import json
import shutil
from dataclasses import replace

import pytest
from praatio.textgrid import IntervalTier, Textgrid

from asrcore.cli import main
from asrcore.corpora.corpus import training_keys
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.corpora.phone_labels import textgrid_path
from asrcore.evaluation.reliability import saved_reliability
from asrcore.recognition.beam_settings import FILE
from asrcore.recognition.models import load_recogniser
from asrcore.recognition.word_search import tuning
from asrcore.store import ROOT, SHIPPED, TRAINED_ON

EXAMPLES = ROOT / "asrcore" / "examples"
SPOILT = '{"settings": {"width": 16, "margin": 20, "word_bonus": -9, "language_weight": 1.5}}'


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "FEWEST_WORDS", 40)
    folder = shutil.copytree(SHIPPED / "bigru", tmp_path / "mine")
    (folder / FILE).write_text(SPOILT)
    return folder


def manifest(folder, rows):
    lines = (json.dumps({"audio_filepath": str(audio), "text": text}) for audio, text in rows)
    (folder / "dev.jsonl").write_text("\n".join(lines))
    return str(folder / "dev.jsonl")


def test_tuning_lowers_the_wer_fits_times_and_accounts_for_the_corpus(model, tmp_path, capsys):
    (tmp_path / "broken.wav").write_text("no sound")
    rows = [(u.audio, u.text) for u in example_clips()]
    corpus = manifest(tmp_path, [*rows, (tmp_path / "broken.wav", "lost words")])
    # The true times are the recogniser's own, with every word starting 60 ms later.
    first, bigru = read_corpus(corpus).utterances[0], load_recogniser("bigru")
    words = bigru.transcribe(first.read(), beam=replace(bigru.beam, early=-0.06, late=0)).words
    grid = Textgrid()
    grid.addTier(
        IntervalTier("words", [(w.start, w.end, w.word) for w in words if w.end > w.start])
    )
    grid.save(str(textgrid_path(tmp_path, first.id)), "long_textgrid", True)

    assert main(["tune", str(model), corpus, "--alignments", str(tmp_path)]) == 0

    out, err = capsys.readouterr()
    assert "using 4 of 5 utterances" in err and "broken.wav" in err
    before, after = (float(word[:-1]) for word in out.split() if word.endswith("%"))
    assert after < before - 5
    tuned = load_recogniser(model)
    assert tuned.beam.width == 16 and tuned.beam.word_bonus > -9
    assert (tuned.beam.early, tuned.beam.late) == (-0.06, 0)
    assert sum(saved_reliability(tuned.folder)["words"]) > 40


def test_a_shipped_model_is_tuned_only_into_a_copy(model, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("asrcore.commands.tune.SHIPPED", tmp_path)
    command = ["tune", str(model), str(EXAMPLES)]
    assert main(command) == 1 and "add --out DIR" in capsys.readouterr().err
    assert main([*command, "--out", str(tmp_path)]) == 1 and "empty" in capsys.readouterr().err
    assert main([*command, "--out", str(tmp_path / "copy")]) == 0
    assert (model / FILE).read_text() == SPOILT
    assert load_recogniser(tmp_path / "copy").beam != load_recogniser(model).beam


def test_speech_that_would_spoil_the_settings_is_refused(model, tmp_path, capsys):
    def refusal(*arguments):
        assert main(["tune", str(model), *arguments]) == 1
        assert (model / FILE).read_text() == SPOILT
        return capsys.readouterr().err

    assert "at least 40 words" in refusal(str(EXAMPLES), "--limit", "1")
    assert "no TextGrid" in refusal(str(EXAMPLES), "--alignments", str(tmp_path))
    mismatched = [(u.audio, "purple giraffe " * 10) for u in example_clips()]
    assert "too high to tune on" in refusal(manifest(tmp_path, mismatched))
    keys = "\n".join(key for u in example_clips() for key in training_keys(u))
    (model / TRAINED_ON).write_bytes(gzip.compress(keys.encode()))
    assert "left out 4 (the model trained on it)" in refusal(str(EXAMPLES))
