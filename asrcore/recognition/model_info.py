"""What a model is, known without loading it. Lists, pages and scores all read this record."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from asrcore.store import ModelFolder

if TYPE_CHECKING:
    from asrcore.recognition.interfaces import Recogniser


class Download(Protocol):
    """Weights that a model needs, and that asrcore does not ship."""

    @property
    def megabytes(self) -> float | None:
        """Their size, if it is known without asking the network."""

    def missing(self) -> str | None:
        """Return None if they are here, or else how to get them. Never touches the network."""

    def fetch(self) -> object:
        """Download them, unless they are here already."""


@dataclass(frozen=True)
class ModelInfo:
    name: str
    summary: str  # a few words that set it apart from the others
    task: str  # the kind of its recipe's task, or "outside"
    parameters: int | None  # without a pretrained front end's
    hours: float | None  # of training speech, likewise
    load: "Callable[[str | None], Recogniser]"  # takes the name of a device
    language: str = "en"
    streams: bool = False  # it can answer while the sound is still arriving
    credit: str = ""  # a sentence on what it owes to others
    needs: Download | None = None
    folder: ModelFolder | None = None  # None for an outside model

    def missing(self) -> str | None:
        """Return None if the model is ready, or else a line that says how to get what it lacks."""
        lacking = self.needs.missing() if self.needs else None
        return lacking and f"{self.name} {lacking}"
