"""Every recogniser by name. Torch is imported only when one is loaded."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, TypeVar

from asrcore.errors import InputError
from asrcore.language.alphabet import Alphabet
from asrcore.pretrained import WHISPER, WHISPER_CREDIT, WhisperWeights
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.model_info import ModelInfo
from asrcore.registry import front_end_kind, network_kind, task_kind
from asrcore.store import ModelFolder, find_model, model_folders

if TYPE_CHECKING:
    from asrcore.recognition.interfaces import Recogniser

PAPER_MODELS = ("srnn", "lstm", "gru", "bisrnn", "bilstm", "bigru")
_LISTED_FIRST = ("whisper-rnn", "conv-rnn", *PAPER_MODELS)
_DEFAULTS = ("whisper-rnn", "conv-rnn", "bilstm")  # the best first

Model = TypeVar("Model")


def load_recogniser(name: str | Path | None = None, device: str | None = None) -> "Recogniser":
    """Load the model with this name or in this folder, or else the default one."""
    return model_info(name or default_model()).load(device)


def require(model: "Recogniser", kind: type[Model], use: str) -> Model:
    """Return the model as the `kind` that the caller needs, or refuse it: it cannot `use`."""
    if not isinstance(model, kind):
        raise InputError(f"{model.name} cannot {use}")
    return model


def model_info(name: str | Path) -> ModelInfo:
    """Describe the recogniser with this name or in this folder, without loading it."""
    if name in BASELINES:
        return BASELINES[str(name)].info
    return describe_folder(find_model(name))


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
    """Return the trained networks that turn speech into words, without the outside baselines."""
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
