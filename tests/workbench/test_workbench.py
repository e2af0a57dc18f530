import json
import shlex
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
from conftest import EXAMPLES
from filelock import FileLock

from asrcore.commands import background
from asrcore.corpora.examples import example_clips
from asrcore.errors import InputError
from asrcore.language.error_rates import ErrorCounts
from asrcore.networks.build import build_front_end, build_network
from asrcore.networks.layers import CELLS
from asrcore.recognition.models import model_names
from asrcore.registry import network_kind
from asrcore.sound.audio import Recording
from asrcore.store import TRAINING_LOCK, ModelFolder
from asrcore.training.recipe import read_recipe
from asrcore.training.train import train
from asrcore.workbench.corpora import own_corpora
from asrcore.workbench.design import FEATURES, Design, Material, train_arguments
from asrcore.workbench.jobs import KILLED, Job, command_line
from asrcore.workbench.phrases import Phrase, phrase_sets, save_phrases, spellings
from asrcore.workbench.runs import OwnRun, new_folder

PAGE = "pages/experiments/workbench.py"
FROM_NOTHING = {"tab": "Train from nothing"}
DESIGN = Design("gru", 2, 96, True, "26 MFCCs", "adamw", 0.005, 1.5, 70)
PHRASES = [Phrase(u.text, u.read()) for u in example_clips()[:3]]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path / "my home"))
    return tmp_path / "my home"


@pytest.fixture
def started(monkeypatch):
    """The commands that the page would have run."""
    commands = []

    def start(job, arguments):
        job.folder.mkdir(parents=True)
        commands.append(arguments)

    monkeypatch.setattr(Job, "start", start)
    return commands


def until(condition):
    deadline = time.monotonic() + 400
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def button(app, label):
    return next(button for button in app.button if button.label == label)


def test_a_run_on_phrases_stops_resumes_overfits_and_leaves_nothing(home, run_page):
    saved = save_phrases(PHRASES)
    run = OwnRun(new_folder("mine"))
    run.start(train_arguments(replace(DESIGN, minutes=60), saved.material, run.path))
    try:
        assert run.state == "preparing"
        for refused in (run.resume, run.delete, saved.delete):
            with pytest.raises(InputError, match="training"):
                refused()
        until(lambda: run.facts.get("steps") or not run.busy)
        run.job.stop()
        until(lambda: not run.busy)
        assert run.state == "stopped"
        stopped_at = run.facts["steps"]
        button(run_page(PAGE, tab="Runs", run="mine"), "Resume").click().run()
        until(lambda: not run.busy)
    finally:
        run.job.stop()
    assert run.state == "finished"
    assert f"resuming at step {stopped_at}" in (run.path / "job.log").read_text()
    assert "mine" in model_names("ctc")

    *learnt, held_out = spellings(run)
    assert sum((spelling.errors for spelling in learnt), ErrorCounts()).rate < 0.1
    assert held_out.held_out and held_out.errors.rate > 0.4
    history = ModelFolder(run.path).history().query("split == 'valid' and metric == 'loss'")
    assert history.value.iloc[-1] > 1.2 * history.value.min()

    assert len(run_page(PAGE, tab="Runs", run="mine").table[0].value) == len(PHRASES)
    app = run_page(PAGE, host=False)
    assert len(app.get("plotly_chart")) == 2
    assert [button.label for button in app.button] == ["Use this model"]
    assert not app.table
    assert str(home) not in "".join(e.value for e in [*app.code, *app.caption, *app.markdown])
    assert (
        button(app, "Use this model").click().run().session_state["choices"].values["model", ""]
        == "mine"
    )

    saved.delete()
    assert not [*home.rglob("*.wav"), *home.rglob("*.pcm")]
    assert save_phrases(PHRASES) != saved
    run.delete()
    assert not run.path.exists()


def runs_page(run_page, run, **options):
    app = run_page(PAGE, tab="Runs", run=run.name, **options)
    return app, [button.label for button in app.button]


def test_a_refused_run_says_why_and_offers_no_resume(run_page):
    run, corpus = OwnRun(new_folder("doomed")), str(EXAMPLES)
    run.start(["train", "no-such", "--train", corpus, "--valid", corpus, "--out", str(run.path)])
    until(lambda: not run.busy)
    with open(run.path / "job.log", "a") as log:
        log.write("a library's parting words\n")
    assert (run.state, run.job.outcome.status) == ("failed", 1)
    app, buttons = runs_page(run_page, run)
    assert "neither a recipe file" in app.error[0].value
    assert "Resume" not in buttons


def test_a_killed_run_has_failed_and_resumes_while_its_corpus_is_there(run_page):
    saved, run = save_phrases(PHRASES), OwnRun(new_folder("killed"))
    run.start(train_arguments(DESIGN, saved.material, run.path))
    psutil.Process(json.loads((run.path / "job.json").read_text())["pid"]).kill()
    until(lambda: not run.busy)
    assert (run.state, run.job.failure) == ("failed", KILLED)
    assert "Resume" in runs_page(run_page, run)[1]
    saved.delete()
    assert "Resume" not in runs_page(run_page, run)[1]


def test_a_crash_is_recorded_with_its_cause(monkeypatch):
    monkeypatch.setattr(background, "run_command", Mock(side_effect=MemoryError("too big")))
    outcome = background.run_job([])
    assert (outcome.status, outcome.refused) == (1, False)
    assert "MemoryError: too big" in outcome.error


def test_a_diverged_run_is_shown_as_such(run_page):
    material, run = save_phrases(PHRASES).material, OwnRun(new_folder("wild"))
    design = replace(DESIGN, cell="relu-rnn", layers=1, units=8, learning_rate=1e30)
    outcome = background.run_job(train_arguments(design, material, run.path))
    assert "diverged" in outcome.error
    assert (run.state, run.can_resume) == ("diverged", False)
    assert "diverged" in runs_page(run_page, run)[0].error[0].value


@pytest.mark.parametrize("host", [True, False])
def test_a_run_says_what_it_left_out_and_why(host, run_page, tmp_path):
    for n in range(20):
        recording = (EXAMPLES / "morning.flac").read_bytes() if n < 10 else b"not sound"
        (tmp_path / f"{n}.flac").write_bytes(recording)
        (tmp_path / f"{n}.txt").write_text("the boy" if n < 4 else "far too long " * 20)
    run = OwnRun(new_folder("sparse"))
    recipe = read_recipe("phrases", ["network.units=8", "training.epochs=1"])
    train(recipe, [tmp_path], tmp_path, run.path)
    warning = runs_page(run_page, run, host=host)[0].warning[0].value.replace("\\", "")
    assert "16 of 20 utterances were left out" in warning
    assert "6 (too short for its text)" in warning
    assert "10 (unreadable)" in warning
    assert ("skipped.tsv" in warning) == host


def test_on_windows_a_job_is_out_of_reach_of_ctrl_c(tmp_path, monkeypatch):
    popen = Mock(return_value=Mock(pid=psutil.Process().pid))
    with monkeypatch.context() as windows:
        windows.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
        windows.setattr(subprocess, "CREATE_NO_WINDOW", 0x8000000, raising=False)
        windows.setattr(subprocess, "Popen", popen)
        windows.setattr(sys, "platform", "win32")
        Job(tmp_path).start(["models"])
    assert popen.call_args.kwargs["creationflags"] == 0x8000200


def test_a_process_that_took_over_the_number_is_not_the_job(tmp_path):
    me = psutil.Process()
    (tmp_path / "job.json").write_text(f'{{"pid": {me.pid}, "created": {me.create_time()}}}')
    assert Job(tmp_path).running
    (tmp_path / "job.json").write_text(f'{{"pid": {me.pid}, "created": {me.create_time() - 60}}}')
    assert not Job(tmp_path).running


def test_a_run_from_a_terminal_is_watched_but_not_deleted(tmp_path):
    run = OwnRun(tmp_path)
    with FileLock(tmp_path / TRAINING_LOCK):
        assert run.busy
    assert not run.busy
    with pytest.raises(InputError, match="not made here"):
        run.delete()


@pytest.mark.parametrize(
    "name", ["", "..", "../up", "/etc", "a/b", "a b", "a;b", "$(x)", "-x", "a\n", "é", "x" * 41]
)
def test_a_name_cannot_leave_the_models_folder(name):
    with pytest.raises(InputError, match="a name has"):
        new_folder(name)


@pytest.mark.parametrize("name", ["bigru", "pocketsphinx", "taken"])
def test_a_name_cannot_replace_or_hide_a_model(name, home):
    (home / "models" / "taken").mkdir(parents=True)
    with pytest.raises(InputError, match="taken"):
        new_folder(name)


@pytest.mark.parametrize("recipe", ["phrases", "bigru"])
def test_every_choice_reaches_the_recipe(recipe):
    for cell, features in zip(CELLS, [*FEATURES] * 2, strict=False):
        design = Design(cell, 1, 8, False, features, "sgd", 0.0001, 2.0, 3)
        arguments = train_arguments(design, Material(recipe, Path("a; b"), Path("it's")), Path("o"))
        assert shlex.split(command_line(arguments)) == ["asrcore", *arguments]
        made = read_recipe(recipe, arguments[9::2])
        for name, value in design.settings().items():
            assert made[name.split(".")[0]][name.split(".")[1]] == value
        width = build_front_end(made["features"]).width
        assert width == int(features.split()[0])
        build_network(made["network"], inputs=width, outputs=29)
        assert network_kind(made["network"]).causal(made["network"])


@pytest.mark.parametrize(
    ("text", "change", "cause"),
    [
        (" ?", lambda samples: samples, "type what is said"),
        ("привет", lambda samples: samples, "English letters"),
        ("hello", lambda samples: 0 * samples, "no speech"),
        ("hello", lambda samples: samples.repeat(6), "up to 15 s"),
        ("hello " * 30, lambda samples: samples, "too short"),
    ],
)
def test_an_unusable_phrase_is_refused_before_anything_is_saved(text, change, cause, home):
    bad = Phrase(text, Recording(change(PHRASES[0].recording.samples)))
    with pytest.raises(InputError, match=cause):
        save_phrases([*PHRASES, bad])
    assert not home.exists()


def test_the_host_saves_phrases_and_starts_the_command_shown(run_page, started, home):
    app = run_page(PAGE, **FROM_NOTHING)
    assert not phrase_sets()
    button(app, "No microphone? Save the example clips").click().run()
    name = next(box for box in app.text_input if box.label == "Name")
    name.set_value("../up").run()
    assert "a name has" in app.error[0].value
    name.set_value("mine").run()
    next(box for box in app.number_input if box.label == "Epochs").set_value(7).run()
    shown = app.code[0].value
    button(app, "Start training").click().run()
    assert [command_line(arguments) for arguments in started] == [shown]
    assert str(home / "models" / "mine") in started[0]
    assert "training.epochs=7" in started[0]
    assert not app.error


def test_unsaved_recordings_and_a_pasted_path_survive_in_a_browser(visit):
    from playwright.sync_api import expect

    page = visit("workbench")
    page.get_by_role("tab", name="Train from nothing").click()
    page.get_by_role("textbox", name="Phrase 1").fill("a machine")
    recorder = page.get_by_test_id("stAudioInput").first
    recorder.get_by_role("button", name="Record").click()
    expect(recorder).to_contain_text("00:02")
    with page.expect_response(lambda response: "upload_file" in response.url):
        recorder.get_by_role("button", name="Stop recording").click()

    page.get_by_text("A corpus", exact=True).click()
    for label in ("Train on", "Validate on"):
        page.get_by_role("textbox", name=label).fill(f'"{EXAMPLES}"')
        page.keyboard.press("Enter")
    expect(page.get_by_text("using 4 utterances").first).to_be_visible()
    expect(page.locator("code").last).to_contain_text(str(EXAMPLES))

    page.get_by_text("A few phrases of my own").click()
    expect(page.get_by_text("Recording again replaces it")).to_have_count(1)
    expect(page.get_by_role("textbox", name="Phrase 1")).to_have_value("a machine")


def test_without_a_corpus_a_download_is_offered(run_page, started, home):
    app = run_page(PAGE, **FROM_NOTHING)
    app.radio[0].set_value("bigru").run()
    button(app, "Download from openslr.org").click().run()
    assert started == [["download", "dev-other", "dev-clean"]]
    for folder in ("LibriSpeech/dev-clean", "own", ".downloads"):
        (home / "corpora" / folder).mkdir(parents=True, exist_ok=True)
    assert list(own_corpora()) == ["LibriSpeech/dev-clean", "own"]


@pytest.mark.parametrize("source", ["phrases", "bigru"])
def test_a_visitor_can_design_but_touch_nothing(source, run_page, home):
    save_phrases(PHRASES)
    app = run_page(PAGE, host=False, **FROM_NOTHING)
    app.radio[0].set_value(source).run()
    assert not [*app.button, *app.text_input, *app.multiselect, *app.get("audio_input")]
    assert [box.label for box in app.selectbox] == ["Cell", "Direction", "Features", "Optimiser"]
    assert app.code[0].value.startswith(f"asrcore train {source} --train TRAINING_SPEECH")
