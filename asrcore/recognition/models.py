"""Every recogniser by name, behind one interface. Torch is imported only when one is loaded."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

from asrcore.errors import InputError
from asrcore.pretrained import find_encoder
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.results import Transcript
from asrcore.sound.audio import Recording
from asrcore.store import find_model, model_folders

# By a recipe's task; built from (folder, device).
RECOGNISERS = {
    "ctc": "asrcore.recognition.neural:CtcRecogniser",
    "frames": "asrcore.recognition.delft.recnet:FrameRecogniser",
}

PAPER_MODELS = ("srnn", "lstm", "gru", "bisrnn", "bilstm", "bigru")
_ORDER = ("whisper-rnn", "conv-rnn", *PAPER_MODELS)


class Recogniser(Protocol):
    name: str
    decoders: tuple[str, ...]  # the best first

    def transcribe(self, recording: Recording, decoder: str | None = None) -> Transcript: ...


def load_recogniser(name: str | Path | None = None, device: str | None = None) -> Any:
    """A `Recogniser`, by name or folder. Our own also have `emit` and `decode`."""
    name = name or default_model()
    if name in BASELINES:
        return BASELINES[str(name)].load(device)
    folder = find_model(name)
    if folder.task not in RECOGNISERS:
        raise InputError(f"{name}: this network does not recognise speech by itself")
    if not folder.has_weights:
        raise InputError(f"{name}: this folder holds training curves but no weights")
    return resolve_name(RECOGNISERS[folder.task])(folder, device)


def recogniser_names(task: str | None = None) -> list[str]:
    """Our own and the user's networks, of one task or all. Damaged folders are left out."""
    tasks = [task] if task else RECOGNISERS
    names = [f.name for f in model_folders() if not f.damage and f.has_weights and f.task in tasks]
    return list(dict.fromkeys([*(name for name in _ORDER if name in names), *names]))


def default_model() -> str:
    """`whisper-rnn` when its encoder is on this machine, and otherwise the best of the rest."""
    names = recogniser_names("ctc")
    if "whisper-rnn" in names and not find_encoder():
        names.remove("whisper-rnn")
    if not names:
        raise InputError("no trained model was found")
    return next((name for name in ("whisper-rnn", "conv-rnn", "bigru") if name in names), names[0])
