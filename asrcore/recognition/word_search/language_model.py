"""A language model as a folder: an n-gram, its words, and how they are pronounced."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from asrcore.decoding.beam import Floats
from asrcore.decoding.ngram.model import BOUNDARY, UNKNOWN, NGram
from asrcore.decoding.ngram.scorer import LONGEST_WORD, SPELLING_COST, SpellingTree
from asrcore.errors import InputError
from asrcore.files import write_whole
from asrcore.language.alphabet import ENGLISH_LETTERS, PHONES, SILENCE, SPACE, Alphabet
from asrcore.language.lexicon import pronunciations
from asrcore.store import SHIPPED

SHIPPED_LANGUAGE_MODEL = SHIPPED / "language-model"
FILE = "ngram.safetensors"
OWN_WORD = -7.0  # least log probability of a user's word: about one word in a thousand
_STEP = 0.08  # nats between the 256 levels to which the file rounds a log probability


@dataclass(frozen=True, eq=False)
class LanguageModel:
    ngram: NGram
    words: list[str]  # by number; the first two stand for BOUNDARY and UNKNOWN
    phones: NDArray[np.uint8]  # each pronunciation in turn: 1 + position in PHONES, then a 0
    variants: NDArray[np.uint8]  # how many pronunciations each word has
    own_words: tuple[str, ...] = ()
    _trees: dict[Alphabet, SpellingTree] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, ngram: NGram, words: list[str]) -> "LanguageModel":
        phones, variants = _pronounce(words[2:])
        return cls(ngram, words, phones, np.concatenate([np.zeros(2, np.uint8), variants]))

    def with_words(self, own_words: tuple[str, ...]) -> "LanguageModel":
        """The same model, expecting these normalised words wherever they come."""
        new = [word for word in dict.fromkeys(own_words) if word not in self.numbers]
        phones, variants = _pronounce(new)
        return replace(
            self,
            words=self.words + new,
            phones=np.concatenate([self.phones, phones]),
            variants=np.concatenate([self.variants, variants]),
            own_words=own_words,
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def floors(self) -> Floats:
        floors = np.full(len(self.words), -np.inf)
        # A long list shares out a tenth of the probability, so that it cannot drown the rest.
        share = min(OWN_WORD, np.log(0.1 / max(len(self.own_words), 1)))
        floors[[self.numbers[word] for word in self.own_words]] = share
        return floors

    def word_log_probs(self, words: Sequence[str]) -> Floats:
        """log P in nats of each word after those before it, and last of the sentence's end.

        An unknown word also pays for its spelling. An empty string starts a new sentence.
        """
        numbers = np.array([*(self.numbers.get(word, UNKNOWN) for word in words), BOUNDARY])
        known = np.where(numbers < self.ngram.vocabulary, numbers, UNKNOWN)
        log_probs = np.maximum(self.ngram.sentence(known[:-1]), self.floors[numbers])
        for i in (numbers == UNKNOWN).nonzero()[0]:
            log_probs[i] -= SPELLING_COST * len(words[i])
        return log_probs

    def tree(self, alphabet: Alphabet) -> SpellingTree:
        """Every word, spelled in a network's labels: letters or phonemes."""
        if alphabet not in self._trees:
            labels = alphabet.labels
            words = np.arange(len(self.words))
            if alphabet.spells:
                words, codes = words[2:], np.zeros(256, np.uint8)
                codes[[ord(letter) for letter in labels[2:]]] = range(2, len(labels))
                symbols = codes[np.frombuffer("\n".join([*self.words[2:], ""]).encode(), np.uint8)]
            else:
                words = words.repeat(self.variants)
                symbols = np.array([0, *map(labels.index, PHONES)], np.uint8)[self.phones]
            log_probs = self.floors.copy()
            known = slice(self.ngram.vocabulary)
            log_probs[known] = np.maximum(log_probs[known], self.ngram.unigrams)
            gap = labels.index(SPACE if SPACE in labels else SILENCE)
            self._trees[alphabet] = SpellingTree(symbols, words, log_probs[words], len(labels), gap)
        return self._trees[alphabet]

    def save(self, folder: Path) -> None:
        ngram = self.ngram
        history, word = np.divmod(ngram.keys[1:], ngram.vocabulary)
        columns = {
            "words": np.frombuffer("\n".join(self.words).encode(), np.uint8),
            "phones": self.phones,
            "variants": self.variants,
            "children": np.bincount(history, minlength=len(ngram.backoffs)),
            "word": word,
            "cost": np.rint(-ngram.log_probs / _STEP).clip(0, 255),
            "backoff": np.rint(-ngram.backoffs / _STEP).clip(0, 255),
        }
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / FILE, save(_pack(columns)))

    @classmethod
    def load(cls, folder: Path) -> "LanguageModel":
        try:
            column = _unpack(load((folder / FILE).read_bytes()))
            words = column["words"].tobytes().decode().split("\n")
            log_probs, backoffs = (
                column[name] * np.float32(-_STEP) for name in ("cost", "backoff")
            )
            ngram = NGram(column["children"], column["word"], log_probs, backoffs)
            return cls(ngram, words, column["phones"], column["variants"])
        except (OSError, SafetensorError, zlib.error, KeyError, ValueError) as error:
            raise InputError(
                f"{folder}: {FILE} is missing or damaged; `asrcore lm` builds one"
            ) from error


@lru_cache(maxsize=4)
def language_model(folder: Path | None = None, own_words: tuple[str, ...] = ()) -> LanguageModel:
    """The model in this folder, or else the shipped one."""
    if own_words:
        return _load(folder).with_words(own_words)
    return _load(folder)


def can_spell(word: str) -> bool:
    return len(word) <= LONGEST_WORD and SPACE not in word and not ENGLISH_LETTERS.unknown(word)


@lru_cache(maxsize=2)
def _load(folder: Path | None) -> LanguageModel:
    return LanguageModel.load(folder or SHIPPED_LANGUAGE_MODEL)


def _pronounce(words: list[str]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    code = {phone: i for i, phone in enumerate(PHONES, 1)}
    ways = [[p for p in pronunciations(word) if 0 < len(p) <= LONGEST_WORD] for word in words]
    phones = [c for way in ways for p in way for c in (*map(code.__getitem__, p), 0)]
    return np.array(phones, np.uint8), np.array(list(map(len, ways)), np.uint8)


def _pack(columns: dict[str, NDArray]) -> dict[str, NDArray[np.uint8]]:
    """Deflate each byte of a column of whole numbers apart: high bytes are nearly all zero."""
    packed = {}
    for name, values in columns.items():
        for byte in range(max(1, (int(values.max(initial=0)).bit_length() + 7) // 8)):
            plane = (values.astype(np.uint32) >> 8 * byte).astype(np.uint8)
            packed[f"{name}.{byte}"] = np.frombuffer(zlib.compress(plane.tobytes()), np.uint8)
    return packed


def _unpack(packed: dict[str, NDArray[np.uint8]]) -> dict[str, NDArray]:
    columns: dict[str, NDArray] = {}
    for key in sorted(packed, reverse=True):  # high bytes first
        name, plane = (
            key.partition(".")[0],
            np.frombuffer(zlib.decompress(packed[key].data), np.uint8),
        )
        if name in columns:
            column = columns[name] = columns[name].astype(np.int32, copy=False)
            column <<= 8
            column |= plane
        else:
            columns[name] = plane
    return columns
