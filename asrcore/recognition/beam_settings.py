"""What steers the decoding of words. A model's folder may hold values tuned for it."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from asrcore.errors import InputError
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.word_search.language_model import can_spell
from asrcore.store import ModelFolder

FILE = "decoder.json"
MAX_WIDTH = 1024
MAX_N_BEST = 100
MAX_OWN_WORDS = 10_000

_RANGES = {
    "width": (1, MAX_WIDTH),
    "margin": (1, 1000),
    "language_weight": (0, 20),
    "word_bonus": (-100, 100),
    "unknown_penalty": (-100, 1000),
    "letter_share": (0, 1),
    "temperature": (0.1, 100),
    "early": (-1, 1),
    "late": (-1, 1),
    "n_best": (0, MAX_N_BEST),
}


@dataclass(frozen=True)
class BeamSettings:
    """A sentence scores `acoustic + language_weight * log P(words) + word_bonus * words`."""

    CHOSEN_BY_USER: ClassVar = ("n_best", "own_words", "language_model")  # never tuned

    width: int = 128
    margin: float = 12.0  # nats behind the best token at which the search gives one up
    language_weight: float = 0.7
    word_bonus: float = 1.0
    unknown_penalty: float = 2.0  # for each word outside the vocabulary
    letter_share: float = 0.4  # of the acoustic score, when there is a phoneme head too
    temperature: float = 1.5  # divides the scores before they become shares of probability
    calibration: tuple[float, ...] = (-0.7, 0.6, 0.1, 0.1, 0.5, 0.5, 0.0, 0.0)  # see confidence.py
    early: float = 0.0  # seconds by which a word starts before its first symbol shows,
    late: float = 0.0  # and ends after its last
    n_best: int = 0
    own_words: tuple[str, ...] = ()  # from `read_own_words`
    language_model: Path | None = None  # a folder from `asrcore lm`, or else the shipped one

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"{name.replace('_', ' ')}: must be from {least} to {most}")

    @classmethod
    def of(cls, folder: ModelFolder) -> "BeamSettings":
        defaults = cls() if folder.task == "ctc" else FRAME_SETTINGS
        return folder.read_json(FILE, lambda saved: defaults._with(saved["settings"])) or defaults

    def _with(self, tuned: dict[str, Any]) -> "BeamSettings":
        calibration = tuple(map(float, tuned.pop("calibration", self.calibration)))
        if len(calibration) != len(self.calibration) or math.isnan(sum(calibration)):
            raise ValueError(calibration)
        numbers = {name: type(getattr(self, name))(tuned[name]) for name in tuned}
        return replace(self, calibration=calibration, **numbers)


# Frame classifiers count the same evidence in every frame of a phoneme, so their scores are larger.
FRAME_SETTINGS = BeamSettings(margin=30, language_weight=3, word_bonus=0, temperature=8)


def read_own_words(text: str) -> tuple[str, ...]:
    """Words and names, parted by spaces, commas or lines, as the decoder will write them."""
    if len(text) > 50 * MAX_OWN_WORDS:
        raise InputError(f"own words: more than the limit of {MAX_OWN_WORDS:,}")
    words = tuple(dict.fromkeys(as_spoken(text).split()))
    if len(words) > MAX_OWN_WORDS:
        raise InputError(f"own words: more than the limit of {MAX_OWN_WORDS:,}")
    for word in words:
        if not can_spell(word):
            raise InputError(f"own words: {word[:50]!r} is not a word of up to 40 English letters")
    return words
