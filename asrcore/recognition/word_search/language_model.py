"""A language model as a folder: an n-gram, its words, and for English how they sound."""

import sys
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
from asrcore.files import cached_until_changed, write_whole
from asrcore.language.alphabet import ENGLISH, ENGLISH_LETTERS, PHONES, SILENCE, SPACE, Alphabet
from asrcore.language.lexicon import pronunciations
from asrcore.store import SHIPPED

SHIPPED_LANGUAGE_MODEL = SHIPPED / "language-model"
FILE = "ngram.safetensors"
OWN_WORD = -7.0  # least log probability of a user's word: about one word in a thousand
_STEP = 0.08  # nats between the 256 levels to which the file rounds a log probability
_MOST_TREE_CELLS = 200_000_000  # letters of all words times labels; Korean would pass it


@dataclass(frozen=True, eq=False)
class LanguageModel:
    ngram: NGram
    words: list[str]  # by number; the first two stand for BOUNDARY and UNKNOWN
    phones: NDArray[np.uint8]  # each pronunciation in turn: 1 + position in PHONES, then a 0
    variants: NDArray[np.uint8]  # how many pronunciations each word has
    own_words: tuple[str, ...] = ()
    language: str = ENGLISH
    _trees: dict[Alphabet, SpellingTree] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, ngram: NGram, words: list[str], language: str = ENGLISH) -> "LanguageModel":
        """Return the model of this n-gram, with the lexicon's pronunciations of its words."""
        phones, variants = _pronounce(words[2:], language)
        variants = np.concatenate([np.zeros(2, np.uint8), variants])
        return cls(ngram, words, phones, variants, language=language)

    def with_words(self, own_words: tuple[str, ...]) -> "LanguageModel":
        """Return a copy of the model that expects these normalised words wherever they come."""
        new = [word for word in dict.fromkeys(own_words) if word not in self.numbers]
        phones, variants = _pronounce(new, self.language)
        return replace(
            self,
            words=self.words + new,
            phones=np.concatenate([self.phones, phones]),
            variants=np.concatenate([self.variants, variants]),
            own_words=own_words,
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Return each word's position in `words`."""
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def floors(self) -> Floats:
        """Return the least log probability of each word. Only the user's own words have one."""
        floors = np.full(len(self.words), -np.inf)
        # A long list shares out a tenth of the probability, so that it cannot drown the rest.
        share = min(OWN_WORD, np.log(0.1 / max(len(self.own_words), 1)))
        floors[[self.numbers[word] for word in self.own_words]] = share
        return floors

    def word_log_probs(self, words: Sequence[str]) -> Floats:
        """Return log P in nats of each word after those before it, and then of the sentence's end.

        An unknown word also pays for its spelling. An empty string starts a new sentence.
        """
        numbers = np.array([*(self.numbers.get(word, UNKNOWN) for word in words), BOUNDARY])
        known = np.where(numbers < self.ngram.vocabulary, numbers, UNKNOWN)
        log_probs = np.maximum(self.ngram.sentence(known[:-1]), self.floors[numbers])
        for i in (numbers == UNKNOWN).nonzero()[0]:
            log_probs[i] -= SPELLING_COST * len(words[i])
        return log_probs

    def tree(self, alphabet: Alphabet) -> SpellingTree:
        """Return the prefix tree of every word, spelled in a network's letters or phonemes."""
        if alphabet not in self._trees:
            self._trees[alphabet] = self._build_tree(alphabet)
        return self._trees[alphabet]

    def _build_tree(self, alphabet: Alphabet) -> SpellingTree:
        # `symbols` holds the labels of one spelling after another, each closed by a 0, and
        # `words` says which word each spelling belongs to.
        labels = alphabet.labels
        if alphabet.spells:
            words, symbols = self._spell(labels)
        else:
            words = np.arange(len(self.words)).repeat(self.variants)
            label_of_phone = np.array([0, *map(labels.index, PHONES)], np.uint8)
            symbols = label_of_phone[self.phones]
        log_probs = self.floors.copy()
        known = slice(self.ngram.vocabulary)
        log_probs[known] = np.maximum(log_probs[known], self.ngram.unigrams)
        gap = labels.index(SPACE if SPACE in labels else SILENCE)
        return SpellingTree(symbols, words, log_probs[words], len(labels), gap)

    def _spell(self, labels: Sequence[str]) -> tuple[NDArray[np.intp], NDArray]:
        """Return the words that these letters can spell, and their labels, each closed by a 0."""
        lines = "\n".join([*self.words[2:], ""])
        characters = np.frombuffer(lines.encode("utf-32-le"), np.uint32)
        label_of_character = np.zeros(sys.maxunicode + 1, np.uint16)
        label_of_character[[ord(letter) for letter in labels[2:]]] = range(2, len(labels))
        symbols = label_of_character[characters]

        is_end = characters == ord("\n")
        ends = is_end.nonzero()[0]
        words, lengths = np.arange(2, len(self.words)), np.diff(ends, prepend=-1)
        # The tree has a cell for every label at every node. The commonest words come first.
        kept = (ends * len(labels) <= _MOST_TREE_CELLS) | np.isfinite(self.floors[2:])
        kept[ends.searchsorted(((symbols == 0) & ~is_end).nonzero()[0])] = False
        if not kept.any():
            raise InputError("the network's letters spell no word of this language model")
        return words[kept], symbols[kept.repeat(lengths)]

    def save(self, folder: Path) -> None:
        """Write the model into a folder, with its log probabilities rounded to one byte each."""
        ngram = self.ngram
        history, word = np.divmod(ngram.keys[1:], ngram.vocabulary)
        columns = {
            "words": np.frombuffer("\n".join(self.words).encode(), np.uint8),
            "language": np.frombuffer(self.language.encode(), np.uint8),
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
        """Read the model that `save` wrote into this folder."""
        try:
            column = _unpack(load((folder / FILE).read_bytes()))
            words = column["words"].tobytes().decode().split("\n")
            log_probs = column["cost"] * np.float32(-_STEP)
            backoffs = column["backoff"] * np.float32(-_STEP)
            ngram = NGram(column["children"], column["word"], log_probs, backoffs)
            # Files of format 1 name no language.
            language = column["language"].tobytes().decode() if "language" in column else ENGLISH
            return cls(ngram, words, column["phones"], column["variants"], language=language)
        except (OSError, SafetensorError, zlib.error, KeyError, ValueError) as error:
            raise InputError(
                f"{folder}: {FILE} is missing or damaged; `asrcore lm` builds one"
            ) from error


def language_model(
    source: Path | LanguageModel | None = None, own_words: tuple[str, ...] = ()
) -> LanguageModel:
    """Return this model, or the one in this folder, or the shipped one, with the user's words."""
    source = source or SHIPPED_LANGUAGE_MODEL
    model = source if isinstance(source, LanguageModel) else _load(source / FILE)
    return _with_words(model, own_words) if own_words else model


def can_spell(word: str, language: str = ENGLISH) -> bool:
    """Return whether a word can be in the vocabulary: it is short and, in English, of a to z."""
    is_foreign = language == ENGLISH and ENGLISH_LETTERS.unknown(word)
    return len(word) <= LONGEST_WORD and SPACE not in word and not is_foreign


@cached_until_changed(2)
def _load(file: Path) -> LanguageModel:
    return LanguageModel.load(file.parent)


@lru_cache(maxsize=4)
def _with_words(model: LanguageModel, own_words: tuple[str, ...]) -> LanguageModel:
    return model.with_words(own_words)


def _pronounce(words: list[str], language: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Return the `phones` and the `variants` of a `LanguageModel` with these words."""
    if language != ENGLISH:  # its words are only ever spelled
        return np.zeros(0, np.uint8), np.zeros(len(words), np.uint8)
    code = {phone: i for i, phone in enumerate(PHONES, 1)}
    phones, variants = [], []
    for word in words:
        usable = [found for found in pronunciations(word) if 0 < len(found) <= LONGEST_WORD]
        variants.append(len(usable))
        for pronunciation in usable:
            phones += [code[phone] for phone in pronunciation]
            phones.append(0)
    return np.array(phones, np.uint8), np.array(variants, np.uint8)


def _pack(columns: dict[str, NDArray]) -> dict[str, NDArray[np.uint8]]:
    """Compress columns of whole numbers, each byte apart, since high bytes are nearly all zero."""
    packed = {}
    for name, values in columns.items():
        bits = max(int(values.max(initial=0)).bit_length(), 1)
        for byte in range((bits + 7) // 8):
            plane = (values.astype(np.uint32) >> 8 * byte).astype(np.uint8)
            packed[f"{name}.{byte}"] = np.frombuffer(zlib.compress(plane.tobytes()), np.uint8)
    return packed


def _unpack(packed: dict[str, NDArray[np.uint8]]) -> dict[str, NDArray]:
    """Return the columns that `_pack` compressed."""
    columns: dict[str, NDArray] = {}
    for key in sorted(packed, reverse=True):  # high bytes first
        name = key.partition(".")[0]
        plane = np.frombuffer(zlib.decompress(packed[key].data), np.uint8)
        if name in columns:
            columns[name] = columns[name].astype(np.int32, copy=False)
            columns[name] <<= 8
            columns[name] |= plane
        else:
            columns[name] = plane
    return columns
