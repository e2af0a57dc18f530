"""What a user may ask of a model's decoder, and which decoder and settings that means."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from asrcore.errors import InputError
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.decoders import DECODERS
from asrcore.recognition.interfaces import AcousticModel, Recogniser

_TAKE_OWN_WORDS = ("beam", "attention")


class Decoding(NamedTuple):
    """The arguments of a model's `decode` or `transcribe`."""

    decoder: str
    beam: BeamSettings | None = None  # None for the model's own settings


@dataclass(frozen=True)
class DecodingOptions:
    """An option that is None stays as the model has it. `BeamSettings` describes them."""

    decoder: str | None = None
    width: int | None = None
    language_weight: float | None = None
    language_model: Path | None = None
    n_best: int | None = None
    own_words: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.decoder not in (None, *DECODERS):
            raise InputError(f"decoder {self.decoder}: must be one of {', '.join(DECODERS)}")
        BeamSettings(**self.beam_changes)  # refuses a value that is out of range

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that were given, by their names in `BeamSettings`."""
        return self.beam_changes | ({"own_words": self.own_words} if self.own_words else {})

    @property
    def beam_changes(self) -> dict[str, Any]:
        """Those of `changes` that only the beam search has. Any of them selects that search."""
        given = {
            "width": self.width,
            "language_weight": self.language_weight,
            "language_model": self.language_model,
            "n_best": self.n_best,
        }
        return {name: value for name, value in given.items() if value is not None}

    def usable(self) -> "DecodingOptions":
        """Return these options without those that their decoder has no use for."""
        if self.decoder in (None, "beam"):
            return self
        own_words = self.own_words if self.decoder in _TAKE_OWN_WORDS else None
        return DecodingOptions(self.decoder, own_words=own_words)

    def check(self) -> None:
        """Refuse options that their decoder has no use for."""
        if self.beam_changes != self.usable().beam_changes:
            raise InputError("the beam search options need --decoder beam")
        if self.changes != self.usable().changes:
            raise InputError("own words need --decoder beam or attention")

    def resolve(self, model: Recogniser) -> Decoding:
        """Return what these options mean for a model, or refuse them if it cannot follow them."""
        self.check()
        decoder = self.decoder or ("beam" if self.beam_changes else model.decoders[0])
        if decoder not in model.decoders:
            raise InputError(f"{model.name} has no {decoder} decoder")
        if not self.changes:
            return Decoding(decoder)
        if not isinstance(model, AcousticModel) or decoder not in _TAKE_OWN_WORDS:
            raise InputError(f"{model.name} has no search that takes these options")
        return Decoding(decoder, replace(model.beam, **self.changes))
