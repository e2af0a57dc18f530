"""An outside model before it is loaded: what is known of it, and how to get it."""

import hashlib
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from asrcore.errors import InputError
from asrcore.files import file_version
from asrcore.pretrained import REVISIONS, pocketsphinx_missing
from asrcore.recognition.baselines import hub
from asrcore.recognition.baselines.checkpoint import Checkpoint, open_checkpoint
from asrcore.recognition.model_info import ModelInfo

if TYPE_CHECKING:
    from asrcore.recognition.interfaces import Recogniser

_PACKAGE = "asrcore.recognition.baselines"


@dataclass(frozen=True, kw_only=True)
class OutsideModel(ABC):
    name: str
    summary: str = "outside model"
    parameters: int | None = None
    megabytes: float | None = None
    hours: float | None = None  # of training speech, as published
    language: str | None = None  # None lets Whisper detect it

    @property
    def info(self) -> ModelInfo:
        facts = (self.name, self.summary, "outside", self.parameters, self.hours)
        return ModelInfo(*facts, self.load, self.language or "en", needs=self)

    @property
    @abstractmethod
    def modules(self) -> tuple[str, ...]:
        """The modules that run it."""

    @property
    @abstractmethod
    def revision(self) -> str:
        """A text that changes whenever the weights do."""

    @abstractmethod
    def missing(self) -> str | None:
        """Return None if it is ready, or else how to get it. Never touches the network."""

    @abstractmethod
    def fetch(self) -> Path | None:
        """Download the model unless it is here already, and return its folder if it has one."""

    @abstractmethod
    def load(self, device: str | None = None) -> "Recogniser": ...


@dataclass(frozen=True, kw_only=True)
class SphinxModel(OutsideModel):
    """The model that comes inside PocketSphinx."""

    @property
    def modules(self) -> tuple[str, ...]:
        return (f"{_PACKAGE}.sphinx",)

    @property
    def revision(self) -> str:
        return self.name

    def missing(self) -> str | None:
        return pocketsphinx_missing()

    def fetch(self) -> None:
        if how := self.missing():
            raise InputError(f"{self.name} {how}")

    def load(self, device: str | None = None) -> "Recogniser":
        from asrcore.recognition.baselines.sphinx import PocketSphinx

        self.fetch()
        return PocketSphinx(self.info)


@dataclass(frozen=True, kw_only=True)
class TransformersModel(OutsideModel):
    """A CTC or Whisper model in the format of Hugging Face's transformers."""

    source: str | Path  # OWNER/NAME on the hub, or a folder
    packages: tuple[str, ...] = ("transformers",)

    @classmethod
    def at(cls, source: str | Path, name: str) -> "TransformersModel":
        """Return the model at this source, with whatever its files on this machine say of it."""
        model = cls(name=name, source=source)
        if not (checkpoint := model.find()):
            return model
        return replace(
            model,
            summary=checkpoint.layout.summary,
            parameters=checkpoint.parameters,
            megabytes=checkpoint.megabytes,
        )

    @property
    def modules(self) -> tuple[str, ...]:
        if not (checkpoint := self.find()):
            raise InputError(f"{self.name} {self.missing()}")
        return (f"{_PACKAGE}.{checkpoint.layout.implementation.partition(':')[0]}",)

    @property
    def revision(self) -> str:
        if isinstance(self.source, Path):
            return hashlib.sha256(repr(file_version(self.source)).encode()).hexdigest()[:16]
        checkpoint = None if self.source in REVISIONS else self.find()
        commit = checkpoint.folder.name if checkpoint else REVISIONS.get(self.source, "")
        return f"{self.source}@{commit[:12]}"

    def find(self) -> Checkpoint | None:
        """Return the model's files, if they are on this machine and can be run."""
        if isinstance(self.source, str):
            return hub.find_cached(self.source)
        with suppress(InputError):
            return open_checkpoint(self.source)
        return None

    def missing(self) -> str | None:
        if isinstance(self.source, Path) and (fault := _fault_of(self.source)):
            return f"cannot be run: {fault}"
        if package := self._missing_package():
            return package
        if self.find():
            return None
        size = f" ({self.megabytes:,.0f} MB)" if self.megabytes else ""
        return f"is not on this machine yet{size}: asrcore download {self.name}"

    def megabytes_to_fetch(self) -> float:
        """Return the size of the download, or refuse a model that could not be run after it."""
        if self._needs_download():
            return hub.files_to_fetch(str(self.source)).megabytes()
        return 0

    def fetch(self) -> Path:
        if not self._needs_download() and (checkpoint := self.find()):
            return checkpoint.folder
        return hub.files_to_fetch(str(self.source)).fetch(f"asrcore download {self.name}")

    def load(self, device: str | None = None) -> "Recogniser":
        folder = self.fetch()
        try:
            checkpoint = open_checkpoint(folder)
        except InputError as error:
            raise InputError(f"{self.name} cannot be run: {error}") from error
        info = replace(self.info, parameters=checkpoint.parameters)
        build = resolve_name(f"{_PACKAGE}.{checkpoint.layout.implementation}")
        recogniser: Recogniser = build(info, folder, device, self.language)
        return recogniser

    def _needs_download(self) -> bool:
        """Return whether only a download is lacking. Anything else that is lacking is refused."""
        how = self.missing()
        if how and (isinstance(self.source, Path) or self._missing_package()):
            raise InputError(f"{self.name} {how}")
        return bool(how)

    def _missing_package(self) -> str | None:
        if all(map(find_spec, self.packages)):
            return None
        return "needs the baselines extra: pip install 'transformers>=5' librosa"


def _fault_of(folder: Path) -> str | None:
    """Return why the model in a folder cannot be run, or None if it can."""
    if not folder.is_dir():
        return "its folder is gone"
    try:
        open_checkpoint(folder)
    except InputError as error:
        return str(error)
    return None
