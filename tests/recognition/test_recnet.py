"""Frame networks and the Elman post-processor, trained on a language of three tones."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from asrcore.corpora.phone_labels import UNLABELLED, frame_labels, read_phones
from asrcore.errors import InputError
from asrcore.exports.transcripts import textgrid
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.networks.recnet import Recnet, RecnetTdnn
from asrcore.recognition.delft.recnet import load_recnet
from asrcore.recognition.delft.smoother import load_smoother
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio, wav_bytes
from asrcore.training.recipe import read_recipe
from asrcore.training.tasks.smoother import mix
from asrcore.training.tasks.task import build_task
from asrcore.training.train import train

TONES = {"SIL": 0, "AA": 400, "IY": 1500, "S": 5000}
TINY = ["task.batch_rows=8", "task.crop_seconds=1", "training.warm_up_steps=5"]


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("tones"), np.random.default_rng(0)
    for n in range(8):
        names = rng.choice(list(TONES), 10)
        hertz = np.repeat([TONES[name] for name in names], SAMPLE_RATE // 5)
        wave = 0.3 * np.sin(2 * np.pi * hertz * np.arange(len(hertz)) / SAMPLE_RATE)
        (folder / f"{n}.wav").write_bytes(wav_bytes(wave + rng.normal(0, 1e-3, len(wave))))
        (folder / f"{n}.txt").write_text("tones")
        phones = [(i / 5, (i + 1) / 5, str(name)) for i, name in enumerate(names)]
        (folder / f"{n}.TextGrid").write_text(textgrid({"phones": phones}, 2))
    return folder


@pytest.fixture(scope="module")
def trained(tones, tmp_path_factory):
    settings = ["network.units=24", "training.epochs=40", "training.learning_rate=0.02"]
    recipe = read_recipe("recnet", [*TINY, *settings, "training.validations_per_epoch=0.01"])
    out = tmp_path_factory.mktemp("runs") / "tiny"
    return train(recipe | {"augmentation": {}}, [tones], tones, out, "cpu")


def emit_tones(model, tones):
    """The speech check takes the tones for music, so its verdict is dropped."""
    return replace(model.emit(read_audio(tones / "0.wav")), speechless=())


def test_recnet_is_the_equations_of_the_talk():
    torch.manual_seed(0)
    network, u = Recnet(3, 40, units=5), torch.randn(6, 3)
    v, x, wanted = network.feedback, torch.zeros(5), []
    for frame in u:
        wanted.append(network.output(torch.cat([frame, x])))
        x = torch.tanh(v.weight_ih_l0 @ frame + v.weight_hh_l0 @ x + v.bias_ih_l0 + v.bias_hh_l0)
    torch.testing.assert_close(network.logits(u[None], None)[0][0], torch.stack(wanted))


@pytest.mark.parametrize(
    "make", [lambda: Recnet(4, 40, units=8), lambda: RecnetTdnn(4, 40, width=8)]
)
def test_chunks_of_a_stream_equal_the_whole_clip(make):
    torch.manual_seed(0)
    network, features = make().eval(), torch.randn(2, 40, 4)
    parts, state = [], None
    for chunk in features.split([1, 3, 25, 11], dim=1):
        heads, _, state = network(chunk, None, state)
        parts.append(heads["phones"])
    torch.testing.assert_close(torch.cat(parts, 1), network(features, None).heads["phones"])


def test_labels_follow_the_sound_through_crops_silence_and_changes_of_speed(tones):
    recipe = read_recipe("recnet", TINY) | {"augmentation": {"speed": 1.0, "silence": 1.0}}
    task = build_task(recipe, [tones], tones, torch.device("cpu"))
    seen = []
    task.network.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    for seed in range(6):
        torch.manual_seed(seed)
        _, labels = task._forward(*zip(*(task._crop(c, seed / 6) for c in task.clips), strict=True))
        delay = task.network.delay
        assert (labels[:, :delay] == UNLABELLED).all()
        labels, (loudest, band) = labels[:, delay:], seen[-1][:, :-delay].max(dim=2)
        hissing = (band > 20) & (loudest > 3)
        labelled = labels == FRAME_PHONES.index("S")
        assert (hissing & labelled).sum() > 0.85 * labelled.sum()


def test_a_trained_network_names_each_tone_on_time(trained, tones):
    model = load_recnet(trained.path)
    emissions = emit_tones(model, tones)
    truth = frame_labels(read_phones(tones / "0.TextGrid"), model.hop, 125)
    path = model.smooth(emissions)
    agreement = {lag: (np.roll(path, lag) == truth).mean() for lag in range(-4, 5)}
    assert agreement[0] == max(agreement.values()) > 0.9
    assert model.transitions.sum() == pytest.approx(8 * 125, abs=16)
    assert model.emit(Recording(np.zeros(5, np.float32))).log_probs.shape == (1, 40)


@pytest.mark.parametrize("look_ahead", [0, 3])
def test_the_elman_network_learns_from_recnet_and_answers_on_time(
    trained, tones, tmp_path, look_ahead
):
    settings = [f"task.model={json.dumps(str(trained.path))}", f"task.look_ahead={look_ahead}"]
    settings += ["task.rows=8", "task.steps=32", "task.steadiness=0", "network.hidden=24"]
    settings += ["training.epochs=30", "training.learning_rate=0.03", "training.warm_up_steps=5"]
    folder = train(read_recipe("elman-ahead", settings), [tones], tones, tmp_path / "elman", "cpu")
    emissions = emit_tones(load_recnet(trained.path), tones)
    truth = frame_labels(read_phones(tones / "0.TextGrid"), emissions.hop, 125)
    assert (load_smoother(folder.path).smooth(emissions) == truth).mean() > 0.9


def test_the_two_mixing_methods():
    posteriors, labels = torch.tensor([[0.6, 0.3, 0.1]]), torch.tensor([1])
    assert mix(posteriors, labels, 1, 0.5)[0].tolist() == pytest.approx([0.3, 0.65, 0.05])
    assert mix(posteriors, labels, 2, 0.5)[0].tolist() == pytest.approx([6 / 17, 10 / 17, 1 / 17])
    for method in (1, 2):
        torch.testing.assert_close(
            mix(posteriors, torch.tensor([UNLABELLED]), method, 0.5), posteriors
        )


def test_training_without_labels_says_how_to_get_them(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav_bytes(np.zeros(SAMPLE_RATE, np.float32)))
    (tmp_path / "a.txt").write_text("hello")
    with pytest.raises(InputError, match="asrcore align"):
        train(read_recipe("recnet", TINY), [tmp_path], tmp_path, tmp_path / "out", "cpu")
