"""The conditions under which a model is scored: added noise, and the decoder's options."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from asrcore.errors import InputError
from asrcore.evaluation.scores import System
from asrcore.files import cached_until_changed
from asrcore.recognition.beam_settings import BeamSettings, read_own_words
from asrcore.recognition.decoding_options import Decoding, DecodingOptions
from asrcore.recognition.interfaces import AcousticModel, Recogniser
from asrcore.sound.audio import Recording

MOST_SETTINGS = 200
NOISE_RANGE = (-50, 100)  # decibels of signal to noise
_LONGEST_NOISE = 300  # seconds; it is made by an FFT, which takes many times a sound's memory

T = TypeVar("T")
Values: TypeAlias = T | Iterable[T | None] | None  # one value, or several for a sweep


@dataclass(frozen=True)
class Setting:
    options: DecodingOptions = field(default_factory=DecodingOptions)
    noise: float | None = None  # the ratio of signal to added noise, in decibels

    def __post_init__(self) -> None:
        least, most = NOISE_RANGE
        if self.noise is not None and not least <= self.noise <= most:
            raise InputError(f"noise: must be from {least} to {most} dB")


def sweep(
    *,
    decoder: Values[str] = None,
    noise: Values[float] = None,
    beam_width: Values[int] = None,
    language_weight: Values[float] = None,
    language_model: Values[str | Path] = None,
    n_best: Values[int] = None,
    words: Values[str] = None,
) -> list[Setting]:
    """Return every combination of these values. None is the model's own value, or no noise.

    A decoder takes only the options that it has, but each option must suit one of the decoders.
    """
    decoders = each(decoder)
    searches = (
        each(beam_width),
        each(language_weight),
        [folder and Path(folder) for folder in each(language_model)],
        each(n_best),
        [read_own_words(text or "") or None for text in each(words)],
    )
    noises = each(noise)
    if (count := math.prod(map(len, (noises, decoders, *searches)))) > MOST_SETTINGS:
        raise InputError(f"a sweep of {count:,} settings is over the limit of {MOST_SETTINGS}")

    combinations = []
    for search in product(*searches):
        by_decoder = [DecodingOptions(name, *search) for name in decoders]
        if not any(options.usable() == options for options in by_decoder):
            by_decoder[0].check()
        combinations += [options.usable() for options in by_decoder]
    combinations.sort(key=lambda options: decoders.index(options.decoder))
    return [Setting(options, snr) for snr in noises for options in dict.fromkeys(combinations)]


def each(values: object) -> list[Any]:
    """Return one value or several as a list, without repeats. No value gives `[None]`."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(dict.fromkeys(values)) or [None]
    return [values]


def decodings(
    model: Recogniser, settings: Sequence[Setting]
) -> tuple[list[tuple[float | None, Decoding]], list[str]]:
    """Return each noise and decoding that the settings mean for a model, and notes for the user.

    The model follows those settings that it can. If it can follow none, it uses its best decoder.
    """
    found, notes = [], []
    for noise in dict.fromkeys(setting.noise for setting in settings):
        followed, refusals = [], []
        for options in (setting.options for setting in settings if setting.noise == noise):
            try:
                followed.append(options.resolve(model))
            except InputError as error:
                refusals.append(str(error))
        if not followed:
            followed = [Decoding(model.decoders[0])]
            notes.append(
                f"{refusals[0]}, so it was scored with its own {model.decoders[0]} decoder"
            )
        found += [(noise, decoding) for decoding in followed]
    return found, list(dict.fromkeys(notes))


def with_setting(
    system: System, model: Recogniser, noise: float | None, beam: BeamSettings | None
) -> System:
    """Return a system's record with its noise, and with how `beam` differs from the model's own."""
    changes = {}
    if noise is not None:
        noise += 0.0  # a float, and never a negative zero
        changes["noise"] = f"{noise:g} dB"
    if isinstance(model, AcousticModel):
        beam = beam or model.beam
        changes |= _differences(beam, model.beam)
        if system.decoder == "beam":
            weight = float(beam.language_weight)
            system = replace(system, beam_width=int(beam.width), language_weight=weight)
    return replace(system, noise=noise, changes=tuple(changes.items()))


def with_noise(recording: Recording, snr: float | None) -> Recording:
    """Return the recording with pink noise `snr` decibels below it. Every model gets the same."""
    if snr is None:
        return recording
    from asrcore.sound.augment import degrade

    parts = np.array_split(recording.samples, math.ceil(recording.duration / _LONGEST_NOISE))
    return replace(recording, samples=np.concatenate([degrade(part, snr) for part in parts]))


def _differences(beam: BeamSettings, own: BeamSettings) -> dict[str, str]:
    """Describe each changed setting. A file or a list is told from others by a short hash."""
    changes = {}
    if beam.width != own.width:
        changes["beam width"] = str(beam.width)
    if beam.language_weight != own.language_weight:
        changes["language weight"] = f"{beam.language_weight:g}"
    if isinstance(beam.language_model, Path) and beam.language_model != own.language_model:
        folder = beam.language_model.resolve()
        changes["language model"] = f"{folder.name[:30]} {_folder_hash(folder)}"
    if beam.own_words != own.own_words:
        digest = hashlib.sha256(ascii(beam.own_words).encode()).hexdigest()
        changes["own words"] = f"{len(beam.own_words)} ({digest[:6]})"
    if beam.n_best != own.n_best:
        changes["n best"] = str(beam.n_best)
    return changes


@cached_until_changed(16)
def _folder_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(folder.glob("*.safetensors")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:6]
