"""What users stored with release f779d7f opens whole. `make_fixtures.py` made `home/` with it."""

import json
import shutil
import time
from pathlib import Path

import pytest
from conftest import EXAMPLES

from asrcore.cli import main
from asrcore.evaluation.scores import Scores
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import read_audio
from asrcore.store import find_model
from asrcore.training.recipe import read_recipe
from asrcore.workbench.phrases import HELD_OUT, LEARNT, phrase_sets, spellings
from asrcore.workbench.runs import OwnRun

MANIFEST = EXAMPLES / "manifest.jsonl"
SMALL = ["network.units=6", "network.layers=1"]
PREDICTOR = ["network.hidden=8", "task.steps=24", "task.rows=2"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = shutil.copytree(Path(__file__).with_name("home"), tmp_path / "home")
    monkeypatch.setenv("ASRCORE_HOME", str(home))
    job = home / "models" / "workbench" / "job.json"
    job.write_text(job.read_text().replace("/tmp/asrcore-home", home.as_posix()))
    return home


@pytest.fixture
def train(home, capsys):
    """Run `asrcore train` into one of the folders, and return its status and messages."""

    def train(name, recipe, *settings, corpus=MANIFEST):
        places = ["--train", corpus, "--valid", corpus, "--out", home / "models" / name]
        status = main(["train", recipe, *map(str, places), *(f"--set={s}" for s in settings)])
        return status, capsys.readouterr().err

    return train


def test_a_model_folder_opens_whole(train, capsys):
    folder = find_model("finished")
    assert folder.config["format_version"] == 1
    assert folder.trained_on() == {"morning", "listening", "letters", "river"}
    assert folder.history().step.max() == 2

    # The release kept what the network made of this clip at its last step.
    model = load_recogniser("finished")
    log_probs = model.emit(read_audio(EXAMPLES / "morning.flac")).log_probs
    kept = folder.example_posteriors()[2]
    assert abs(log_probs[: len(kept)] - kept).mean() < 0.03
    assert model.alphabet == ENGLISH_LETTERS

    assert main(["models", "--format", "json"]) == 0
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    statuses = {row["model"]: row["status"] for row in rows}
    assert (statuses["finished"], statuses["stopped"]) == ("ready", "8% trained")
    status, printed = train("finished", "gru", *SMALL, "training.epochs=2")
    assert status == 0
    assert "has finished training already" in printed


@pytest.mark.parametrize(
    ("name", "recipe", "settings"), [("stopped", "bigru", SMALL), ("predictor", "pprnn", PREDICTOR)]
)
def test_a_stopped_run_resumes_by_the_same_command(train, name, recipe, settings):
    before = find_model(name)
    history = before.history()
    assert name != "stopped" or before.recipe != read_recipe(recipe, settings)

    status, printed = train(name, recipe, *settings)
    assert status == 0
    assert "resuming at step 1:" in printed
    after = find_model(name)
    assert after.recipe == before.recipe
    assert after.config["run"]["finished"]
    assert after.config["run"]["epochs"] == before.recipe["training"]["epochs"]
    assert after.history()[: len(history)].equals(history)
    assert "has finished training already" in train(name, recipe, *settings)[1]


@pytest.mark.parametrize(
    ("recipe", "setting", "cause"),
    [
        ("bigru", "network.units=7", "another network.units"),
        ("bigru", "network.dropout=0.0", "another network.dropout"),
        ("gru", "network.units=6", "another network.bidirectional"),
        ("bilstm", "network.units=6", "another network.cell"),
    ],
)
def test_a_stopped_run_refuses_another_recipe(train, recipe, setting, cause):
    status, printed = train("stopped", recipe, *SMALL, setting)
    assert status == 1
    assert cause in printed


def test_a_stopped_run_takes_another_length(train):
    assert train("stopped", "bigru", *SMALL, "training.epochs=2")[0] == 0
    assert find_model("stopped").config["run"]["steps"] == 2


@pytest.mark.parametrize("change", ["fewer clips", "other names", "other audio"])
def test_a_stopped_run_refuses_other_data(train, change, tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples")
    rows = MANIFEST.read_text().splitlines(keepends=True)
    if change == "fewer clips":
        rows.pop()
    elif change == "other names":
        rows[0] = rows[0].replace("morning.flac", "evening.flac")
        (folder / "morning.flac").rename(folder / "evening.flac")
    else:
        shutil.copy(folder / "river.flac", folder / "morning.flac")
    (folder / MANIFEST.name).write_text("".join(rows))
    status, printed = train("stopped", "bigru", *SMALL, corpus=folder / MANIFEST.name)
    assert status == 1
    assert "other training data" in printed


def test_saved_phrases_open_and_a_stopped_workbench_run_resumes(home, run_page):
    [saved] = phrase_sets()
    utterances = saved.utterances(LEARNT) + saved.utterances(HELD_OUT)
    assert [u.text for u in utterances] == ["The little", "A machine", "Write the"]
    assert [len(u.read().samples) for u in utterances] == [12_000] * 3

    run = OwnRun(home / "models" / "workbench")
    assert run.state == "stopped"
    app = run_page("pages/experiments/workbench.py", tab="Runs", run=run.name)
    next(button for button in app.button if button.label == "Resume").click().run()
    while run.busy:
        time.sleep(0.05)
    assert (run.state, run.facts["epochs"]) == ("finished", 12), run.job.failure
    assert "resuming at step 1:" in (run.path / "job.log").read_text()
    assert len(spellings(run)) == 3


def test_saved_scores_open(home, capsys):
    folder = home / "scores" / "examples-manifest"
    scores = Scores.load(folder / "bigru.beam.json.gz")
    assert list(scores.table.words) == [10, 12, 11, 30]
    assert scores.summary["wer"] == pytest.approx(12 / 63, abs=1e-3)

    transcripts = ["--hypotheses", str(folder / "bigru.beam.jsonl")]
    assert main(["evaluate", str(MANIFEST), *transcripts, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["wer"] == pytest.approx(12 / 63, abs=1e-3)


def test_a_language_model_opens(home, capsys):
    """It knows only the example clips' sentences, so it mends what the network mishears."""
    options = ["--model", "bigru", "--language-model", str(home / "language-model")]
    assert main(["transcribe", str(EXAMPLES / "listening.flac"), *options]) == 0
    assert "machine can learn to listen" in capsys.readouterr().out
