"""Tell what a folder from `save_pretrained` holds, and refuse what cannot be run safely.

Only JSON and the headers of safetensors files are read, so nothing here imports transformers.
"""

import json
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from asrcore.errors import InputError
from asrcore.files import cached_until_changed
from asrcore.pretrained import WEIGHTS
from asrcore.store import CONFIG

INDEX = f"{WEIGHTS}.index.json"  # names the shards of a large model
_TOKENIZER_CONFIG = "tokenizer_config.json"
_EXTRACTORS = {"preprocessor_config.json", "processor_config.json"}
_VOCABULARIES = {"tokenizer.json", "vocab.json"}
SMALL_FILES = {
    *(CONFIG, INDEX, _TOKENIZER_CONFIG, *_EXTRACTORS, *_VOCABULARIES),
    *("generation_config.json", "merges.txt", "added_tokens.json", "special_tokens_map.json"),
}
_PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl", ".nemo")


@dataclass(frozen=True)
class Layout:
    """What kind of model some files hold, and which of them are its weights."""

    implementation: str  # a class in asrcore.recognition.baselines
    summary: str
    weights: tuple[str, ...]


@dataclass(frozen=True)
class Checkpoint:
    """A model whose files are all on this machine."""

    folder: Path
    layout: Layout
    parameters: int
    megabytes: float


def read_layout(files: Collection[str], path_of: Callable[[str], Path]) -> Layout:
    """Return the layout of a folder or a repository, or raise an `InputError` with no name in it.

    `path_of` gives a small file, and may download it. It is never asked for the weights.
    """

    def read(file: str) -> dict[str, Any]:
        try:
            return dict(json.loads(path_of(file).read_bytes())) if file in files else {}
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"its {file} is damaged") from error

    if "adapter_config.json" in files:
        raise InputError("it is an adapter; merge it into its model with merge_and_unload() first")
    config = read(CONFIG)
    implementation, summary = _kind(config)
    weights = _weight_files(files, config, read(INDEX))
    if _EXTRACTORS.isdisjoint(files) or _VOCABULARIES.isdisjoint(files):
        raise InputError(
            "it lacks its tokenizer or its feature extractor; "
            "save them beside it with processor.save_pretrained()"
        )
    if "Phoneme" in str(read(_TOKENIZER_CONFIG).get("tokenizer_class")):
        raise InputError("it writes phonemes, and an outside model must write text")
    return Layout(implementation, summary, weights)


@cached_until_changed(64)
def open_checkpoint(folder: Path) -> Checkpoint:
    """Check a folder without loading its network. An `InputError` has no name in it."""
    layout = read_layout({file.name for file in folder.glob("*")}, folder.joinpath)
    parameters = size = 0
    for file in layout.weights:
        try:
            with safe_open(folder / file, "np") as tensors:
                names = tensors.keys()
                parameters += sum(math.prod(tensors.get_slice(n).get_shape()) for n in names)
            size += (folder / file).stat().st_size
        except (OSError, SafetensorError) as error:
            raise InputError(f"its {file} is missing or damaged") from error
    return Checkpoint(folder, layout, parameters, round(size / 1e6, 1))


def _kind(config: dict[str, Any]) -> tuple[str, str]:
    """Return the class that runs a model with this config, and a few words about it."""
    if "model_type" not in config:
        raise InputError(f"it has no {CONFIG} in the format of the transformers library")
    if config.get("auto_map") or config.get("quantization_config"):
        raise InputError("it needs code of its own, which asrcore never runs")
    listed = config.get("architectures")
    architecture = str(listed[0] if isinstance(listed, list) and listed else config["model_type"])
    if architecture.endswith("ForCTC"):
        return "ctc:HubCtc", f"outside model, {architecture.removesuffix('ForCTC')} with CTC"
    if architecture == "WhisperForConditionalGeneration":
        return "whisper:Whisper", "outside model, Whisper with its own decoder"
    raise InputError(f"it is a {architecture}, and asrcore runs only CTC and Whisper models")


def _weight_files(
    files: Collection[str], config: dict[str, Any], index: dict[str, Any]
) -> tuple[str, ...]:
    """Return the files that transformers would load, provided that all are safetensors."""
    if config.get("transformers_weights", WEIGHTS) not in (WEIGHTS, INDEX):
        raise InputError(f"its {CONFIG} names other weights than {WEIGHTS}")
    shards = index.get("weight_map")
    sharded = tuple(sorted(set(map(str, shards.values())))) if isinstance(shards, dict) else ()
    if all(file.endswith(".safetensors") and Path(file).name == file for file in sharded):
        if WEIGHTS in files:
            return (WEIGHTS,)
        if sharded:
            return sharded
    if any(file.endswith(_PICKLES) and file != "training_args.bin" for file in files):
        raise InputError(
            "its weights are pickles, which can run code, and asrcore loads only safetensors; "
            "if you trust it, load it with transformers and call save_pretrained()"
        )
    raise InputError(f"it has no {WEIGHTS}")
