"""The facts about a model that stand beside its scores, and whether saved ones still hold."""

import hashlib
import math
from functools import lru_cache
from pathlib import Path

from safetensors import safe_open

from asrcore.errors import InputError
from asrcore.evaluation.code_fingerprint import code_fingerprint
from asrcore.evaluation.scores import System
from asrcore.files import file_version
from asrcore.pretrained import WHISPER_HOURS, WhisperWeights
from asrcore.recognition import beam_settings
from asrcore.recognition.baselines.outside import OutsideModel
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.models import describe_folder, outside_model
from asrcore.recognition.word_search import language_model
from asrcore.registry import front_end_kind, network_kind, task_kind
from asrcore.store import WEIGHTS, ModelFolder, find_model


def describe(model: str, decoder: str) -> System:
    """Return the record of a model, given by name or folder, with one of its decoders."""
    if outside := outside_model(model):
        return _describe_outside(outside, decoder)
    folder = find_model(model)
    return _describe_network(describe_folder(folder), folder, decoder)


def why_stale(system: System) -> str:
    """Return why scoring this system again could give other figures, or else an empty string."""
    if system.kind == "given":
        return ""
    try:
        current = describe(system.model, system.decoder).model_fingerprint
        # Format 1 named an outside model without the revision that now follows its name.
        if system.model_fingerprint not in (current, current.partition("@")[0]):
            return "the model has changed"
    except InputError:
        pass  # its name does not find its folder, or it is not downloaded here
    if code_fingerprint(system.modules, system.decoder) != system.code_fingerprint:
        return "the decoding code has changed"
    return ""


def _describe_outside(model: OutsideModel, decoder: str) -> System:
    return System(
        model.name,
        decoder,
        "pretrained",
        model.parameters,
        model.megabytes,
        model.hours,
        f"{model.revision}+{code_fingerprint(model.modules, decoder)}",
        model.modules,
    )


def _describe_network(info: ModelInfo, folder: ModelFolder, decoder: str) -> System:
    parameters, hours = info.parameters or 0, info.hours or 0
    size = (folder.path / WEIGHTS).stat().st_size
    if isinstance(info.needs, WhisperWeights) and (encoder := info.needs.find()):
        borrowed = _borrowed_parameters(encoder, with_decoder=decoder == "attention")
        parameters += borrowed
        size += 4 * borrowed
        hours += WHISPER_HOURS

    files = [folder.path / WEIGHTS]
    if decoder == "beam":
        files.append(folder.path / beam_settings.FILE)
        own = beam_settings.BeamSettings.of(folder).language_model
        place = own if isinstance(own, Path) else language_model.SHIPPED_LANGUAGE_MODEL
        files.append(place / language_model.FILE)
    files_hash = _hash_files(tuple(files), tuple(map(file_version, files)))
    front_end = front_end_kind(folder.recipe["features"])
    modules = _modules(
        front_end.module,
        network_kind(folder.recipe["network"]).module,
        str(task_kind(folder.recipe["task"]).recogniser),
        *(front_end.recognisers.values() if decoder == "attention" else ()),
    )
    return System(
        info.name,
        decoder,
        "pretrained" if front_end.pretrained else "scratch",
        parameters,
        round(size / 1e6, 1),
        round(hours, 1),
        f"{files_hash}+{code_fingerprint(modules, decoder)}",
        modules,
    )


def _modules(*classes: str) -> tuple[str, ...]:
    """Return the modules of classes that are named as `module:Class`."""
    return tuple(name.partition(":")[0] for name in classes)


def _borrowed_parameters(weights: Path, with_decoder: bool) -> int:
    with safe_open(weights, "np") as file:
        names = [name for name in file.keys() if with_decoder or ".encoder." in name]  # noqa: SIM118
        learnt = (name for name in names if "encoder.embed_positions" not in name)
        return sum(math.prod(file.get_slice(name).get_shape()) for name in learnt)


@lru_cache(maxsize=128)
def _hash_files(files: tuple[Path, ...], versions: object) -> str:
    """Return a hash of those files that exist. `versions` only keeps the cache fresh."""
    digest = hashlib.sha256()
    for file in filter(Path.exists, files):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
