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
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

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

T = TypeVar("T")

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
        """Weights that are there but cut off raise `InputError`, as a damaged config does."""
        file = self.path / WEIGHTS
        if not file.is_file():
            return False
        if not _is_whole(file, (facts := file.stat()).st_mtime_ns, facts.st_size):
            raise self._damaged(WEIGHTS)
        return True

    def check(self) -> None:
        """Raise `InputError` for the first damaged file. It is quick, for it loads no network."""
        _ = self.config, self.has_weights
        for file in self.path.glob("[!.]*.json"):
            self.read_json(file.name, dict)

    def check_history(self) -> None:
        """By its heading, which needs no pandas. A model works without its history."""
        with suppress(FileNotFoundError), open(self.path / HISTORY, "rb") as history:
            heading = history.readline()
            if not all(column.encode() in heading for column in HISTORY_COLUMNS):
                raise self._damaged(HISTORY)

    def read_json(self, name: str, parse: Callable[[Any], T]) -> T | None:
        """None if the file is not there. Whatever `parse` trips over counts as damage."""
        try:
            return parse(json.loads((self.path / name).read_bytes()))
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError, AttributeError, InputError) as error:
            raise self._damaged(name) from error

    @property
    def damage(self) -> str | None:
        """Why the folder cannot be used, if so. The answer is kept until a file changes."""
        try:
            files = {file.name: file.stat() for file in self.path.glob("[!.]*")}
        except OSError:  # a run is replacing its files
            files = {}
        return _damage(self.path, *((name, s.st_mtime_ns, s.st_size) for name, s in files.items()))

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            config = dict(json.loads((self.path / CONFIG).read_bytes()))
            newer = config["format_version"] > FORMAT_VERSION
            if not newer:
                _check_config(config["recipe"], config["run"], (self.path / WEIGHTS).exists())
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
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
        except (OSError, ValueError, EOFError, zlib.error) as error:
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


@lru_cache(maxsize=256)
def _damage(path: Path, *files: tuple[str, int, int]) -> str | None:
    try:
        ModelFolder(path).check()
    except InputError as error:
        return str(error)
    return None


def _check_config(recipe: dict[str, Any], run: dict[str, Any], loads: bool) -> None:
    """What lists of models read without loading one, so that a single folder cannot break them."""
    hears_sound = recipe["task"]["kind"] in {"ctc", "frames"}
    tables = [recipe["network"], recipe["features"]] if loads and hears_sound else []
    numbers = [run.get(key) or 0 for key in ("parameters", "hours", "progress", "seconds")]
    if not all(isinstance(t, dict) for t in tables) or {*map(type, numbers)} - {int, float}:
        raise TypeError("a table or a number is something else")


@lru_cache(maxsize=256)
def _is_whole(weights: Path, changed: int, size: int) -> bool:
    """Is it as long as its header promises? `safe_open` would tell, but imports numpy."""
    try:
        with open(weights, "rb") as file:
            length = int.from_bytes(file.read(8), "little")
            tensors = json.loads(file.read(min(length, size)))
        ends = [t["data_offsets"][1] for name, t in tensors.items() if name != "__metadata__"]
        return bool(8 + length + max(ends) == size)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def _is_model(path: Path) -> bool:
    return os.path.isfile(path / CONFIG) or os.path.isfile(path / WEIGHTS)


def model_folders() -> list[ModelFolder]:
    """Shipped folders, then the user's own. Reading one that is damaged raises `InputError`."""
    paths = (path for place in (SHIPPED, home() / "models") for path in sorted(place.glob("*")))
    return [ModelFolder(path) for path in paths if _is_model(path)]


def find_model(name: str | Path) -> ModelFolder:
    """The model with this name, or else the folder at this path."""
    known = model_folders()
    for folder in known:
        if folder.name == name:
            return folder
    if _is_model(Path(name)):
        return ModelFolder(Path(name).resolve())
    names = ", ".join(folder.name for folder in known if (folder.path / WEIGHTS).is_file())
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
    except OSError as error:  # a full disk's own error names no file
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
