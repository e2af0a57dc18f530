"""The clips and trained networks that the notebooks and their checks start from."""

from functools import cache
from pathlib import Path

import numpy as np
import torch

from asrcore.corpora.examples import example_clips
from asrcore.decoding.greedy import greedy_text
from asrcore.errors import InputError
from asrcore.networks.build import expect, load_network
from asrcore.networks.layers import SpeechNetwork
from asrcore.recognition.models import load_recogniser, require
from asrcore.recognition.neural import CtcRecogniser
from asrcore.sound.audio import Recording, read_audio


def example(name: str) -> Path:
    """Return the file of a clip that comes with asrcore: morning, listening, letters or river."""
    files = {clip.audio.stem: clip.audio for clip in example_clips()}
    if name not in files:
        raise InputError(f"there is no example {name!r}; try {', '.join(files)}")
    return files[name]


@cache
def example_recording(name: str) -> Recording:
    return read_audio(example(name))


@cache
def ctc_model(name: str) -> CtcRecogniser:
    """Return one of our CTC models, on the CPU."""
    return require(load_recogniser(name, "cpu"), CtcRecogniser, "serve here, as it is no CTC model")


def trainable_network(model: CtcRecogniser) -> SpeechNetwork:
    """Return a fresh copy of a model's network in single precision, with gradients switched on."""
    sizes = {"inputs": model.front_end.width, "outputs": len(model.alphabet)}
    return expect(load_network(model.folder, model.device, **sizes), SpeechNetwork).requires_grad_()


@torch.no_grad()
def features_of(model: CtcRecogniser, recording: Recording) -> torch.Tensor:
    """Return what the model's network reads, as (frames, width)."""
    waves = torch.from_numpy(recording.samples)[None]
    return model.front_end(waves, torch.tensor([waves.shape[1]]))[0]


@torch.no_grad()
def recognise(
    model: CtcRecogniser, features: np.ndarray | torch.Tensor, network: SpeechNetwork | None = None
) -> str:
    """Return the greedy text of (frames, width) features, by the model's network or another."""
    batch = torch.as_tensor(features, dtype=torch.float32)[None]
    output = (network or model.network)(batch, torch.tensor([len(features)]))
    return greedy_text(output.heads["letters"][0].numpy(), model.alphabet)
