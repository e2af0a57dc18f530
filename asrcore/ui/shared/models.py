"""Models for the pages: loaded once for everybody, and run once for each recording."""

import logging
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import streamlit as st

from asrcore.errors import InputError
from asrcore.files import file_version
from asrcore.recognition.baselines.catalogue import named_model, outside_names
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
from asrcore.recognition.results import Emissions, Features, Progress, Transcript
from asrcore.server.result_cache import RESULTS
from asrcore.server.work_queue import timed
from asrcore.sound.audio import SAMPLE_RATE, Recording
from asrcore.store import WEIGHTS, model_path
from asrcore.ui.shared import controls
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.visit import current_visit, wait_for

if TYPE_CHECKING:  # they import torch, which the first page should not wait for
    from asrcore.recognition.delft.recnet import FrameRecogniser
    from asrcore.recognition.neural import NeuralRecogniser

_SHORT_SECONDS = 40  # a longer recording becomes a job in the queue

T = TypeVar("T")

# Jobs and the warm-up load models outside any page run, and Streamlit would warn of each load.
logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").addFilter(
    lambda record: "missing ScriptRunContext" not in record.getMessage()
)


def ready_models(task: str | None = None) -> list[str]:
    """Return the models that need no download. With no task, the outside models come last."""
    names = model_names(task) if task else [*recogniser_names(), *outside_names()]
    return [name for name in dict.fromkeys(names) if not model_info(name).missing()]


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
    recognisers = {*recogniser_names(), *outside_names()}
    titles = {n: f"{n}: {model_info(n).summary}" if n in recognisers else n for n in names}
    return controls.one_of(key, label, names, default, format_func=titles.__getitem__, **options)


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
    """Return the name and a value that changes with the weights, for the key of a cached result."""
    if outside := named_model(name):
        return name, outside.revision
    if path := model_path(name):
        return name, file_version(path / WEIGHTS)
    raise InputError(f"{name}: there is no such model")


@st.cache_resource(max_entries=20, show_spinner="Loading the model…")
def _load(name: str, version: Hashable) -> Recogniser:
    if how := model_info(name).missing():
        raise InputError(how)
    model = load_recogniser(name)
    if isinstance(model, AcousticModel):  # a first call is slow, and should not delay a visitor
        emitted = model.emit(Recording(np.zeros(SAMPLE_RATE // 4, np.float32)))
        for decoder in model.decoders:
            model.decode(emitted, decoder)
    return model


def unload(name: str) -> None:
    """Free the memory of a model that is about to be removed."""
    _load.clear(*version(name))


def mfccs(clip: Recording) -> Features:
    """Return the clip's MFCCs, as the paper's six networks read them."""

    def compute() -> Features:
        import torch

        from asrcore.sound.features import FrontEnd

        front_end = FrontEnd()
        values = front_end(torch.from_numpy(clip.samples)[None])[0].numpy()
        return Features(values, front_end.name, front_end.hop)

    return remember(clip, "mfccs", compute)


def emissions(name: str, clip: Recording) -> Emissions:
    """Return the clip's one pass through this network."""
    return _emit(name, clip)[0]


def ctc_emissions(name: str, clip: Recording) -> Emissions | None:
    """Return the clip's emissions, or None if the model is not a CTC network."""
    model = recogniser(name)
    is_ctc = isinstance(model, AcousticModel) and model.alphabet.spells
    return emissions(name, clip) if is_ctc else None


def transcript(
    name: str, clip: Recording, decoder: str | None = None, beam: BeamSettings | None = None
) -> Transcript:
    """Transcribe with the model's best decoder and own beam settings, unless others are given."""
    return timed_transcript(name, clip, decoder, beam)[0]


def timed_transcript(
    name: str,
    clip: Recording,
    decoder: str | None = None,
    beam: BeamSettings | None = None,
    part: tuple[float, float] | None = None,
) -> tuple[Transcript, float]:
    """Return a transcript, and the seconds that it took when it was first made.

    With `part`, a start and an end, words outside those seconds may be left out.
    """
    model = recogniser(name)
    decoder = decoder or model.decoders[0]
    if not isinstance(model, AcousticModel):
        return _run("Transcribing", name, clip, decoder, partial(model.transcribe, clip, decoder))
    emitted, network_seconds = _emit(name, clip)
    if decoder == "greedy":  # it has no settings, and is quick enough for the whole
        beam, part = None, None
    elif decoder != "beam":  # so that the beam search's sliders do not run it again
        beam = replace(model.beam, own_words=beam.own_words if beam else ())
    if part:
        emitted = replace(emitted, wanted=part)
    decode = partial(model.decode, emitted, decoder, beam)
    settings = (decoder, beam, part)
    words, decoder_seconds = _run("Decoding", name, clip, settings, decode, short=bool(part))
    return words, network_seconds + decoder_seconds


def _emit(name: str, clip: Recording) -> tuple[Emissions, float]:
    model = require(recogniser(name), AcousticModel, "give posteriors")
    return _run("Listening", name, clip, "emissions", partial(model.emit, clip))


def _run(
    task: str,
    name: str,
    clip: Recording,
    settings: Hashable,
    work: Callable[..., T],
    short: bool = False,
) -> tuple[T, float]:
    """Return the result of `work(progress=...)` and its seconds, by way of the queue and cache."""
    key = (version(name), settings)
    if short or clip.duration <= _SHORT_SECONDS:
        return remember(clip, key, lambda: timed(work))

    def compute(progress: Progress) -> tuple[T, float]:
        # The job keeps the result itself, because by then the visitor may be on another page.
        return RESULTS.get(clip, key, lambda: RESULTS.put(clip, key, timed(work, progress)))

    def queue_and_wait() -> tuple[T, float]:
        visit = current_visit()
        job = visit.submit(task, clip, key, compute)
        try:
            return wait_for(job)
        finally:
            visit.drop_if_ended(job)

    return RESULTS.get(clip, key, otherwise=queue_and_wait)
