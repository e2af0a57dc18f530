"""Name, start, watch and delete the user's own runs."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from filelock import FileLock, Timeout

from asrcore.errors import InputError
from asrcore.recognition.baselines.catalogue import outside_names
from asrcore.store import CONFIG, SHIPPED, TRAINING_LOCK, ModelFolder, home
from asrcore.training.recipe import recipe_names
from asrcore.workbench.jobs import RECORD, Job

State = Literal["preparing", "training", "stopping", "finished", "stopped", "diverged", "failed"]

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_probing = Lock()  # two visitors who test a lock at once would each find it held


def new_folder(name: str) -> Path:
    """Return where a new run of this name would go. Refuse a name that is unsafe or taken."""
    if not _NAME.fullmatch(name):
        raise InputError(
            "a name has up to 40 small letters, digits, - and _, and starts with a letter or digit"
        )
    folder = home().absolute() / "models" / name
    if folder.exists() or (SHIPPED / name).exists() or name in (*outside_names(), *recipe_names()):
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
        """Return the config's `run` table, which is empty until the corpus has been read."""
        return ModelFolder(self.path).config["run"] if (self.path / CONFIG).exists() else {}

    @property
    def parent(self) -> str:
        """Return the model that the run starts from, or an empty string if it has none."""
        given = dict(pairwise(self.job.arguments)).get("--from", "")
        return str(given or self.facts.get("parent", {}).get("name", ""))

    @property
    def busy(self) -> bool:
        return self.job.running or self._locked()

    @property
    def state(self) -> State:
        if self.busy:  # asked first, since a run writes its last facts before it ends
            if self.job.running and self.job.stop_asked:
                return "stopping"
            return "training" if self.facts else "preparing"
        facts = self.facts
        if facts.get("finished"):
            return "finished"
        if facts.get("diverged"):
            return "diverged"
        return "failed" if self.job.failure else "stopped"

    @property
    def missing_corpora(self) -> list[str]:
        """Return the paths in the job's command that it trains or validates on, and are gone."""
        pairs = pairwise(self.job.arguments)
        paths = [value for option, value in pairs if option in ("--train", "--valid")]
        return [path for path in paths if not Path(path).exists()]

    @property
    def can_resume(self) -> bool:
        """Return whether the job's command can get any further than it did."""
        if self.state not in ("stopped", "failed") or not self.job.arguments:
            return False
        outcome = self.job.outcome
        return not (self.missing_corpora or (outcome and outcome.refused))

    def left_out(self) -> str | None:
        """Return a sentence on the utterances that training cannot use, if there are any."""
        facts = self.facts
        if not (causes := facts.get("skipped_by_cause")):
            return None
        skipped, found = facts["skipped"], facts["skipped"] + facts["utterances"]
        counts = ", ".join(f"{count:,} ({cause})" for cause, count in causes.items())
        return f"{skipped:,} of {found:,} utterances were left out of training: {counts}."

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
        """Return whether any process trains here, such as one started in a terminal."""
        if not (self.path / TRAINING_LOCK).exists():
            return False
        try:
            with _probing, FileLock(self.path / TRAINING_LOCK, timeout=0):
                return False
        except Timeout:
            return True


def own_runs() -> list[OwnRun]:
    """Return every run in the user's models folder, the latest first."""
    began = {
        file.parent: file.stat().st_mtime
        for name in (CONFIG, RECORD)
        for file in home().absolute().glob(f"models/*/{name}")
    }
    return [OwnRun(path) for path in sorted(began, key=began.__getitem__, reverse=True)]
