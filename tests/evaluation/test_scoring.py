import csv
import gzip
import io
import json
from dataclasses import replace
from pathlib import Path

import jiwer
import numpy as np
import pytest
from safetensors.numpy import save_file

from asrcore.cli import main
from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.evaluation import bootstrap, leaderboard, run
from asrcore.evaluation.hypotheses import score_hypotheses
from asrcore.evaluation.recognise import letter_loss
from asrcore.evaluation.scores import Output, Scores, System
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.models import model_info
from asrcore.recognition.results import Emissions, Transcript, Word
from asrcore.sound.audio import Recording
from asrcore.store import ROOT

EXAMPLES = ROOT / "asrcore" / "examples"
SYSTEM = System("mine", "greedy", "scratch")


def scored(said, heard, system=SYSTEM):
    utterances = [Utterance(f"u{i}", Path(), text, f"s{i % 12}") for i, text in enumerate(said)]
    outputs = {
        f"u{i}": Output(f"u{i}", text, 5.0 + i, 0.1, float(i)) for i, text in enumerate(heard)
    }
    return Scores.of(system, Corpus("set", utterances), outputs)


def sentences(seed, count=60):
    random = np.random.default_rng(seed)
    words = ["a", "cat", "sat", "hat", "on"]
    return [" ".join(random.choice(words, random.integers(1, 9))) for _ in range(count)]


def test_rates_agree_with_jiwer():
    said, heard = sentences(1), sentences(2)
    summary = scored(said, heard).summary
    assert summary["wer"] == pytest.approx(jiwer.wer(said, heard))
    assert summary["cer"] == pytest.approx(jiwer.cer(said, heard))
    assert summary["loss"] == pytest.approx(29.5)
    assert summary["loss_10s"] == pytest.approx(2.5)


def test_both_sides_are_normalised_and_silence_may_be_the_reference():
    summary = scored(["Mr. O’Neil's 2 cafés.", ""], ["MISTER o'neil's two cafes", "um"]).summary
    assert (summary["words"], summary["insertions"], summary["wer"]) == (4, 1, 0.25)
    assert scored([""], [""]).summary["wer"] == 0


def test_intervals_cover_the_truth_when_speakers_differ():
    random, speakers = np.random.default_rng(0), np.arange(40).repeat(20)
    covered = {"speakers": 0, "utterances": 0}
    for _ in range(100):
        errors = random.binomial(20, random.uniform(0.05, 0.35, 40)[speakers])
        for unit, names in (("speakers", speakers), ("utterances", [""] * 800)):
            low, high = bootstrap.interval(errors, [20] * 800, names)
            covered[unit] += low <= 0.2 <= high
    assert 88 <= covered["speakers"] <= 99
    assert covered["utterances"] < 70


def test_paired_test_sees_a_small_steady_gap_and_not_a_lucky_one():
    errors, words, speakers = np.arange(40), [50] * 40, range(40)
    assert bootstrap.difference(errors + 1, errors, words, speakers).significant
    assert not bootstrap.difference(
        errors + 50 * (errors == 3), errors, words, speakers
    ).significant
    assert not bootstrap.difference([9, 9], [0, 0], [9, 9], ["a", "b"]).significant


def test_saved_scores_give_the_same_figures_and_hold_no_text(tmp_path):
    fresh = scored(sentences(1), sentences(2))
    path = fresh.save(tmp_path)
    assert Scores.load(path).summary == fresh.summary | {"times_real_time": None}
    assert b"cat" not in gzip.decompress(path.read_bytes())


def test_part_of_a_corpus_gets_its_own_board_and_damage_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    said, heard = sentences(1), sentences(2)
    for name, count in (("a", 60), ("b", 60), ("c", 7)):
        scored(said, heard[:count], replace(SYSTEM, model=name)).save(tmp_path / "scores")
    (tmp_path / "scores/set/d.json.gz").write_text("not gzip")
    boards, [problem] = leaderboard.boards()
    assert (len(boards["set"]), len(boards["set (7 utterances)"])) == (2, 1)
    assert "d.json.gz" in problem


@pytest.fixture
def two(tmp_path):
    (tmp_path / "set.csv").write_text("file,text\nanna/1.wav,one two\nben/1.wav,three four\n")
    return tmp_path / "set.csv"


@pytest.mark.parametrize(
    "written",
    [
        "ben/1 three\nanna/1 one two\n",
        "three (ben/1)\none two (anna/1)\n",
        "File;Text;Hypothesis\r\nanna\\1.wav;wrong;One, two.\r\nben\\1.wav;wrong;Three\r\n",
        '{"audio_filepath": "../anna/1.wav", "text": "one two"}\n'
        '{"audio_filepath": "./ben/1.wav", "text": "three four", "pred_text": "three"}',
    ],
)
def test_hypotheses_in_any_form(two, written, capsys):
    (own := two.with_name("own.txt")).write_bytes(written.encode())
    assert main(["evaluate", str(two), "--hypotheses", str(own), "--format", "json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["utterances"], found["wer"], found["deletions"], found["loss"]) == (
        2,
        0.25,
        1,
        None,
    )


def test_leaving_out_a_hypothesis_does_not_pay(two):
    (own := two.with_name("own.txt")).write_text("anna/1 one two\ncarl/1 five\n")
    scores = score_hypotheses(read_corpus(two), own)
    assert scores.summary["wer"] == 0.5
    assert ["ben/1" in scores.warnings[0], "carl/1" in scores.warnings[1]] == [True, True]
    own.write_text("1.wav one two\n")
    with pytest.raises(InputError, match="could be anna/1 or ben/1"):
        score_hypotheses(read_corpus(two), own)


def test_hypotheses_find_their_parts_of_a_long_file(tmp_path):
    (said := tmp_path / "said.csv").write_text("file,start,text\na.wav,9,z\na.wav,0,x\na.wav,2.5,y")
    (own := tmp_path / "own.csv").write_text("file,start,text\nA,2.504,y\nA,9,z")
    scores = score_hypotheses(read_corpus(said), own)
    assert list(scores.table.hypothesis) == ["z", "", "y"]
    assert scores.warnings == (
        "own.csv has no row for these, so their words count as deleted: "
        "1 of these 3 utterances (a)",
    )


def emissions_of(probabilities):
    return Emissions(None, np.log(probabilities, dtype="f4"), ENGLISH_LETTERS, 0.03, 1, "cpu", 0)


def test_loss_sums_the_paths():
    uniform = emissions_of(np.full((2, 29), 1 / 29))
    assert letter_loss(uniform, "A.") == pytest.approx(-np.log(3 / 29**2))  # aa, a_, _a
    assert letter_loss(uniform, "") == pytest.approx(-np.log(1 / 29**2))
    assert letter_loss(uniform, "aa") is letter_loss(uniform, "я") is None


class Parrot:
    name, decoders, passes = "parrot", ("beam", "greedy"), 0
    transcribe = info = alphabet = hop = beam = ...

    def emit(self, recording, progress):
        self.passes += recording.duration > 2  # the warm-up is shorter
        return emissions_of(np.full((200, 29), 1 / 29))

    def decode(self, emissions, decoder, beam, progress):
        return Transcript(self.name, decoder, 1, (Word(decoder, 0, 1, 1),))


@pytest.fixture
def parrot(tmp_path):
    folder = tmp_path / "parrot"
    folder.mkdir()
    recipe = {"task": {"kind": "ctc"}, "features": {}, "network": {"kind": "rnn"}}
    config = {"format_version": 1, "recipe": recipe, "run": {"parameters": 1}}
    (folder / "config.json").write_text(json.dumps(config))
    save_file({"bias": np.zeros(1)}, folder / "weights.safetensors")
    (folder / "trained-on.txt.gz").write_bytes(gzip.compress(b"river\nanother"))
    return folder


def test_one_pass_serves_both_decoders_and_a_run_resumes(parrot, tmp_path):
    corpus = read_corpus(EXAMPLES)

    def passes():
        model, kept = Parrot(), {"journals": tmp_path, "resume": True}
        model.info = model_info(str(parrot))
        done = run.evaluate(str(parrot), corpus, model.decoders, load=lambda _: model, **kept)
        assert [list(s.table.hypothesis) for s in done.scores] == [["beam"] * 4, ["greedy"] * 4]
        assert "1 of these 4 utterances (river)" in done.scores[0].warnings[0]
        return model.passes

    assert passes() == 4
    journal = tmp_path / "examples/parrot.beam.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    assert passes() == 1
    assert list(score_hypotheses(corpus, journal).table.hypothesis) == ["beam"] * 4
    save_file({"bias": np.ones(1)}, parrot / "weights.safetensors")
    assert passes() == 4


def test_command_goes_on_past_a_bad_file_and_a_missing_model(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("asrcore.recognition.baselines.catalogue.find_spec", lambda _: None)
    first = read_corpus(EXAMPLES).utterances[0]
    (tmp_path / "set.tsv").write_text(f"file\ttext\n{first.audio}\t{first.text}\ngone.wav\thello\n")
    models = ["--model", "wav2vec2", "--model", "pocketsphinx"]
    assert main(["evaluate", str(tmp_path), *models, "--format", "csv"]) == 1
    printed = capsys.readouterr()
    [row] = csv.DictReader(io.StringIO(printed.out))
    assert (row["model"], row["utterances"]) == ("pocketsphinx", "1")
    assert float(row["wer"]) <= 0.2
    assert "row 3" in printed.err
    assert "wav2vec2 needs" in printed.err


def test_offline_baseline_says_how_to_get_it(monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr("asrcore.recognition.baselines.catalogue.find_spec", lambda _: True)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert "asrcore download wav2vec2" in BASELINES["wav2vec2"].missing()
    with pytest.raises(InputError, match="asrcore download wav2vec2"):
        BASELINES["wav2vec2"].load()


@pytest.mark.parametrize("name", ["wav2vec2", "whisper-tiny"])
def test_pretrained_baseline_hears_the_example(name):
    if how := BASELINES[name].missing():
        pytest.skip(how)
    model = BASELINES[name].load("cpu")
    recording = read_corpus(EXAMPLES).utterances[0].read()
    words = model.transcribe(recording).words
    assert [word.word.lower() for word in words[:3]] == ["the", "little", "boy"]
    assert 0.5 < words[2].start < words[2].end < 1.1
    assert not model.transcribe(Recording(recording.samples[:80])).words
    assert sum(p.numel() for p in model._model.parameters()) == BASELINES[name].parameters
