"""A model is a folder of plain files. Nothing here imports torch, and nothing is a pickle.

config.json          format version, recipe, and facts about the run
weights.safetensors  half precision
history.csv          one measurement per row
trained-on.txt.gz    ids of the training utterances
example.safetensors  the example clip's log posteriors, by training step
scores/              per-utterance results on test sets
"""

import gzip
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asrcore.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

FORMAT_VERSION = 1
CONFIG = "config.json"
WEIGHTS = "weights.safetensors"
HISTORY = "history.csv"
TRAINED_ON = "trained-on.txt.gz"
EXAMPLE = "example.safetensors"
TRAINING_LOCK = ".training"  # a filelock, held while a process trains in the folder
HISTORY_COLUMNS = ("step", "epoch", "hours", "cpu_seconds", "seconds", "split", "metric", "value")

# A wheel carries app.py, pages/ and trained/ inside the package; a checkout, beside it.
_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE if (_PACKAGE / "app.py").exists() else _PACKAGE.parent
SHIPPED = ROOT / "trained"


def home() -> Path:
    """Where a user's own models, corpora and caches live."""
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

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            config = dict(json.loads((self.path / CONFIG).read_bytes()))
            newer = config["format_version"] > FORMAT_VERSION
            _ = config["recipe"]["task"]["kind"], config["run"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._damaged(CONFIG) from error
        if newer:
            raise InputError(f"{self.path}: written by a newer asrcore; upgrade to open it")
        return config

    @property
    def recipe(self) -> dict[str, Any]:
        return dict(self.config["recipe"])

    @property
    def task(self) -> str:
        return str(self.recipe["task"]["kind"])

    def weights(self) -> "dict[str, NDArray[np.float16]]":
        return self._tensors(WEIGHTS)

    def example_posteriors(self) -> "dict[int, NDArray[np.float16]]":
        """Log posteriors (steps, labels) of the example clip, by training step."""
        kept = self._tensors(EXAMPLE) if (self.path / EXAMPLE).exists() else {}
        return {step: kept[str(step)] for step in sorted(map(int, kept))}

    def history(self) -> "pd.DataFrame":
        import pandas as pd

        try:
            return pd.read_csv(self.path / HISTORY, usecols=list(HISTORY_COLUMNS))
        except (OSError, ValueError) as error:
            raise self._damaged(HISTORY) from error

    def trained_on(self) -> set[str]:
        try:
            return set(gzip.decompress((self.path / TRAINED_ON).read_bytes()).decode().splitlines())
        except (OSError, ValueError, EOFError) as error:
            raise self._damaged(TRAINED_ON) from error

    def _tensors(self, name: str) -> "dict[str, NDArray[np.float16]]":
        from safetensors import SafetensorError
        from safetensors.numpy import load

        try:
            return load((self.path / name).read_bytes())
        except (OSError, SafetensorError) as error:
            raise self._damaged(name) from error

    def _damaged(self, name: str) -> InputError:
        return InputError(f"{self.path}: {name} is missing or damaged")


def model_folders() -> list[ModelFolder]:
    """Shipped folders, then the user's own. Reading one that is damaged raises `InputError`."""
    places = (SHIPPED, home() / "models")
    return [ModelFolder(c.parent) for place in places for c in sorted(place.glob(f"*/{CONFIG}"))]


def find_model(name: str | Path) -> ModelFolder:
    """The model with this name, or else the folder at this path."""
    known = model_folders()
    for folder in known:
        if folder.name == name:
            return folder
    if (Path(name) / CONFIG).is_file():
        return ModelFolder(Path(name).resolve())
    names = ", ".join(folder.name for folder in known if folder.has_weights)
    raise InputError(f"{name}: neither a model folder nor one of {names}")


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one move, so that a kill or a full disk leaves the old one whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with open(draft, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
