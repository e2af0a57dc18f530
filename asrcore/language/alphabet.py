"""The symbols that networks predict. A label's position is its output unit."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_lowercase
from typing import Any, Literal

from asrcore.errors import InputError
from asrcore.store import CONFIG, ModelFolder

ENGLISH = "en"
BLANK = "_"
SPACE = " "
SILENCE = "SIL"

# ARPAbet without stress, as in CMUdict.
PHONES = (
    *("AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY"),
    *("F", "G", "HH", "IH", "IY", "JH", "K", "L", "M", "N", "NG", "OW", "OY"),
    *("P", "R", "S", "SH", "T", "TH", "UH", "UW", "V", "W", "Y", "Z", "ZH"),
)
CTC_PHONEMES = (BLANK, SPACE, *PHONES)
FRAME_PHONES = (SILENCE, *PHONES)
FRAME_UNITS = len(FRAME_PHONES)

# Numerals and signs get labels only in a corpus that has them in more of its utterances than this.
_SHARE_WITH_NUMERALS = 0.2


@dataclass(frozen=True)
class Alphabet:
    """A network's output labels, and the way between them and text.

    Label 0 writes nothing: it is CTC's blank, or a frame network's silence. Letters have the space
    as label 1. A subword that starts a word starts with a space.
    """

    labels: tuple[str, ...]
    unit: Literal["letters", "subwords", "phonemes"] = "letters"
    language: str = ENGLISH

    @classmethod
    def of(cls, folder: ModelFolder) -> "Alphabet":
        """Return the alphabet that a model was trained with."""
        if "alphabet" not in folder.config:  # format 1
            return ENGLISH_LETTERS if folder.task == "ctc" else ENGLISH_PHONES
        return folder.read(CONFIG, lambda file: cls._parse(**folder.config["alphabet"]))

    @classmethod
    def from_texts(cls, texts: Sequence[str], language: str) -> "Alphabet":
        """Return the alphabet that spells these normalised texts.

        Every letter and combining mark gets a label, however rare. "1984" does not spell what was
        said, so numerals and signs get none, unless they are how the corpus is written.
        """
        characters = set().union(*texts) - {SPACE}
        letters = set(filter(is_letter, characters))
        others = characters - letters
        with_others = sum(not others.isdisjoint(text) for text in texts)
        kept = characters if with_others > _SHARE_WITH_NUMERALS * len(texts) else letters
        return cls((BLANK, SPACE, *sorted(filter(str.isprintable, kept))), "letters", language)

    @classmethod
    def _parse(cls, labels: list[str], unit: Any, language: str) -> "Alphabet":
        if unit not in ("letters", "subwords", "phonemes") or not all(map(str.isprintable, labels)):
            raise ValueError("not an alphabet")
        return cls(tuple(labels), unit, str(language))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def blank(self) -> str:
        return self.labels[0]

    @property
    def spells(self) -> bool:
        """Whether the labels join into text. Phonemes need a lexicon for that."""
        return self.unit != "phonemes"

    def extended(self, other: "Alphabet") -> "Alphabet":
        """Return this alphabet, followed by the labels that only the other has."""
        return replace(self, labels=tuple(dict.fromkeys(self.labels + other.labels)))

    def unknown(self, text: str) -> set[str]:
        """Return the characters of `text` that no label holds."""
        return set(text) - self._characters

    def encode(self, text: str) -> list[int]:
        """Return the labels that spell `text`, taking the longest one that fits at each place."""
        if self.unit == "subwords" and text:
            text = SPACE + text
        indices, start = [], 0
        while start < len(text):
            pieces = (text[start : start + length] for length in range(self._longest, 0, -1))
            piece = next((piece for piece in pieces if piece in self._indices), None)
            if piece is None:
                raise InputError(f"the network has no output for the letter {text[start]}")
            indices.append(self._indices[piece])
            start += len(piece)
        return indices

    def decode(self, indices: Iterable[int]) -> str:
        """Return the text that these labels spell. Repeats are not merged."""
        return SPACE.join("".join(self.labels[index] for index in indices if index).split())

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels) if index}

    @cached_property
    def _characters(self) -> set[str]:
        return set("".join(self._indices))

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._indices))


def is_letter(character: str) -> bool:
    """Return whether a character spells sound: a letter, a combining mark or an apostrophe."""
    return character == "'" or unicodedata.category(character)[0] in "LM"


ENGLISH_LETTERS = Alphabet((BLANK, SPACE, "'", *ascii_lowercase))
ENGLISH_PHONEMES = Alphabet(CTC_PHONEMES, "phonemes")  # of a CTC network's second head
ENGLISH_PHONES = Alphabet(FRAME_PHONES, "phonemes")  # of a frame network
