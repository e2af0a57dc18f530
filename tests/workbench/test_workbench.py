import shlex
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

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
from asrcore.workbench.jobs import Job, command_line
from asrcore.workbench.phrases import Phrase, phrase_sets, save_phrases
from asrcore.workbench.runs import (
    FEATURES,
    Design,
    Material,
    OwnRun,
    new_folder,
    own_corpora,
    train_arguments,
)

PAGE = "pages/experiments/workbench.py"
DESIGN = Design("gru", 2, 96, True, "26 MFCCs", "adamw", 0.005, 1.5)
PHRASES = [Phrase(u.text, u.read()) for u in example_clips()[:3]]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path / "my home"))
    return tmp_path / "my home"


@pytest.fixture
def started(monkeypatch):
    """The commands that the page would have run."""
    commands = []
    monkeypatch.setattr(Job, "start", lambda job, arguments: commands.append(arguments))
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
    arguments = train_arguments(replace(DESIGN, minutes=60), saved.material, run.path)
    run.start([*arguments, "--set", "training.epochs=70"])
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
        button(run_page(PAGE, **{"workbench-started": "mine"}), "Resume").click().run()
        until(lambda: not run.busy)
    finally:
        run.job.stop()
    assert run.state == "finished"
    assert f"resuming at step {stopped_at}" in (run.path / "job.log").read_text()
    assert "mine" in model_names("ctc")

    *learnt, held_out = saved.spellings(run.path)
    assert sum((spelling.errors for spelling in learnt), ErrorCounts()).rate < 0.1
    assert held_out.held_out and held_out.errors.rate > 0.4
    history = ModelFolder(run.path).history().query("split == 'valid' and metric == 'loss'")
    assert history.value.iloc[-1] > 1.2 * history.value.min()

    assert len(run_page(PAGE, **{"workbench-started": "mine"}).table[0].value) == len(PHRASES)
    app = run_page(PAGE, host=False)
    assert len(app.get("plotly_chart")) == 2
    assert [button.label for button in app.button] == ["Use this model"]
    assert not app.table
    assert str(home) not in "".join(e.value for e in [*app.code, *app.caption, *app.markdown])
    assert button(app, "Use this model").click().run().session_state["model"] == "mine"

    saved.delete()
    assert not [*home.rglob("*.wav"), *home.rglob("*.pcm")]
    assert save_phrases(PHRASES) != saved
    run.delete()
    assert not run.path.exists()


def test_a_run_that_fails_says_why(home):
    run = OwnRun(new_folder("doomed"))
    run.start(["train", "no-such-recipe", "--train", "a", "--valid", "b", "--out", str(run.path)])
    until(lambda: not run.busy)
    assert run.state == "failed"
    assert "no-such-recipe" in run.job.last_line()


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
        design = Design(cell, 1, 8, False, features, "sgd", 0.0001, 2.0)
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
    app = run_page(PAGE)
    assert not phrase_sets()
    button(app, "No microphone? Save the example clips").click().run()
    name = next(box for box in app.text_input if box.label == "Name")
    name.set_value("../up").run()
    assert "a name has" in app.error[0].value
    name.set_value("mine").run()
    shown = app.code[0].value
    button(app, "Start training").click().run()
    assert [command_line(arguments) for arguments in started] == [shown]
    assert str(home / "models" / "mine") in started[0]


def test_without_a_corpus_a_download_is_offered(run_page, started, home):
    app = run_page(PAGE)
    app.radio[0].set_value("bigru").run()
    button(app, "Download from openslr.org").click().run()
    assert started == [["download", "dev-other", "dev-clean"]]
    for folder in ("LibriSpeech/dev-clean", "own", ".downloads"):
        (home / "corpora" / folder).mkdir(parents=True)
    assert list(own_corpora()) == ["LibriSpeech/dev-clean", "own"]


@pytest.mark.parametrize("source", ["phrases", "bigru"])
def test_a_visitor_can_design_but_touch_nothing(source, run_page, home):
    save_phrases(PHRASES)
    app = run_page(PAGE, host=False)
    app.radio[0].set_value(source).run()
    assert not [*app.button, *app.text_input, *app.multiselect, *app.get("audio_input")]
    assert [box.label for box in app.selectbox] == ["Cell", "Direction", "Features", "Optimiser"]
    assert app.code[0].value.startswith(f"asrcore train {source} --train TRAINING_SPEECH")
