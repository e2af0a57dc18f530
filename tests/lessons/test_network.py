"""The diagram and the activations, against torch's own counts and plain runs of the modules."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from conftest import EXAMPLES
from live_models import random_model
from torch import nn

from asrcore import registry
from asrcore.decoding.transducer import transducer_search
from asrcore.lessons.network.activations import record, record_for_drawing
from asrcore.lessons.network.layers import find_layers
from asrcore.lessons.network.subjects import FRONT_END, Subject
from asrcore.networks.layers import Output, SpeechNetwork
from asrcore.recognition.delft.predictor import load_predictor
from asrcore.recognition.delft.smoother import load_smoother
from asrcore.recognition.models import load_recogniser, model_info
from asrcore.sound.audio import Recording, read_audio
from asrcore.store import find_model

SPEECH = read_audio(EXAMPLES / "morning.flac")
TINY = {
    "bigru": ("bigru", "network.units=8"),
    "peephole": ("lstm", "network.units=8", "network.cell=peephole-lstm"),
    "conv-rnn": ("conv-rnn", "network.layers=2", "network.width=16", "network.units=8"),
    "stream-rnn": ("stream-rnn", "network.layers=2", "network.width=16", "network.units=8"),
    "recnet": ("recnet", "network.units=8"),
    "recnet-tdnn": ("recnet-tdnn", "network.width=8"),
}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    return {k: load_recogniser(random_model(folder / k, *v).path, "cpu") for k, v in TINY.items()}


def look(model, recording=SPEECH, reader=None):
    subject = Subject(model, reader)
    blueprint = find_layers(subject)
    return blueprint, record(subject, blueprint, recording).of


def count(module):
    return sum(weights.numel() for weights in module.parameters())


def assert_weights_add_up(blueprint, total):
    assert blueprint.weights == total
    for group in (layer for layer in blueprint.layers.values() if layer.is_group):
        assert group.weights == sum(part.weights for part in blueprint.parts(group.name))


@pytest.mark.parametrize("name", TINY)
def test_every_layer_is_known_spans_the_clip_and_the_head_gives_the_posteriors(tiny, name):
    model = tiny[name]
    blueprint, outputs = look(model)
    assert_weights_add_up(blueprint, count(model.network))
    for layer in blueprint.layers.values():
        assert layer.kind != "other" and layer.sentence.endswith(".")
        assert layer.sources or layer.kind == "input"
        assert len(outputs[layer.name].values) * layer.hop == pytest.approx(
            SPEECH.duration, abs=0.06
        )
    head = outputs[next(layer.name for layer in blueprint.layers.values() if layer.labels)].values
    posteriors = np.exp(model.emit(SPEECH).log_probs)
    np.testing.assert_allclose(head[:100], posteriors[:100], atol=1e-5)


@pytest.mark.parametrize("name", TINY)
def test_a_click_of_sound_has_activations_too(tiny, name):
    subject = Subject(tiny[name])
    blueprint = find_layers(subject)
    outputs = record_for_drawing(subject, blueprint, Recording(SPEECH.samples[8000:8100])).of
    assert all(len(outputs[name].values) for name in blueprint.layers)


def test_whispers_encoder_is_drawn_with_its_published_weights():
    if model_info("whisper-rnn").missing():
        pytest.skip("Whisper's encoder is not on this machine")
    model = load_recogniser("whisper-rnn", "cpu")
    short = Recording(SPEECH.samples[:24_000])  # the recogniser runs such a clip twice
    blueprint, outputs = look(model, short)
    # Whisper base: two convolutions, and six layers of attention, two norms and two linear layers.
    layer = 4 * 512 * 513 - 512 + 4 * 512 + 2048 * 513 + 512 * 2049
    assert blueprint.layers[FRONT_END].weights == 512 * 241 + 512 * 1537 + 6 * layer
    assert_weights_add_up(blueprint, blueprint.layers[FRONT_END].weights + model.info.parameters)
    assert outputs[FRONT_END].shape == (75, 2048)
    assert len(blueprint.inputs(f"{FRONT_END}.concatenation")) == 4


def test_a_residual_block_has_its_two_directions_abreast_and_its_skip(tiny):
    blueprint, _ = look(tiny["conv-rnn"])
    norm, forwards, backwards, join, project, add = blueprint.parts("blocks.1")
    assert forwards.row == backwards.row != norm.row
    assert forwards.sources == backwards.sources == (norm.name,)
    assert join.sources == (forwards.name, backwards.name)
    assert [layer.name for layer in blueprint.inputs(add.name)] == ["blocks.0", project.name]


def test_the_backward_cell_is_drawn_in_the_order_of_time(tiny):
    _, outputs = look(tiny["bigru"])
    both = outputs["layers.0.forwards"].values + outputs["layers.0.backwards"].values
    np.testing.assert_allclose(both, outputs["sum"].values, atol=1e-6)


def test_time_is_found_when_there_are_as_many_steps_as_filters(tiny):
    model, clip = tiny["conv-rnn"], Recording(SPEECH.samples[: 48 * 480 + 400])
    _, outputs = look(model, clip)
    x = torch.from_numpy(outputs["input_norm"].values)[None, None]
    expected = nn.functional.silu(model.network.stem.convolutions[0](x))[0].transpose(0, 1)
    first = outputs["stem.convolutions.0"]
    assert first.shape == (48, 48, 32)
    np.testing.assert_allclose(first.values, expected.flatten(1), atol=1e-4)


def test_the_transducer_is_drawn_along_its_greedy_path(tiny):
    model = tiny["stream-rnn"]
    model.network.transducer.output.bias[0] = 1  # untrained, it would always choose the blank
    _, outputs = look(model)
    encoded = torch.from_numpy(outputs["encoded_norm"].values)
    written = transducer_search(model.network.transducer, encoded, width=1).emissions
    last = outputs["letters-so-far"].values.argmax(axis=1)
    for step, label in enumerate(last):
        assert label == [0, *(it.label for it in written if it.step < step)][-1]
    assert len(set(last)) > 1


@pytest.mark.parametrize("name", ["elman-ahead", "pprnn-15"])
def test_an_elman_network_is_drawn_on_the_output_of_its_recnet(name):
    reader = load_smoother(name) if name.startswith("elman") else load_predictor(name)
    model = load_recogniser("recnet", "cpu")
    blueprint, outputs = look(model, reader=reader)
    assert_weights_add_up(blueprint, find_model(name).config["run"]["parameters"])
    guesses = outputs["output"].values.argmax(axis=1)
    if name.startswith("elman"):
        assert (guesses == reader.smooth(model.emit(SPEECH))[: len(guesses)]).all()
    else:
        first = outputs["phonemes-so-far"].values.argmax(axis=1)[0]
        assert first == 0 and guesses[0] == reader.read([1]).predictions[0].argmax()


class Looper(nn.Module):
    """Runs a cell by hand."""

    def __init__(self, width):
        super().__init__()
        self.cell, self.norm = nn.GRUCell(width, width), nn.LayerNorm(width)

    def forward(self, x):
        states = [x.new_zeros(len(x), x.shape[2])]
        for step in x.unbind(1):
            states.append(self.norm(self.cell(step, states[-1])))
        return torch.stack(states[1:], 1)


class Homemade(SpeechNetwork):
    """What a user might add: torch's transformer, a loop, a shared layer and idle weights."""

    stride = 2

    def __init__(self, inputs, outputs):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv1d(inputs, 8, 2, 2), nn.ReLU(), nn.Dropout(0.1))
        self.position = nn.Parameter(torch.zeros(8))
        self.block = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.looper, self.twice, self.idle = Looper(8), nn.Linear(8, 8), nn.Linear(3, 3)
        self.letters = nn.Linear(8, outputs)

    def forward(self, features, lengths):
        x = self.stem(features.transpose(1, 2)).transpose(1, 2) + self.position
        x = self.twice(self.twice(self.looper(self.block(x))))
        return Output({"letters": self.letters(x).log_softmax(-1)}, lengths // 2)


def test_a_users_own_architecture_gets_its_diagram(tmp_path, monkeypatch):
    kind = registry.NetworkKind(f"{__name__}:Homemade", summary=lambda table: "mine")
    monkeypatch.setitem(registry.NETWORKS, "homemade", kind)
    (tmp_path / "mine.toml").write_text('extends = "bigru"\n[network]\nkind = "homemade"')
    model = load_recogniser(
        random_model(tmp_path / "mine", str(tmp_path / "mine.toml")).path, "cpu"
    )
    blueprint, outputs = look(model)
    assert_weights_add_up(blueprint, count(model.network))
    assert [(it.title, it.function, it.weights) for it in blueprint.parts("")[2:]] == [
        ("Convolution", "ReLU", count(model.network.stem)),
        ("Transformer Encoder Layer", "", count(model.network.block)),
        ("Looper", "", count(model.network.looper)),
        ("Linear", "", 72),
        ("Linear", "", 0),
        ("Letters", "softmax", 9 * 29),
        ("Other weights", "", 8 + 12),
    ]
    assert blueprint.layers["looper"].sentence == "Runs a cell by hand."
    assert "Self-attention" in [part.title for part in blueprint.parts("block")]
    assert outputs["stem.0"].shape == outputs["looper"].shape == (156, 8)


def test_visitors_who_share_a_model_see_only_their_own_activations(tiny):
    model = tiny["bigru"]
    subject = Subject(model)
    blueprint = find_layers(subject)
    clips = [Recording(SPEECH.samples[: 8000 * n]) for n in range(1, 5)]

    def letters(clip):
        plain = np.exp(model.emit(clip).log_probs)
        assert not any(part._forward_hooks for part in model.network.modules())
        return plain, record(subject, blueprint, clip).of["letters"].values

    with ThreadPoolExecutor(4) as pool:
        for plain, recorded in pool.map(letters, 3 * clips):
            np.testing.assert_allclose(recorded, plain, atol=1e-5)
