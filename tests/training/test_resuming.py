"""Stopping, failing and resuming, and telling the same run from another."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from tiny_runs import EXAMPLES, TINY, StopAfter, arguments, write_manifest

from asrcore.cli import main
from asrcore.errors import InputError
from asrcore.exports.transcripts import textgrid
from asrcore.files import write_whole
from asrcore.store import HISTORY, WEIGHTS, ModelFolder
from asrcore.training import recipe as recipes
from asrcore.training.checkpoint import CHECKPOINT
from asrcore.training.recipe import read_recipe
from asrcore.training.tasks import speech
from asrcore.training.tasks.task import build_task
from asrcore.training.train import train


@pytest.fixture
def corpus(tmp_path):
    """Two recordings, with their texts and phones beside them."""
    folder = tmp_path / "corpus"
    folder.mkdir()
    for name, utterance in zip("ab", EXAMPLES, strict=False):
        shutil.copy(utterance.audio, folder / f"{name}.flac")
        (folder / f"{name}.txt").write_text(utterance.text)
        (folder / f"{name}.TextGrid").write_text(textgrid({"phones": [(0.3, 0.9, "AH")]}, 2))
    return folder


@pytest.fixture
def run(corpus, tmp_path):
    def run(name, *settings, stop=None, data=corpus, base=TINY):
        recipe = read_recipe(name, [*base, *settings])
        return train(recipe, [data], data, tmp_path / "m", "cpu", stop and StopAfter(stop))

    return run


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Calling this changes the shipped `bigru`, which `gru` extends."""

    def change():
        folder = shutil.copytree(recipes.RECIPES, tmp_path / "recipes")
        text = (folder / "bigru.toml").read_text()
        text = text.replace("stack = 3", "stack = 2").replace("[training]", "[training]\nseed = 7")
        (folder / "bigru.toml").write_text(text)
        monkeypatch.setattr(recipes, "RECIPES", folder)

    return change


def test_a_stopped_run_ends_as_an_unbroken_one_even_after_its_recipe_changed(
    run, corpus, tmp_path, next_release, capsys
):
    unbroken = train(read_recipe("lstm", TINY), [corpus], corpus, tmp_path / "unbroken", "cpu")
    stopped = run("lstm", stop=3).config["run"]
    assert (stopped["steps"], stopped["finished"]) == (3, False)
    next_release()
    resumed = run("lstm")
    np.testing.assert_equal(resumed.weights(), unbroken.weights())
    assert resumed.recipe == unbroken.recipe
    assert not (resumed.path / CHECKPOINT).exists()
    assert "differs in network.stack, training.seed" in capsys.readouterr().err


def test_only_free_settings_may_contradict_the_saved_recipe(run, next_release):
    run("gru", stop=1)
    next_release()
    with pytest.raises(InputError, match=r"another network\.stack"):
        run("gru", "network.stack=2")  # the new default, but asked for
    with pytest.raises(InputError, match=r"another network\.cell"):
        run("lstm")
    folder = run("gru", "training.epochs=2")
    assert folder.config["run"]["epochs"] == 2

    before = {path.name: path.read_bytes() for path in folder.path.iterdir()}
    with pytest.raises(InputError, match=r"another training\.epochs"):
        run("gru", "training.epochs=3")  # a finished run cannot grow
    run("gru", "training.epochs=2")
    assert {path.name: path.read_bytes() for path in folder.path.iterdir()} == before


def test_what_the_user_changes_in_a_file_or_in_python_is_compared(
    run, corpus, tmp_path, next_release
):
    own = tmp_path / "own.toml"
    own.write_text('extends = "gru"\n[training]\nclip = 2\n')
    run(own, stop=1)
    next_release()
    assert run(own, stop=1).config["run"]["steps"] == 2

    recipe = read_recipe(own, TINY)
    recipe["training"]["learning_rate"] = 0.5
    with pytest.raises(InputError, match=r"another training\.learning_rate"):
        train(recipe, [corpus], corpus, tmp_path / "m")
    own.write_text('extends = "gru"\n[training]\nclip = 3\n')
    with pytest.raises(InputError, match=r"another training\.clip"):
        run(own)


def change_text(corpus):
    (corpus / "a.txt").write_text(EXAMPLES[0].text.replace("boy", "toy"))


def change_audio(corpus):
    shutil.copy(EXAMPLES[2].audio, corpus / "a.flac")


def change_labels(corpus):
    (corpus / "a.TextGrid").write_text(textgrid({"phones": [(0.3, 0.9, "IY")]}, 2))


@pytest.mark.parametrize(
    ("name", "settings", "stop", "change"),
    [
        ("gru", TINY, 1, change_text),
        ("gru", TINY, None, change_text),
        ("gru", TINY, 1, change_audio),
        ("gru", TINY, None, change_audio),
        ("recnet", ["network.units=8"], 1, change_labels),
        ("elman-1", ["task.rows=2"], 1, change_labels),
        ("pprnn", ["network.hidden=8", "task.steps=24"], 1, change_text),
    ],
)
def test_data_is_known_by_its_content(run, corpus, tmp_path, name, settings, stop, change):
    run(name, base=settings, stop=stop)
    if name != "pprnn":
        run(name, base=settings, stop=stop, data=shutil.copytree(corpus, tmp_path / "moved"))
    change(corpus)
    with pytest.raises(InputError, match="other training data"):
        run(name, base=settings)


def test_the_smoothers_cache_goes_by_content(corpus):
    def posteriors():
        device = torch.device("cpu")
        return build_task(read_recipe("elman-1"), [corpus], corpus, device).posteriors

    before, times = posteriors(), (corpus / "a.flac").stat()
    change_audio(corpus)
    os.utime(corpus / "a.flac", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert len(posteriors()) > len(before)


def test_a_killed_run_resumes_with_the_same_command(tmp_path, corpus, capsys):
    out = tmp_path / "m"
    command = arguments("lstm", corpus, out, "training.checkpoint_seconds=0")
    child = subprocess.Popen(
        [sys.executable, "-m", "asrcore", *command, "--set=training.epochs=999"]
    )
    try:
        while not (out / CHECKPOINT).exists():
            assert child.poll() is None
            time.sleep(0.02)
        assert main(command) == 1
        assert "another process is training here" in capsys.readouterr().err
    finally:
        child.kill()
        child.wait()
    assert main(command) == 0
    assert "resuming at step" in capsys.readouterr().err
    assert ModelFolder(out).config["run"]["finished"]
    assert not list(out.glob(".*"))


def test_ctrl_c_ends_the_reading_of_a_corpus(corpus, tmp_path, monkeypatch):
    def read(utterances, name):
        signal.raise_signal(signal.SIGINT)
        pytest.fail("reading went on")

    monkeypatch.setattr(speech, "cached_audio", read)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert main(arguments("gru", corpus, tmp_path / "m")) == 130
    finally:
        signal.signal(signal.SIGINT, before)


def refuse_to_replace(monkeypatch, name, error, times=np.inf):
    replace, refusals = os.replace, []

    def refusing(source, target):
        if os.path.basename(target) == name and len(refusals) < times:
            refusals.append(target)
            raise error
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def test_a_full_disk_leaves_no_model_that_looks_trained(corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    out = tmp_path / "models" / "mine"
    with monkeypatch.context() as disk:
        refuse_to_replace(disk, WEIGHTS, OSError(errno.ENOSPC, "No space left on device"))
        assert main(arguments("gru", corpus, out)) == 1
    assert ModelFolder(out).config["run"]["progress"] < 1
    main(["models"])
    printed = capsys.readouterr()
    assert "No space left" in printed.err
    assert "no weights" in next(row for row in printed.out.splitlines() if row.startswith("mine"))
    assert main(arguments("gru", corpus, out)) == 0
    assert ModelFolder(out).has_weights


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / CHECKPOINT
    write_whole(path, b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_whole(path, b"new")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


@pytest.mark.parametrize(("name", "times"), [(WEIGHTS, 5), (HISTORY, 150)])
def test_a_run_outlasts_a_reader_that_locks_its_files_as_on_windows(run, monkeypatch, name, times):
    refuse_to_replace(monkeypatch, name, PermissionError(errno.EACCES, "Access is denied"), times)
    folder = run("gru")
    assert folder.config["run"]["finished"]
    assert folder.has_weights
    assert folder.history().step.max() == folder.config["run"]["steps"]


def test_a_run_too_short_to_give_up_still_saves_no_overflowed_weights(run, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        run("srnn", "training.learning_rate=1e30")
    folder = ModelFolder(tmp_path / "m")
    assert folder.config["run"]["diverged"]
    assert not folder.has_weights


def test_a_corpus_with_nothing_usable_is_refused_with_the_cause(run, tmp_path):
    table = write_manifest(tmp_path / "long.jsonl", [(EXAMPLES[0].audio, "far too long " * 20)])
    with pytest.raises(
        InputError, match=r"no usable utterance to train on.*too short for its text"
    ):
        run("gru", data=table)
