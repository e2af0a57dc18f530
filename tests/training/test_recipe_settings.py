"""What a parent, and single settings of a recipe, do to a run."""

import hashlib

import numpy as np
import pytest
import torch
from tiny_runs import EXAMPLES, TINY, StopAfter, example_corpus, write_manifest

from asrcore.decoding.greedy import greedy_text
from asrcore.errors import InputError
from asrcore.networks.build import build_network
from asrcore.networks.layers import Dropout
from asrcore.sound.audio import SAMPLE_RATE, wav_bytes
from asrcore.store import WEIGHTS, find_model
from asrcore.training.parent import inherit
from asrcore.training.recipe import read_recipe
from asrcore.training.tasks import task as tasks
from asrcore.training.train import train


@pytest.fixture
def corpus(tmp_path):
    return example_corpus(tmp_path)


def build(recipe, corpus):
    torch.manual_seed(0)
    return tasks.build_task(recipe, [corpus], corpus, torch.device("cpu"))


def test_a_child_starts_from_its_parents_weights_and_records_them(corpus, tmp_path):
    parent = train(read_recipe("gru", TINY), [corpus], corpus, tmp_path / "parent")
    other = write_manifest(tmp_path / "other.jsonl", [(EXAMPLES[3].audio, EXAMPLES[3].text)])
    recipe = read_recipe("gru", [*TINY, "training.learning_rate=1e-9", "training.seed=2"])
    places = ([other], other, tmp_path / "child")
    child = train(recipe, *places, stop=StopAfter(1), parent=parent.path)

    for name in ("letters.weight", "letters.bias", "layers.0.forwards.weight_hh_l0"):
        np.testing.assert_allclose(child.weights()[name], parent.weights()[name], atol=1e-6)
    digest = hashlib.sha256((parent.path / WEIGHTS).read_bytes()).hexdigest()
    assert child.config["run"]["parent"]["weights_sha256"] == digest
    assert child.trained_on() > parent.trained_on()
    with pytest.raises(InputError, match="another parent"):
        train(recipe, *places)
    assert train(recipe, *places, parent=parent.path).config["run"]["finished"]
    with pytest.raises(InputError, match="does not fit"):
        train(read_recipe("lstm", TINY), [other], other, tmp_path / "odd", parent=parent.path)


@torch.no_grad()
def test_upsampling_leaves_a_parents_greedy_text_as_it_was(corpus):
    parent, results = find_model("conv-rnn"), []
    for factor in (1, 3):
        recipe = parent.recipe | {"augmentation": {}, "training": {}}
        recipe["network"] = recipe["network"] | {"upsample": factor}
        task = build(recipe, corpus)
        inherit(task, parent)
        task.network.eval()
        log_probs = task.example_log_probs().numpy()
        results.append((len(log_probs), greedy_text(log_probs, task.alphabet)))
    (steps, text), upsampled = results
    assert "little" in text
    assert upsampled == (3 * steps, text)


@pytest.mark.parametrize("chance", [0.0, 0.1, 0.15, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(chance):
    torch.manual_seed(0)
    dropout, ones = Dropout(chance), torch.ones(401, 999)
    output = dropout(ones)
    assert (output == 0).float().mean() == pytest.approx(chance, abs=0.004)
    assert output.mean() == pytest.approx(1, abs=0.005)
    assert torch.equal(dropout.eval()(ones), ones)


def test_a_measured_room_puts_its_echo_where_it_was_measured(corpus, tmp_path):
    response = np.zeros(SAMPLE_RATE // 2, np.float32)
    response[[500, 4500]] = 0.9, 0.4  # the direct sound, and one wall
    (tmp_path / "rooms").mkdir()
    (tmp_path / "rooms" / "hall.wav").write_bytes(wav_bytes(response))
    augmentation = {"reverberation": 1.0, "room_folder": str(tmp_path / "rooms")}
    task = build(read_recipe("gru", TINY) | {"augmentation": augmentation}, corpus)

    clicks = torch.zeros(100, 8000)
    clicks[:, 0] = 0.5
    waves, _ = task.augmenter(clicks, torch.full((100,), 8000))
    echoes = waves[:, 100:].abs().argmax(dim=1) + 100
    assert 0.55 < (echoes == 4000).float().mean() < 0.85  # the other rooms are synthetic


@torch.no_grad()
def test_tempo_drops_or_repeats_frames_and_changes_none(corpus):
    task = build(read_recipe("gru", TINY) | {"augmentation": {"tempo": 1.0}}, corpus)
    frames, tempos = torch.arange(300.0).view(1, 300, 1), []
    for _ in range(30):
        changed, tempo = task.augmenter.change_tempo(frames)
        assert changed.shape[1] == int(300 / tempo)
        assert changed.unique().numel() == pytest.approx(min(changed.shape[1], 300), abs=2)
        assert torch.isin(changed, frames).all()
        tempos.append(tempo)
    assert 0.9 <= min(tempos) < 1 < 1.3 < max(tempos) <= 1.45

    clip = task.clips[0]
    batch = task.forward_batch([clip.pcm])
    assert batch.output.lengths[0] == pytest.approx(clip.seconds * batch.stretch / 0.03, abs=2)
    task.network.eval()
    assert task.forward_batch([clip.pcm]).stretch == 1


@pytest.mark.parametrize("cell", ["lstm", "gru", "peephole-lstm"])
@torch.no_grad()
def test_a_gate_bias_makes_a_new_cell_remember(cell):
    def memory(bias):
        """Return how much the first input still moves the output 20 steps later."""
        torch.manual_seed(0)
        table = {"kind": "rnn", "cell": cell, "units": 16, "stack": 1, "gate_bias": bias}
        inputs = torch.zeros(2, 20, 4)
        inputs[1, 0] = 1
        outputs, _ = build_network(table, inputs=4, outputs=5).layers[0].forwards(inputs, None)
        return (outputs[0, -1] - outputs[1, -1]).norm()

    assert memory(2.0) > 10 * memory(0.0) > 10 * memory(-2.0)


def test_half_precision_computes_in_bfloat16_and_keeps_the_loss_in_float32(corpus, monkeypatch):
    monkeypatch.setattr(tasks, "has_bfloat16", lambda device: True)
    losses, types = [], []
    for half in ("false", "true"):
        task = build(read_recipe("gru", [*TINY, f"training.half_precision={half}"]), corpus)
        task.network.letters.register_forward_hook(lambda _, __, y: types.append(y.dtype))
        losses.append(task.compute_loss([0, 1]).total.detach())
    assert types == [torch.float32, torch.bfloat16]
    torch.testing.assert_close(*losses, rtol=0.01, atol=0)
