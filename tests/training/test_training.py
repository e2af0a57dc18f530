import errno
import json
import os
import subprocess
import sys
import time
from threading import Event

import numpy as np
import pytest
import torch

from asrcore.cli import main
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.files import write_whole
from asrcore.language.alphabet import ENGLISH_LETTERS, Alphabet
from asrcore.language.normaliser import normalise
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import wav_bytes
from asrcore.store import ROOT, ModelFolder
from asrcore.training.checkpoint import CHECKPOINT
from asrcore.training.recipe import read_recipe
from asrcore.training.tasks.ctc import CtcTask
from asrcore.training.train import train

EXAMPLES = read_corpus(ROOT / "asrcore/examples/manifest.jsonl").utterances
TINY = [
    "network.units=16",
    "network.layers=1",
    "task.batch_rows=2",
    "training.epochs=4",
    "training.validations_per_epoch=0.5",
    "training.warm_up_steps=0",
]


def write_manifest(path, rows):
    lines = [json.dumps({"audio_filepath": str(audio), "text": text}) for audio, text in rows]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture
def corpus(tmp_path):
    return write_manifest(tmp_path / "all.jsonl", [(u.audio, u.text) for u in EXAMPLES])


@pytest.fixture
def plain_recipe(tmp_path):
    """No augmentation and no dropout, so nothing is left to chance."""
    path = tmp_path / "plain.toml"
    path.write_text('[task]\nkind="ctc"\n[network]\nkind="rnn"\ncell="lstm"\ndropout=0.0\n')
    return path


def arguments(recipe, corpus, out, *settings):
    places = ["--train", corpus, "--valid", corpus, "--out", out, "--device", "cpu"]
    return ["train", *map(str, [recipe, *places]), *(f"--set={s}" for s in [*TINY, *settings])]


def test_a_network_learns_a_sentence_and_its_folder_recognises_it(tmp_path, plain_recipe):
    example = EXAMPLES[0]
    corpus = write_manifest(tmp_path / "one.jsonl", [(example.audio, example.text)])
    settings = ["network.units=64", "network.bidirectional=true", "training.epochs=120"]
    settings += ["training.learning_rate=0.02", "training.validations_per_epoch=0.05"]
    folder = train(read_recipe(plain_recipe, TINY + settings), [corpus], corpus, tmp_path / "m")

    heard = load_recogniser(folder.path).transcribe(example.read(), "greedy")
    assert heard.text == normalise(example.text)
    assert folder.config["format_version"] == 2
    assert Alphabet.of(folder) == ENGLISH_LETTERS
    assert folder.config["run"]["finished"]
    assert folder.trained_on() == {read_corpus(corpus).utterances[0].id}
    assert folder.weights()["letters.weight"].dtype == np.float16
    steps = list(folder.example_posteriors())
    assert (steps[0], steps[-1]) == (0, 120)
    history = folder.history()
    assert {"loss", "loss_squared", "cer", "wer", "gradient_norm"} <= set(history.metric)
    assert set(history.split) == {"train", "valid", "valid-10s"}
    assert history.query("split == 'valid' and metric == 'cer'").value.iloc[-1] == 0


def test_a_stopped_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, corpus, monkeypatch):
    recipe = read_recipe("lstm", TINY)
    unbroken = train(recipe, [corpus], corpus, tmp_path / "unbroken", "cpu")

    stop, steps, compute_loss = Event(), [], CtcTask.compute_loss

    def stop_at_third(task, rows):
        steps.append(rows)
        if len(steps) == 3:
            stop.set()
        return compute_loss(task, rows)

    monkeypatch.setattr(CtcTask, "compute_loss", stop_at_third)
    stopped = train(recipe, [corpus], corpus, tmp_path / "broken", "cpu", stop)
    assert (stopped.config["run"]["steps"], stopped.config["run"]["finished"]) == (3, False)
    resumed = train(recipe, [corpus], corpus, tmp_path / "broken", "cpu")
    np.testing.assert_equal(resumed.weights(), unbroken.weights())
    assert not (resumed.path / CHECKPOINT).exists()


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


def test_two_processes_learn_what_one_does(tmp_path, plain_recipe):
    # Batch norm sees a process's own rows only, so each batch is one clip twice over. The two
    # copies have different texts, so leaving out either gradient would show.
    copy = tmp_path / "copy.flac"
    copy.write_bytes(EXAMPLES[0].audio.read_bytes())
    rows = [(EXAMPLES[0].audio, EXAMPLES[0].text), (copy, "quite another sentence")]
    corpus = write_manifest(tmp_path / "pair.jsonl", rows)
    settings = ["training.optimiser=sgd", "training.learning_rate=0.3", "training.clip=100"]
    assert main(arguments(plain_recipe, corpus, tmp_path / "one", *settings)) == 0

    torchrun = ["torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "asrcore"]
    command = arguments(plain_recipe, corpus, tmp_path / "two", *settings)
    subprocess.run([sys.executable, "-m", *torchrun, *command], check=True)
    one, two = ModelFolder(tmp_path / "one"), ModelFolder(tmp_path / "two")
    assert two.config["run"]["processes"] == 2
    losses = one.history().query("split == 'train' and metric == 'loss'").value
    assert losses.iloc[-1] < 0.9 * losses.iloc[0]
    for key, weights in one.weights().items():
        # A variance is scaled by n / (n - 1), and each process has half the n.
        rtol = 1e-2 if key.endswith("running_var") else 5e-3
        np.testing.assert_allclose(two.weights()[key], weights, atol=2e-3, rtol=rtol)


def test_unusable_utterances_are_counted_and_named(tmp_path, capsys):
    for name, seconds in (("blip", 0.01), ("hurried", 0.5), ("foreign", 1), ("quiet", 1)):
        (tmp_path / f"{name}.wav").write_bytes(wav_bytes(np.zeros(int(16_000 * seconds))))
    (tmp_path / "junk.wav").write_text("not sound")
    rows = [(EXAMPLES[0].audio, EXAMPLES[0].text), ("quiet.wav", ""), ("junk.wav", "a")]
    rows += [("absent.wav", "a"), ("blip.wav", "a"), ("hurried.wav", "far too much to say " * 3)]
    corpus = write_manifest(tmp_path / "mixed.jsonl", [*rows, ("foreign.wav", "привет")])
    assert main(arguments("gru", corpus, tmp_path / "m")) == 0

    said = capsys.readouterr().err
    assert "skipped 2 (unreadable): junk, absent" in said
    assert "skipped 1 (too short for its text): hurried" in said
    folder = ModelFolder(tmp_path / "m")
    assert (folder.config["run"]["skipped"], folder.config["run"]["utterances"]) == (5, 2)
    assert np.isfinite(folder.history().value).all()
    assert all(np.isfinite(weights).all() for weights in folder.weights().values())


def test_a_folder_with_another_run_is_left_alone(tmp_path, corpus):
    folder = train(read_recipe("srnn", TINY), [corpus], corpus, tmp_path / "m")
    before = {path.name: path.read_bytes() for path in folder.path.iterdir()}
    other = write_manifest(tmp_path / "other.jsonl", [(EXAMPLES[0].audio, "a")])
    with pytest.raises(InputError, match=r"another network\.cell"):
        train(read_recipe("gru", TINY), [corpus], corpus, folder.path)
    with pytest.raises(InputError, match="other training data"):
        train(read_recipe("srnn", TINY), [other], corpus, folder.path)
    train(read_recipe("srnn", TINY), [corpus], corpus, folder.path)
    assert {path.name: path.read_bytes() for path in folder.path.iterdir()} == before


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("units=3", "TABLE.KEY=VALUE"),
        ("network.unit=3", "network.unit: no such setting"),
        ("network.units=many", "network.units: expected int"),
        ("network.cell=transformer", "is not one of"),
        ("training.epochs=0", "epochs must be above zero"),
        ("training.learning_rate=-1", "cannot be -1"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, corpus, capsys, setting, message):
    assert main(arguments("gru", corpus, tmp_path / "m", setting)) == 1
    assert message in capsys.readouterr().err


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / CHECKPOINT
    write_whole(path, b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_whole(path, b"new")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


def test_validation_loss_is_torchs_ctc_loss_of_the_recognisers_posteriors(tmp_path):
    example = EXAMPLES[1]
    corpus = write_manifest(tmp_path / "one.jsonl", [(example.audio, example.text)])
    folder = train(read_recipe("bilstm", TINY), [corpus], corpus, tmp_path / "m")
    emissions = load_recogniser(folder.path).emit(example.read())
    target = torch.tensor([emissions.labels.index(c) for c in normalise(example.text)])
    log_probs = torch.from_numpy(emissions.log_probs)
    sizes = [len(log_probs)], [len(target)]
    loss = torch.nn.functional.ctc_loss(log_probs[:, None], target[None], *sizes, reduction="sum")
    logged = folder.history().query("split == 'valid' and metric == 'loss'").value.iloc[-1]
    assert logged == pytest.approx(float(loss), rel=0.02)
