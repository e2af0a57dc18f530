import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from tiny_runs import EXAMPLES, TINY, arguments, example_corpus, write_manifest

from asrcore.cli import main
from asrcore.corpora.corpus import training_keys
from asrcore.corpora.layouts import read_corpus
from asrcore.language.alphabet import ENGLISH_LETTERS, Alphabet
from asrcore.language.normaliser import normalise
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import wav_bytes
from asrcore.store import ModelFolder
from asrcore.training.checkpoint import SKIPPED
from asrcore.training.recipe import read_recipe
from asrcore.training.train import train


@pytest.fixture
def corpus(tmp_path):
    return example_corpus(tmp_path)


@pytest.fixture
def plain_recipe(tmp_path):
    """No augmentation and no dropout, so nothing is left to chance."""
    path = tmp_path / "plain.toml"
    path.write_text('[task]\nkind="ctc"\n[network]\nkind="rnn"\ncell="lstm"\ndropout=0.0\n')
    return path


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
    assert folder.trained_on() == set(training_keys(read_corpus(corpus).utterances[0]))
    assert folder.weights()["letters.weight"].dtype == np.float16
    steps = list(folder.example_posteriors())
    assert (steps[0], steps[-1]) == (0, 120)
    history = folder.history()
    assert {"loss", "loss_squared", "cer", "wer", "gradient_norm"} <= set(history.metric)
    assert set(history.split) == {"train", "valid", "valid-10s"}
    assert history.query("split == 'valid' and metric == 'cer'").value.iloc[-1] == 0


def test_two_processes_learn_what_one_does(tmp_path, plain_recipe):
    # Batch norm sees a process's own rows only, so each batch is one clip twice over. The
    # copies have different texts, so leaving out either gradient would show.
    # The third copy makes a batch of one row, which leaves the second process without any.
    texts = [EXAMPLES[0].text, "quite another sentence", "and a third"]
    rows = [(shutil.copy(EXAMPLES[0].audio, tmp_path / f"{text}.flac"), text) for text in texts]
    corpus = write_manifest(tmp_path / "copies.jsonl", rows)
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

    printed = capsys.readouterr().err
    assert "using 2 of 7 utterances" in printed
    assert "left out 1 (too short for its text): hurried" in printed
    folder = ModelFolder(tmp_path / "m")
    assert (folder.config["run"]["skipped"], folder.config["run"]["utterances"]) == (5, 2)
    listed = [row.split("\t")[0] for row in (folder.path / SKIPPED).read_text().splitlines()]
    assert sorted(listed) == ["absent", "blip", "foreign", "hurried", "junk"]
    assert np.isfinite(folder.history().value).all()
    assert all(np.isfinite(weights).all() for weights in folder.weights().values())


def test_named_columns_are_read_and_the_command_is_recorded(tmp_path):
    table = tmp_path / "my table.csv"
    table.write_text(f"Aufnahme,Inhalt\n{EXAMPLES[0].audio},the little boy\n")
    command = [*arguments("gru", table, tmp_path / "m"), "--columns", "file=Aufnahme,text=Inhalt"]
    assert main(command) == 0

    first = ModelFolder(tmp_path / "m")
    _, *recorded = shlex.split(first.config["run"]["command"])
    assert main([*recorded, "--out", str(tmp_path / "again"), "--device", "cpu"]) == 0
    np.testing.assert_equal(ModelFolder(tmp_path / "again").weights(), first.weights())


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
