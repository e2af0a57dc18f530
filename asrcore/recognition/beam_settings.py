"""The settings of the word search. A model's folder may hold values tuned for it."""

import math
import re
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import regex

from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH, Alphabet
from asrcore.language.sentences import vocabulary_words
from asrcore.recognition.word_search.language_model import FILE as LANGUAGE_MODEL_FILE
from asrcore.recognition.word_search.language_model import LanguageModel, can_spell
from asrcore.store import ModelFolder

FILE = "decoder.json"
ATTENTION_FILE = "attention.json"  # a model that has it uses the attention decoder by default
MAX_WIDTH = 1024
MAX_N_BEST = 100
MAX_OWN_WORDS = 10_000

# A user chooses these for each run, and the language is the alphabet's.
_NOT_SAVED = ("n_best", "own_words", "language_model", "language")
_EDGE_PUNCTUATION = regex.compile(r"^\W+|\W+$")  # unlike `re`, it counts vowel signs as letters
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

    width: int = 128  # tokens kept at each step
    margin: float = 12.0  # nats behind the best token at which the search prunes one
    language_weight: float = 0.7
    word_bonus: float = 1.0
    unknown_penalty: float = 2.0  # for each word outside the vocabulary
    letter_share: float = 0.4  # of the acoustic score, when there is a phoneme head too
    temperature: float = 1.5  # divides the scores before they become posteriors of words
    calibration: tuple[float, ...] = (-0.7, 0.6, 0.1, 0.1, 0.5, 0.5, 0.0, 0.0)  # see confidence.py
    early: float = 0.0  # seconds by which a word starts before its first symbol
    late: float = 0.0  # seconds by which it ends after its last symbol
    n_best: int = 0  # readings to return for each passage
    own_words: tuple[str, ...] = ()  # from `read_own_words`
    # A folder from `asrcore lm`, or a model that is only in memory, or else the usual one.
    language_model: Path | LanguageModel | None = None
    language: str = ENGLISH  # the model's; own words are normalised by its rules

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                setting = "beam width" if name == "width" else name.replace("_", " ")
                raise InputError(f"{setting}: must be from {least} to {most}")
        _ = self.spoken_own_words  # refuses those that the language cannot have

    @property
    def spoken_own_words(self) -> tuple[str, ...]:
        """The own words as the beam search writes them."""
        return _spoken(self.own_words, self.language) if self.own_words else ()

    def completed_by(self, own: "BeamSettings") -> "BeamSettings":
        """Return these settings in a model's `own` language, by default with its language model."""
        language_model = self.language_model or own.language_model
        return replace(self, language=own.language, language_model=language_model)

    @classmethod
    def of(cls, folder: ModelFolder) -> "BeamSettings":
        """Return the settings saved in a model's folder, or else the defaults for its task."""
        language = Alphabet.of(folder).language
        defaults = FRAME_SETTINGS if folder.task == "frames" else cls()
        if language != ENGLISH:
            defaults = replace(OTHER_LANGUAGE_SETTINGS, language=language)
        if (folder.path / LANGUAGE_MODEL_FILE).exists():
            defaults = replace(defaults, language_model=folder.path)
        return folder.read_json(FILE, lambda saved: defaults._parse(saved["settings"])) or defaults

    def to_save(self) -> dict[str, Any]:
        """Return the settings that belong in a model's folder."""
        return {name: value for name, value in asdict(self).items() if name not in _NOT_SAVED}

    def _parse(self, saved: dict[str, Any]) -> "BeamSettings":
        """Return these settings with the saved ones in their place, each of its proper type."""
        calibration = tuple(map(float, saved.pop("calibration", self.calibration)))
        if len(calibration) != len(self.calibration) or math.isnan(sum(calibration)):
            raise ValueError(calibration)
        numbers = {name: type(getattr(self, name))(value) for name, value in saved.items()}
        return replace(self, calibration=calibration, **numbers)


# Frame classifiers count the same evidence in every frame of a phoneme, so their scores are larger.
FRAME_SETTINGS = BeamSettings(margin=30, language_weight=3, word_bonus=0, temperature=8)
# A language model of a corpus's own transcripts is small and lacks many words, so it has less say.
OTHER_LANGUAGE_SETTINGS = BeamSettings(language_weight=0.45, word_bonus=0.5, unknown_penalty=0)


def read_own_words(text: str) -> tuple[str, ...]:
    """Return the words of a list parted by spaces, commas or lines, spelled as they were typed."""
    if len(text) > 50 * MAX_OWN_WORDS:
        raise InputError(f"own words: more than the limit of {MAX_OWN_WORDS:,}")
    typed = (_EDGE_PUNCTUATION.sub("", word) for word in re.split(r"[\s,;，、،]+", text))
    words = tuple(dict.fromkeys(filter(None, typed)))
    if len(words) > MAX_OWN_WORDS:
        raise InputError(f"own words: more than the limit of {MAX_OWN_WORDS:,}")
    _spoken(words, "und")  # refuses what no language could have; "und" is an undetermined one
    return words


@lru_cache(maxsize=8)
def _spoken(words: tuple[str, ...], language: str) -> tuple[str, ...]:
    parts = (part for word in words for part in vocabulary_words(word, language))
    spoken = tuple(dict.fromkeys(parts))
    for word in spoken:
        if not can_spell(word, language):
            letters = "English letters" if language == ENGLISH else "letters"
            raise InputError(f"own words: {word[:50]!r} is not a word of up to 40 {letters}")
    return spoken
