import csv
import gzip
import io
from dataclasses import replace
from pathlib import Path

import jiwer
import numpy as np
import pytest
from parrot import emissions_of

from asrcore.cli import main
from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.corpora.layouts import read_corpus
from asrcore.evaluation import bootstrap, leaderboard
from asrcore.evaluation.recognise import letter_loss
from asrcore.evaluation.scores import Output, Scores, System
from asrcore.store import ROOT

EXAMPLES = ROOT / "asrcore" / "examples"
SYSTEM = System("mine", "greedy", "scratch")


def scored(references, hypotheses, system=SYSTEM):
    utterances = [
        Utterance(f"u{i}", Path(), text, f"s{i % 12}") for i, text in enumerate(references)
    ]
    outputs = {
        f"u{i}": Output(f"u{i}", text, 5.0 + i, 0.1, float(i)) for i, text in enumerate(hypotheses)
    }
    return Scores.of(system, Corpus("set", utterances), outputs)


def sentences(seed, count=60):
    random = np.random.default_rng(seed)
    words = ["a", "cat", "sat", "hat", "on"]
    return [" ".join(random.choice(words, random.integers(1, 9))) for _ in range(count)]


def test_rates_agree_with_jiwer():
    references, hypotheses = sentences(1), sentences(2)
    summary = scored(references, hypotheses).summary
    assert summary["wer"] == pytest.approx(jiwer.wer(references, hypotheses))
    assert summary["cer"] == pytest.approx(jiwer.cer(references, hypotheses))
    assert summary["loss"] == pytest.approx(29.5)
    assert summary["loss_10s"] == pytest.approx(2.5)


def test_both_sides_are_normalised_and_silence_may_be_the_reference():
    summary = scored(["Mr. O’Neil's 2 cafés.", ""], ["MISTER o'neil's two cafes", "dog"]).summary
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
    references, hypotheses = sentences(1), sentences(2)
    for name, count in (("a", 60), ("b", 60), ("c", 7)):
        scored(references, hypotheses[:count], replace(SYSTEM, model=name)).save(
            tmp_path / "scores"
        )
    (tmp_path / "scores/set/d.json.gz").write_text("not gzip")
    boards, [problem] = leaderboard.boards()
    assert (len(boards["set"]), len(boards["set (7 utterances)"])) == (2, 1)
    assert "d.json.gz" in problem


def test_loss_sums_the_paths():
    uniform = emissions_of(np.full((2, 29), 1 / 29))
    assert letter_loss(uniform, "A.") == pytest.approx(-np.log(3 / 29**2))  # aa, a_, _a
    assert letter_loss(uniform, "") == pytest.approx(-np.log(1 / 29**2))
    assert letter_loss(uniform, "aa") is letter_loss(uniform, "я") is None


def test_command_goes_on_past_a_bad_file_and_a_missing_model(tmp_path, capsys, monkeypatch):
    pytest.importorskip("pocketsphinx")
    monkeypatch.setattr("asrcore.recognition.baselines.outside.find_spec", lambda _: None)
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
