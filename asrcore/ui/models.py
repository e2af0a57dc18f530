"""Models for the pages: loaded once for everybody, and run once for each recording."""

import os
from collections.abc import Callable, Sequence
from threading import BoundedSemaphore
from typing import Any

import streamlit as st

from asrcore.errors import InputError
from asrcore.pretrained import find_encoder
from asrcore.recognition.baselines import BASELINES
from asrcore.recognition.models import default_model, load_recogniser, recogniser_names
from asrcore.recognition.results import Emissions, Transcript
from asrcore.sound.audio import Recording
from asrcore.store import WEIGHTS, model_folders
from asrcore.ui.memory import remember

SUMMARIES = {
    "whisper-rnn": "our recurrent layers on Whisper's encoder",
    "conv-rnn": "convolutions, then recurrent layers",
    "srnn": "simple RNN, one direction",
    "lstm": "LSTM, one direction",
    "gru": "GRU, one direction",
    "bisrnn": "simple RNN, two directions",
    "bilstm": "LSTM, two directions",
    "bigru": "GRU, two directions",
    "recnet": "Robinson's phoneme network",
    "recnet-tdnn": "Recnet with time delays",
    "pocketsphinx": "outside baseline, GMM-HMM",
    "wav2vec2": "outside baseline, pretrained",
    "whisper-tiny": "outside baseline, pretrained",
}

# When a class sends clips at once, they take turns: more at a time would only cost memory.
_turns = BoundedSemaphore(max(os.cpu_count() or 1, 2))


def ready_models(task: str | None = None) -> list[str]:
    """Those that need no download. With no task named, the outside baselines come last."""
    names = recogniser_names(task) + ([] if task else list(BASELINES))
    return [name for name in dict.fromkeys(names) if not missing(name)]


def missing(name: str) -> str | None:
    """How to get a model that is not on this machine yet."""
    if name in BASELINES:
        return BASELINES[name].missing()
    if name == "whisper-rnn" and not find_encoder():
        return "whisper-rnn needs Whisper's encoder: asrcore download whisper-encoder"
    return None


def choose_model(
    names: Sequence[str] | None = None,
    key: str = "model",
    default: str | None = None,
    label: str = "Model",
) -> str:
    """Pick one of `names`, or of our CTC models. Pages that share a key share the choice."""
    names = ready_models("ctc") if names is None else names
    if not names:
        raise InputError("no trained model was found")
    default = default or (default_model() if recogniser_names("ctc") else None)
    return st.selectbox(
        label,
        names,
        index=names.index(default) if default in names else 0,
        format_func=lambda name: f"{name}: {SUMMARIES[name]}" if name in SUMMARIES else name,
        key=key,
        persist_state="session",
    )


def recogniser(name: str) -> Any:
    """By name only, so that no visitor can name a path. Retrained weights are loaded anew."""
    return _load(*version(name))


def version(name: str) -> tuple[str, float]:
    """What tells these weights from any others, for the key of a remembered result."""
    if name in BASELINES:
        return name, 0.0
    for folder in model_folders():
        if folder.name == name and folder.has_weights:
            return name, (folder.path / WEIGHTS).stat().st_mtime
    raise InputError(f"{name}: there is no such model")


@st.cache_resource(max_entries=20, show_spinner="Loading the model…")
def _load(name: str, saved: float) -> Any:
    if how := missing(name):
        raise InputError(how)
    return load_recogniser(name)


def emissions(name: str, clip: Recording) -> Emissions:
    """The clip's one pass through this network."""
    model = recogniser(name)
    return _run(name, clip, "emissions", lambda: model.emit(clip))


def transcript(name: str, clip: Recording, decoder: str | None = None) -> Transcript:
    """With the model's best decoder, unless another is named."""
    model = recogniser(name)
    decoder = decoder or model.decoders[0]
    if not hasattr(model, "decode"):
        return _run(name, clip, decoder, lambda: model.transcribe(clip, decoder))
    heard = emissions(name, clip)
    return _run(name, clip, decoder, lambda: model.decode(heard, decoder))


def _run(name: str, clip: Recording, key: Any, compute: Callable[[], Any]) -> Any:
    def in_turn() -> Any:
        with _turns:
            return compute()

    return remember(clip, (version(name), key), in_turn)
