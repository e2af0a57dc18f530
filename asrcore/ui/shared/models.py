"""Models for the pages: loaded once for everybody, and run once for each recording."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import BoundedSemaphore
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import streamlit as st

from asrcore.cores import CORES, THREADS
from asrcore.errors import InputError
from asrcore.files import file_version
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.interfaces import AcousticModel, Recogniser
from asrcore.recognition.models import (
    default_model,
    load_recogniser,
    model_info,
    model_names,
    recogniser_names,
    require,
)
from asrcore.recognition.results import Emissions, Progress, Transcript
from asrcore.sound.audio import SAMPLE_RATE, Recording
from asrcore.store import WEIGHTS, model_paths
from asrcore.ui.shared.memory import remember

if TYPE_CHECKING:  # they import torch, which the first page should not wait for
    from asrcore.recognition.delft.recnet import FrameRecogniser
    from asrcore.recognition.neural import NeuralRecogniser

# When a class sends clips at once, they take turns: more at a time would only cost memory.
# Long recordings queue apart, so that one visitor's lecture does not hold up the rest.
_short_turns = BoundedSemaphore(max(CORES // THREADS, 2))
_long_turn = BoundedSemaphore(1)
_QUICK_SECONDS = 40

T = TypeVar("T")


def ready_models(task: str | None = None) -> list[str]:
    """Those that need no download. With no task named, the outside baselines come last."""
    names = model_names(task) if task else [*recogniser_names(), *BASELINES]
    return [name for name in dict.fromkeys(names) if not model_info(name).missing()]


def _with_summary(name: str) -> str:
    describable = name in BASELINES or name in recogniser_names()
    return f"{name}: {model_info(name).summary}" if describable else name


def choose_model(
    names: Sequence[str] | None = None,
    key: str = "model",
    default: str | None = None,
    label: str = "Model",
    **options: Any,
) -> str:
    """Pick one of `names`, or of our CTC models. Pages that share a key share the choice."""
    names = ready_models("ctc") if names is None else names
    if not names:
        raise InputError("no trained model was found")
    default = default or (default_model() if model_names("ctc") else None)
    return st.selectbox(
        label,
        names,
        index=names.index(default) if default in names else 0,
        format_func=_with_summary,
        key=key,
        persist_state="session",
        **options,
    )


def recogniser(name: str) -> Recogniser:
    """Load a model by name only, so that no visitor can name a path."""
    return _load(*version(name))


def network(name: str) -> "NeuralRecogniser":
    """Load one of our networks, to look inside it."""
    from asrcore.recognition.neural import NeuralRecogniser

    return require(recogniser(name), NeuralRecogniser, "be looked into")


def frame_network(name: str) -> "FrameRecogniser":
    from asrcore.recognition.delft.recnet import FrameRecogniser

    return require(recogniser(name), FrameRecogniser, "label frames with phones")


def version(name: str) -> tuple[str, Hashable]:
    """Return what tells these weights from any others, for the key of a remembered result."""
    if name in BASELINES:
        return name, ()
    for path in model_paths():
        if path.name == name:
            return name, file_version(path / WEIGHTS)
    raise InputError(f"{name}: there is no such model")


@st.cache_resource(max_entries=20, show_spinner="Loading the model…")
def _load(name: str, version: Hashable) -> Recogniser:
    if how := model_info(name).missing():
        raise InputError(how)
    model = load_recogniser(name)
    if isinstance(model, AcousticModel):  # a first call is slow, and should not delay a visitor
        model.transcribe(Recording(np.zeros(SAMPLE_RATE // 4, np.float32)))
    return model


def emissions(name: str, clip: Recording) -> Emissions:
    """The clip's one pass through this network."""
    return _emit(name, clip)[0]


def ctc_emissions(name: str, clip: Recording) -> Emissions | None:
    """None for a model that is not one of our CTC networks."""
    return emissions(name, clip) if name in model_names("ctc") else None


def transcript(
    name: str, clip: Recording, decoder: str | None = None, beam: BeamSettings | None = None
) -> Transcript:
    """With the model's best decoder and its own beam settings, unless others are given."""
    return timed_transcript(name, clip, decoder, beam)[0]


def timed_transcript(
    name: str,
    clip: Recording,
    decoder: str | None = None,
    beam: BeamSettings | None = None,
    part: tuple[float, float] | None = None,
) -> tuple[Transcript, float]:
    """A transcript, and the seconds that it took when it was first made.

    With `part`, a start and an end, words outside those seconds may be left out.
    """
    model = recogniser(name)
    decoder = decoder or model.decoders[0]
    if not isinstance(model, AcousticModel):
        return _run(name, clip, decoder, "Transcribing", partial(model.transcribe, clip, decoder))
    heard, listening = _emit(name, clip)
    beam, part = (beam, part) if decoder == "beam" else (None, None)
    decode = partial(model.decode, replace(heard, wanted=part) if part else heard, decoder, beam)
    words, decoding = _run(
        name, clip, (decoder, beam, part), "Choosing the words", decode, quick=bool(part)
    )
    return words, listening + decoding


def _emit(name: str, clip: Recording) -> tuple[Emissions, float]:
    model = require(recogniser(name), AcousticModel, "give posteriors")
    return _run(name, clip, "emissions", "Listening", partial(model.emit, clip))


def _run(
    name: str,
    clip: Recording,
    key: Hashable,
    doing: str,
    work: Callable[..., T],
    quick: bool = False,
) -> tuple[T, float]:
    def compute() -> tuple[T, float]:
        with _turn(doing, quick or clip.duration <= _QUICK_SECONDS) as options:
            began = time.perf_counter()
            return work(**options), time.perf_counter() - began

    return remember(clip, (version(name), key), compute)


@contextmanager
def _turn(doing: str, quick: bool) -> Iterator[dict[str, Progress]]:
    """Wait in the right queue. Long work gets a bar, and the keyword argument that moves it."""
    if quick:
        with _short_turns:
            yield {}
        return
    bar = st.progress(0.0, f"{doing}…")
    with _long_turn:
        yield {"progress": lambda done: bar.progress(min(float(done), 1.0), f"{doing}… {done:.0%}")}
    bar.empty()
