"""A model is a folder of plain files. Nothing here imports torch, and nothing is a pickle.

config.json          format version, recipe, alphabet, and facts about the run
weights.safetensors  half precision
history.csv          one measurement per row
trained-on.txt.gz    ids of the training utterances
example.safetensors  the example clip's log posteriors, by training step
scores/              per-utterance results on test sets
"""

import gzip
import json
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from safetensors import SafetensorError, safe_open

from asrcore.errors import InputError
from asrcore.files import cached_until_changed
from asrcore.registry import front_end_kind, network_kind, task_kind

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

FORMAT_VERSION = 2  # version 1 saved no alphabet, since every model had the English letters
CONFIG = "config.json"
WEIGHTS = "weights.safetensors"
HISTORY = "history.csv"
TRAINED_ON = "trained-on.txt.gz"
EXAMPLE = "example.safetensors"
TRAINING_LOCK = ".training"  # a filelock, held while a process trains in the folder
HISTORY_COLUMNS = ("step", "epoch", "hours", "cpu_seconds", "seconds", "split", "metric", "value")

# What a parser raises when a file does not hold what it should.
_DAMAGE = (
    *(OSError, EOFError, zlib.error, SafetensorError),
    *(ValueError, LookupError, TypeError, AttributeError, InputError),
)

T = TypeVar("T")

# A wheel carries app.py, pages/ and trained/ inside the package; a checkout, beside it.
_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE if (_PACKAGE / "app.py").exists() else _PACKAGE.parent
SHIPPED = ROOT / "trained"


def home() -> Path:
    """Return the folder of the user's own models, corpora and caches."""
    return Path(os.environ.get("ASRCORE_HOME") or Path.home() / ".asrcore")


@dataclass(frozen=True)
class ModelFolder:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def has_weights(self) -> bool:
        return (self.path / WEIGHTS).is_file()

    def read(self, name: str, parse: Callable[[Path], T]) -> T:
        """Parse one of the folder's files. Whatever the parser trips over counts as damage."""
        try:
            return parse(self.path / name)
        except _DAMAGE as error:
            raise InputError(f"{self.path}: {name} is missing or damaged") from error

    def read_json(self, name: str, parse: Callable[[Any], T]) -> T | None:
        """Parse the content of an optional JSON file, or return None if it is not there."""
        if not (self.path / name).exists():
            return None
        return self.read(name, lambda file: parse(json.loads(file.read_bytes())))

    @cached_property
    def config(self) -> dict[str, Any]:
        config = self.read(CONFIG, partial(_parse_config, has_weights=self.has_weights))
        if config["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.path}: written by a newer asrcore; upgrade to open it")
        return config

    @property
    def recipe(self) -> dict[str, Any]:
        return dict(self.config["recipe"])

    @property
    def task(self) -> str:
        return str(self.recipe["task"]["kind"])

    def weights(self) -> "dict[str, NDArray[np.float16]]":
        return self.read(WEIGHTS, _read_tensors)

    def example_posteriors(self) -> "dict[int, NDArray[np.float16]]":
        """Return the example clip's log posteriors (steps, labels), by training step."""
        kept = self.read(EXAMPLE, _read_tensors) if (self.path / EXAMPLE).exists() else {}
        return {step: kept[str(step)] for step in sorted(map(int, kept))}

    def history(self) -> "pd.DataFrame":
        import pandas as pd

        return self.read(HISTORY, partial(pd.read_csv, usecols=list(HISTORY_COLUMNS)))

    def trained_on(self) -> set[str]:
        ids = self.read(TRAINED_ON, lambda file: gzip.decompress(file.read_bytes()).decode())
        return set(ids.splitlines())


@cached_until_changed(256)
def open_model(path: Path) -> ModelFolder:
    """Check a folder's files without loading its network. Raises `InputError` if one is damaged."""
    folder = ModelFolder(path)
    _ = folder.config
    if folder.has_weights:
        folder.read(WEIGHTS, partial(safe_open, framework="np"))
    for file in path.glob("[!.]*.json"):
        folder.read_json(file.name, dict)
    return folder


def model_paths() -> list[Path]:
    """Return the shipped model folders, then the user's own."""
    paths = (path for place in (SHIPPED, home() / "models") for path in sorted(place.glob("*")))
    return [path for path in paths if _is_model(path)]


def model_path(name: str | Path) -> Path | None:
    """Return the folder of the model with this name, without looking into the other folders."""
    for place in (SHIPPED, home() / "models"):
        if place.is_dir() and name in os.listdir(place) and _is_model(place / name):
            return place / name
    return None


def model_folders() -> tuple[list[ModelFolder], dict[Path, str]]:
    """Return the folders that open, and for each other one the reason why it does not."""
    folders, damaged = [], {}
    for path in model_paths():
        try:
            folders.append(open_model(path))
        except InputError as error:
            damaged[path] = str(error)
    return folders, damaged


def find_model(name: str | Path) -> ModelFolder:
    """Open the model with this name, or else the folder at this path."""
    if known := model_path(name):
        return open_model(known)
    if _is_model(Path(name)):
        return open_model(Path(name).resolve())
    if is_from_transformers(Path(name)):
        raise InputError(f"{name}: this is a Hugging Face model, and one of asrcore's is needed")
    names = ", ".join(path.name for path in model_paths() if (path / WEIGHTS).is_file())
    raise InputError(f"{name}: neither a model folder nor one of {names}")


def is_from_transformers(path: Path) -> bool:
    """Return whether a folder was written by Hugging Face's `save_pretrained`, and not by us."""
    if os.path.isfile(path / WEIGHTS):
        return False
    if os.path.isfile(path / "model.safetensors") or os.path.isfile(path / "adapter_config.json"):
        return True
    try:
        return "model_type" in json.loads((path / CONFIG).read_bytes())
    except _DAMAGE:
        return False


def _is_model(path: Path) -> bool:
    has_our_files = os.path.isfile(path / CONFIG) or os.path.isfile(path / WEIGHTS)
    return has_our_files and not is_from_transformers(path)


def _parse_config(file: Path, has_weights: bool) -> dict[str, Any]:
    """Read a config, and try all that lists of models take from it, so that none can break them."""
    config = dict(json.loads(file.read_bytes()))
    if config["format_version"] <= FORMAT_VERSION:
        recipe, run = config["recipe"], config["run"]
        if task_kind(recipe["task"]).recogniser and has_weights:
            front_end_kind(recipe["features"])
            network_kind(recipe["network"]).summary(recipe["network"])
        sum(run.get(key) or 0 for key in ("parameters", "hours", "progress", "seconds"))
    return config


def _read_tensors(file: Path) -> "dict[str, NDArray[np.float16]]":
    from safetensors.numpy import load

    return load(file.read_bytes())
