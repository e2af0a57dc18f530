"""No tensor is tied to the CPU: every kind of network trains and recognises on another device."""

from threading import Event

import numpy as np
import pytest
import torch
from conftest import EXAMPLES
from pretend_gpu import DEVICE, DeviceError, PretendGpu
from safetensors.torch import save_file

from asrcore.devices import choose_device
from asrcore.exports.transcripts import textgrid
from asrcore.networks.whisper import Encoder
from asrcore.recognition.models import load_recogniser
from asrcore.recognition.streaming import NetworkStream
from asrcore.registry import NETWORKS, TASKS
from asrcore.sound.audio import SAMPLE_RATE, read_audio, wav_bytes
from asrcore.training.recipe import read_recipe
from asrcore.training.train import train

CTC = ["network.units=8", "network.layers=1"]
SMALL = {
    "gru": CTC,
    "bilstm": [*CTC, "network.cell=peephole-lstm"],
    "conv-rnn": [*CTC, "network.layers=3", "network.width=8"],
    "whisper-rnn": [*CTC, "network.width=8"],
    "stream-rnn": [*CTC, "network.layers=3", "network.width=8", "network.prediction_units=8"],
    "recnet": ["network.units=8"],
    "recnet-tdnn": ["network.width=8"],
    "elman-ahead": ["network.hidden=8", "task.rows=2"],
    "pprnn": ["network.hidden=8", "task.steps=24"],
}


@pytest.fixture(autouse=True)
def _forget_the_device():
    yield
    choose_device.cache_clear()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Clips of two lengths, so that a batch has padding."""
    folder, speech = tmp_path_factory.mktemp("clips"), read_audio(EXAMPLES / "morning.flac").samples
    for seconds in (1, 2):
        (folder / f"{seconds}.wav").write_bytes(wav_bytes(speech[: seconds * SAMPLE_RATE]))
        (folder / f"{seconds}.txt").write_text("the little boy will see")
        grid = textgrid({"phones": [(0.3, 0.5, "DH"), (0.5, 0.9, "AH")]}, seconds)
        (folder / f"{seconds}.TextGrid").write_text(grid)
    return folder


@pytest.fixture
def tiny_whisper(tmp_path, monkeypatch):
    weights = Encoder(bands=80, width=64, depth=4).state_dict()
    save_file({f"model.encoder.{k}": v for k, v in weights.items()}, tmp_path / "model.safetensors")
    monkeypatch.setenv("ASRCORE_WHISPER", str(tmp_path))


def test_every_kind_of_network_and_task_is_tried():
    recipes = list(map(read_recipe, SMALL))
    assert {recipe["network"]["kind"] for recipe in recipes} == set(NETWORKS)
    assert {recipe["task"]["kind"] for recipe in recipes} == set(TASKS)


@pytest.mark.parametrize("name", SMALL)
def test_no_tensor_is_tied_to_the_cpu(name, corpus, tmp_path, tiny_whisper):
    recipe = read_recipe(name, [*SMALL[name], "training.epochs=2"])
    clip, stopped = read_audio(corpus / "2.wav"), Event()
    stopped.set()
    with PretendGpu():
        for stop in (stopped, None):  # one step and a checkpoint, then the rest from there
            folder = train(recipe, [corpus], corpus, tmp_path / name, DEVICE.type, stop)
        assert folder.config["run"]["device"] == DEVICE.type
        if not TASKS[folder.task].recogniser:
            return  # smoothers and predictors run on the CPU once they are trained
        model = load_recogniser(folder.path, DEVICE.type)
        assert next(model.network.parameters()).device == DEVICE
        heard = model.emit(clip).log_probs
        if "transducer" in model.decoders:
            model.transcribe(clip, "transducer")
        if model.info.streams:
            stream = NetworkStream(model)
            parts = [stream.feed(part)[1] for part in np.split(clip.samples, [100, 500, 9000])]
            streamed = np.concatenate([*parts, stream.finish()])
            np.testing.assert_allclose(streamed, heard[: len(streamed)], atol=1e-3)
    assert np.isfinite(heard).all()


@pytest.mark.parametrize(
    "fault",
    [
        lambda x: x + torch.ones(3),
        lambda x: torch.cat([torch.from_numpy(np.ones(3, np.float32)), x[1:]]),
        lambda x: torch.nn.Linear(3, 1)(x),
        lambda x: torch.ones(3)[x.long()],
        lambda x: x.detach().half().numpy(),
        lambda x: np.asarray(x).sum(),
    ],
)
def test_the_pretend_gpu_refuses_what_a_real_one_does(fault):
    with PretendGpu():
        x = torch.ones(3).to(DEVICE)
        fault(x.cpu())
        with pytest.raises(DeviceError):
            fault(x)
