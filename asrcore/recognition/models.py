"""Every recogniser by name. Torch is imported only when one is loaded."""

import os
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, TypeVar

from asrcore.errors import InputError
from asrcore.language.alphabet import Alphabet
from asrcore.pretrained import WHISPER, WHISPER_CREDIT, WhisperWeights
from asrcore.recognition.baselines import hub
from asrcore.recognition.baselines.catalogue import named_model, outside_names
from asrcore.recognition.baselines.outside import OutsideModel, TransformersModel
from asrcore.recognition.model_info import ModelInfo
from asrcore.registry import front_end_kind, network_kind, task_kind
from asrcore.store import ModelFolder, find_model, is_from_transformers, model_folders, model_path

if TYPE_CHECKING:
    from asrcore.recognition.interfaces import Recogniser

PAPER_MODELS = ("srnn", "lstm", "gru", "bisrnn", "bilstm", "bigru")
_LISTED_FIRST = ("whisper-rnn", "conv-rnn", "stream-rnn", *PAPER_MODELS)
_DEFAULTS = ("whisper-rnn", "conv-rnn", "bilstm")  # the best first

Model = TypeVar("Model")


def load_recogniser(
    name: str | Path | None = None, device: str | None = None, language: str | None = None
) -> "Recogniser":
    """Load the model with this name, in this folder or at OWNER/NAME, or else the default one.

    `language` is an ISO 639 code for an outside model. Our own networks remember theirs, and
    naming it only stops them from taking an accent for another language.
    """
    from asrcore.recognition.interfaces import LanguageDetector

    model = model_info(name or default_model(), language).load(device)
    if language == model.info.language and isinstance(model, LanguageDetector):
        model.detects_language = False
    return model


def require(model: "Recogniser", kind: type[Model], use: str) -> Model:
    """Return the model as the `kind` that the caller needs, or refuse it: it cannot `use`."""
    if not isinstance(model, kind):
        raise InputError(f"{model.name} cannot {use}")
    return model


def model_info(name: str | Path, language: str | None = None) -> ModelInfo:
    """Describe a recogniser without loading it. Never touches the network."""
    if outside := outside_model(name):
        return (replace(outside, language=language) if language else outside).info
    if not (model_path(name) or os.path.exists(name)):
        raise InputError(f"{name}: {_why_not_found(Path(name))}")
    return describe_folder(find_model(name))


def outside_model(name: str | Path) -> OutsideModel | None:
    """Return the outside model that a name stands for: a listed one, a folder, or OWNER/NAME."""
    if isinstance(name, str):
        if model := named_model(name):
            return model
        if model_path(name):
            return None
    path = Path(os.path.abspath(os.path.expanduser(name)))
    if is_from_transformers(path):
        return TransformersModel.at(path, path.name)
    if isinstance(name, Path) or os.path.exists(path) or not hub.is_repository(name):
        return None
    # "runs/bset" is a slip if there is a folder "runs", and must not fetch a stranger's model.
    if os.path.isdir(path.parent) and not hub.find_cached(name):
        return None
    return TransformersModel.at(name, name)


def model_to_add(name: str) -> TransformersModel:
    """Return the model at OWNER/NAME or in a folder, as a user pasted it, or say why not."""
    name = name.strip().strip("\"'").removeprefix("https://huggingface.co/").rstrip("/")
    model = outside_model(name)
    if isinstance(model, TransformersModel):
        return model
    raise InputError(
        f"{name}: neither OWNER/NAME on huggingface.co nor a folder from save_pretrained"
    )


def _why_not_found(path: Path) -> str:
    if len(path.parts) == 1:
        names = ", ".join([*recogniser_names(), *outside_names()])
        return f"neither a model folder nor one of {names}; a model on the hub is OWNER/NAME"
    if hub.is_repository(name := path.as_posix()) and os.path.isdir(path.parent):
        return f"no such model folder; if it is on huggingface.co, run: asrcore download {name}"
    return "no such model folder"


def describe_folder(folder: ModelFolder) -> ModelInfo:
    recipe, run = folder.recipe, folder.config["run"]
    recogniser = task_kind(recipe["task"]).recogniser
    if recogniser is None:
        raise InputError(f"{folder.name}: this network does not recognise speech by itself")
    if not folder.has_weights:
        raise InputError(f"{folder.name}: this folder holds training curves but no weights")
    front_end, network = front_end_kind(recipe["features"]), network_kind(recipe["network"])
    recogniser = front_end.recognisers.get(folder.task, recogniser)
    encoder = WhisperWeights(recipe["features"].get("encoder", WHISPER))
    return ModelInfo(
        folder.name,
        network.summary(recipe["network"]),
        folder.task,
        run.get("parameters"),
        run.get("hours"),
        load=lambda device: resolve_name(recogniser)(folder, device),
        language=Alphabet.of(folder).language,
        streams=front_end.causal and network.causal(recipe["network"]),
        credit=WHISPER_CREDIT if front_end.pretrained else "",
        needs=encoder if front_end.pretrained else None,
        folder=folder,
    )


def model_names(task: str) -> list[str]:
    """Return the trained networks of one task, ours and the user's. Damaged ones are left out."""
    folders, _ = model_folders()
    return _in_order([f.name for f in folders if f.has_weights and f.task == task])


def recogniser_names() -> list[str]:
    """Return the trained networks that turn speech into words, without the outside models."""
    folders, _ = model_folders()
    recognisers = (f for f in folders if f.has_weights and task_kind(f.recipe["task"]).recogniser)
    return _in_order([folder.name for folder in recognisers])


def default_model() -> str:
    """Return the best model that needs no download."""
    names = model_names("ctc")
    for name in [*(name for name in _DEFAULTS if name in names), *names]:
        if not model_info(name).missing():
            return name
    raise InputError("no trained model was found")


def _in_order(names: list[str]) -> list[str]:
    return list(dict.fromkeys([*(name for name in _LISTED_FIRST if name in names), *names]))
