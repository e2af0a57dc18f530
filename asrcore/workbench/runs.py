"""The user's own runs: from a few choices to an `asrcore train` command in the background."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock, Timeout

from asrcore.errors import InputError
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.store import CONFIG, SHIPPED, TRAINING_LOCK, ModelFolder, home
from asrcore.training.recipe import read_recipe, recipe_names
from asrcore.workbench.jobs import RECORD, Job

FEATURES: dict[str, dict[str, Any]] = {
    "26 MFCCs": {"features.kind": "mfcc", "features.coefficients": 26},
    "13 MFCCs": {"features.kind": "mfcc", "features.coefficients": 13},
    "40 log-mel bands": {"features.kind": "log-mel"},
}

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_probing = Lock()  # or two visitors who look at once would each see the other's hold on a lock


@dataclass(frozen=True)
class Design:
    cell: str
    layers: int
    units: int
    bidirectional: bool
    features: str  # one of FEATURES
    optimiser: str
    learning_rate: float
    minutes: float

    def settings(self) -> dict[str, Any]:
        network = ("cell", "layers", "units", "bidirectional")
        training = ("optimiser", "learning_rate", "minutes")
        return (
            {f"network.{key}": getattr(self, key) for key in network}
            | FEATURES[self.features]
            | {f"training.{key}": getattr(self, key) for key in training}
        )


@dataclass(frozen=True)
class Material:
    """What to train on, and the recipe that suits it."""

    recipe: str
    train: Path
    valid: Path
    utterances: int = 0

    def settings(self) -> dict[str, Any]:
        if self.recipe == "phrases":
            return {}
        # Small batches and frequent, quick validations, so that curves grow as one watches.
        return {
            "task.batch_seconds": 60,
            "task.validation_clips": 60,
            "training.warm_up_steps": 50,
            "training.validations_per_epoch": max(self.utterances // 200, 1),
            "training.checkpoint_seconds": 30,
        }


def train_arguments(design: Design, material: Material, out: Path) -> list[str]:
    """Only what differs from the recipe is spelt out."""
    recipe = read_recipe(material.recipe)
    arguments = ["train", material.recipe, "--train", str(material.train)]
    arguments += ["--valid", str(material.valid), "--out", str(out)]
    for name, value in (design.settings() | material.settings()).items():
        table, key = name.split(".")
        if recipe[table].get(key) != value:
            arguments += ["--set", f"{name}={str(value).lower()}"]
    return arguments


def new_folder(name: str) -> Path:
    """Where a new run of this name would go. Refuses a name that is unsafe or taken."""
    if not _NAME.fullmatch(name):
        raise InputError(
            "a name has up to 40 small letters, digits, - and _, and starts with a letter or digit"
        )
    folder = home().absolute() / "models" / name
    if folder.exists() or (SHIPPED / name).exists() or name in (*BASELINES, *recipe_names()):
        raise InputError(f"the name {name} is taken")
    return folder


def free_name(stem: str) -> str:
    taken = {run.name for run in own_runs()}
    return next(name for n in range(1, len(taken) + 2) if (name := f"{stem}-{n}") not in taken)


@dataclass(frozen=True)
class OwnRun:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def job(self) -> Job:
        return Job(self.path)

    @property
    def facts(self) -> dict[str, Any]:
        """Empty until the trainer has read its corpus."""
        return ModelFolder(self.path).config["run"] if (self.path / CONFIG).exists() else {}

    @property
    def busy(self) -> bool:
        return self.job.running or self._locked()

    @property
    def state(self) -> str:
        """preparing, training, stopping, finished, stopped or failed."""
        job = self.job
        if self.busy:  # asked first, since a run writes its last facts before it ends
            stopping = job.running and job.stop_asked
            return "stopping" if stopping else "training" if self.facts else "preparing"
        if self.facts.get("finished"):
            return "finished"
        said = job.last_line()
        failed = said.startswith("asrcore: ") or re.match(r"[\w.]+Error\b", said)
        return "failed" if failed else "stopped"

    def start(self, arguments: Sequence[str]) -> None:
        if self.busy:
            raise InputError(f"{self.name} is training already")
        self.job.start(arguments)

    def resume(self) -> None:
        self.start(self.job.arguments)

    def delete(self) -> None:
        if self.busy:
            raise InputError(f"{self.name} is training; stop it first")
        if not self.job.arguments or self.path.is_symlink():
            raise InputError(f"{self.name} was not made here, so it is not deleted here")
        shutil.rmtree(self.path)

    def _locked(self) -> bool:
        """Whether any process trains here, such as one started in a terminal."""
        if not (self.path / TRAINING_LOCK).exists():
            return False
        try:
            with _probing, FileLock(self.path / TRAINING_LOCK, timeout=0):
                return False
        except Timeout:
            return True


def own_runs() -> list[OwnRun]:
    """Every run in the user's models folder, the latest first."""
    began = {
        file.parent: file.stat().st_mtime
        for name in (CONFIG, RECORD)
        for file in home().absolute().glob(f"models/*/{name}")
    }
    return [OwnRun(path) for path in sorted(began, key=began.__getitem__, reverse=True)]


def own_corpora() -> dict[str, Path]:
    """The folders in the user's corpora folder, with LibriSpeech's parts listed apart."""
    root = home().absolute() / "corpora"
    found = {*root.glob("[!.]*/"), *root.glob("LibriSpeech/*/")} - {root / "LibriSpeech"}
    return {path.relative_to(root).as_posix(): path for path in sorted(found)}


def download_job() -> Job:
    return Job(home() / "corpora" / ".downloads")
