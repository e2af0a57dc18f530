"""Each script in scripts/, run on the example clips and saving to a temporary folder."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from unittest.mock import Mock

import psutil
import pytest
from conftest import EXAMPLES

import benchmark
import check_lecture
import live_delay
import make_examples
import measure_phonemes
import measure_robustness
import measure_words
import score_models
from asrcore.cli import main as asrcore
from asrcore.evaluation import leaderboard
from asrcore.evaluation.scores import Scores
from asrcore.recognition.delft.predictor import Thresholds
from asrcore.recognition.delft.recnet import HmmSettings
from asrcore.sound.audio import read_audio, wav_bytes
from asrcore.store import ModelFolder
from asrcore.studies import delft_phonemes, delft_words
from delft.grid import descend
from manual import score_tables, speed_tables
from timing import commands


def run(script, *arguments):
    return script.main(list(map(str, arguments)))


def read(path):
    return json.loads(path.read_bytes())


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    pytest.importorskip("pocketsphinx")
    folder = tmp_path_factory.mktemp("labels")
    assert asrcore(["align", str(EXAMPLES), "--out", str(folder)]) == 0
    return folder


def test_descent_finds_the_lowest_point_of_a_bowl():
    assert descend(lambda x, y: (x - 8) ** 2 + (y + 3) ** 2, range(10), range(-5, 5)) == (8, -3)


def test_the_hmm_is_tuned_to_its_best_number_of_states(labels, tmp_path):
    run(measure_phonemes, "tune", EXAMPLES, "--alignments", labels, "--limit", 2, "--out", tmp_path)
    scores = read(tmp_path / "recnet" / "hmm-scores.json")
    raw, *tried = scores["stages"]
    best = min(tried, key=lambda row: row["total"])
    assert [row["states"] for row in tried] == [1, 2, 3]
    assert HmmSettings.of(ModelFolder(tmp_path / "recnet")).states == best["states"]
    assert max(best["total"], scores["true_boundaries"]) < raw["total"]


def test_the_stages_and_the_sweep_are_saved_as_the_page_reads_them(labels, tmp_path, monkeypatch):
    common = EXAMPLES, "--alignments", labels, "--limit", 1, "--out", tmp_path
    run(measure_phonemes, "score", *common)
    rows = read(tmp_path / "recnet" / "phoneme-scores.json")["stages"]
    assert delft_phonemes.stage_findings(rows) and rows[-1]["total"] < rows[0]["total"]

    monkeypatch.setattr(measure_phonemes, "SWEEP", measure_phonemes.SWEEP[8:11])
    training = "--train", EXAMPLES, "--runs", tmp_path / "runs", "--set", "training.epochs=1"
    run(measure_phonemes, "sweep", *common, *training)
    rows = read(tmp_path / "elman-1" / "phoneme-scores.json")["stages"]
    assert len(rows) == 5 and "at 2 frames" in delft_phonemes.sweep_findings(rows)[1]


def test_the_predictors_are_tuned_and_scored(tmp_path, monkeypatch):
    pytest.importorskip("pocketsphinx")
    monkeypatch.setattr(measure_words, "CLOSED", ["pprnn-15"])
    run(measure_words, "tune", EXAMPLES, "--limit", 1, "--out", tmp_path)
    for name in "pprnn-15", "pprnn", "pprnn-lstm":
        assert Thresholds.of(ModelFolder(tmp_path / name)).joint != Thresholds.joint

    run(measure_words, "score", EXAMPLES, "--limit", 1, "--out", tmp_path)
    scores = read(tmp_path / "pprnn" / delft_words.FILE)
    assert len(delft_words.parsing_table(scores["parsing"])) == 3
    assert len(delft_words.correction_table(scores["correction"])) == 3
    assert delft_words.detection_table(scores["detection"])["Joint indication %"][0] > 0


def test_robustness_is_saved_as_the_manual_reads_it(tmp_path, monkeypatch):
    monkeypatch.setattr(score_tables, "ROBUSTNESS", saved := tmp_path / "robustness.json")
    run(measure_robustness, EXAMPLES, "--models", "bilstm", "--limit", 1, "--out", saved)
    rates = read(saved)["cer"]
    assert rates["30 dB quieter"]["bilstm"] == pytest.approx(rates["none"]["bilstm"], abs=0.1)
    assert f"| none: CER % | {100 * rates['none']['bilstm']:.1f} |" in score_tables.robustness()


def test_a_model_is_scored_on_the_clips_of_the_shipped_scores(tmp_path):
    shipped = leaderboard.shipped_scores(leaderboard.COMMON_VOICE)
    ids = next(iter(shipped.values())).table.id
    (clips := tmp_path / "clips").mkdir()
    sound = wav_bytes(read_audio(EXAMPLES / "morning.flac").samples[:8000])
    for name in [*ids, "not-wanted"]:
        (clips / f"{name}.wav").write_bytes(sound)
    rows = "".join(f"someone\t{name}.wav\tthe\n" for name in [*ids, "not-wanted"])
    (tmp_path / "test.tsv").write_text(f"client_id\tpath\tsentence\n{rows}")

    places = "--out", tmp_path / "scores", "--transcripts", tmp_path / "transcripts"
    options = "--models", "srnn", "--decoders", "greedy", "--again"
    # Its workers import the main module again, so it needs a process of its own.
    command = sys.executable, score_models.__file__, "--common-voice", tmp_path / "test.tsv"
    subprocess.run([*command, *options, *places], check=True)
    [saved] = (tmp_path / "scores").glob("*/*")
    assert sorted(Scores.load(saved).table.id) == sorted(ids)


def test_the_benchmark_times_a_recogniser_and_a_command(tmp_path, monkeypatch):
    pytest.importorskip("pocketsphinx")  # the command is `align`
    monkeypatch.setattr(commands, "TURNS", 1)
    monkeypatch.setattr(commands, "WITH_SPEECH", ["align CORPUS --out DIR"])
    monkeypatch.setattr(commands.peer, "convert", Mock(side_effect=ImportError))  # a download
    monkeypatch.setattr(speed_tables, "SPEED", saved := tmp_path / "speed.json")
    options = "--model", "srnn", "--seconds", 1, "--lengths", "2 s", "--out", saved
    run(benchmark, EXAMPLES, "--only", "recognisers", "commands", *options)
    assert {row["decoder"] for row in read(saved)["results"]} >= {"beam", "greedy"}
    assert all(row["seconds"] is not None for row in read(saved)["commands"])
    assert "| align CORPUS --out DIR |" in speed_tables.commands()


def test_a_lecture_is_compared_with_its_sentences(capsys):
    run(check_lecture, EXAMPLES, "--minutes", 0.1)
    whole, apart = map(float, re.findall(r"WER ([\d.]+)%", capsys.readouterr().out))
    assert max(whole, apart) < 50


def test_the_examples_manifest_is_the_one_that_its_script_writes(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples")
    (folder / "manifest.jsonl").unlink()
    make_examples.main(folder)
    assert (folder / "manifest.jsonl").read_text() == (EXAMPLES / "manifest.jsonl").read_text()


def test_the_live_delay_is_saved_as_the_manual_reads_it(browser, app_url, tmp_path, monkeypatch):
    """The session's server and browser stand in for the script's own."""
    monkeypatch.setattr(live_delay, "app", lambda: nullcontext((app_url, psutil.Process())))
    monkeypatch.setattr(live_delay, "chromium", lambda *flags: nullcontext(browser))
    monkeypatch.setattr(speed_tables, "LIVE_DELAY", saved := tmp_path / "live-delay.json")
    assert run(live_delay, "--minutes", 0.05, "--out", saved) == 0
    assert "| samples lost | 0 |" in speed_tables.live_delay()
