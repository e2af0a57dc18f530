"""Turn the vocabulary of a Hugging Face CTC model into an `Alphabet`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import transformers

from asrcore.errors import InputError
from asrcore.language.alphabet import BLANK, SPACE, Alphabet

_UNKNOWN_LANGUAGE = "und"  # ISO 639's code for it
_PART_OF_A_CHARACTER = "\ufffd"


@dataclass(frozen=True)
class TokenAlphabet(Alphabet):
    """An alphabet that splits and joins text as the model's own tokenizer does."""

    split: Callable[[str], list[int]] | None = field(default=None, compare=False)
    join: Callable[[list[int]], str] | None = field(default=None, compare=False)

    def unknown(self, text: str) -> set[str]:
        if not self.split:
            return super().unknown(text)
        try:
            self.split(text)  # it may spell in bytes a character that no label holds
        except InputError:
            return super().unknown(text) or set(text)
        return set()

    def encode(self, text: str) -> list[int]:
        if self.split:
            return self.split(text)
        is_unspaced = bool(self.unknown(SPACE))  # as Chinese is written
        return super().encode(text.replace(SPACE, "") if is_unspaced else text)

    def decode(self, indices: Iterable[int]) -> str:
        if not self.join:
            return super().decode(indices)
        return SPACE.join(self.join([index for index in indices if index]).split())


def read_alphabet(
    tokenizer: Any, outputs: int, blank: int | None, language: str | None
) -> tuple[Alphabet, list[int]]:
    """Return a model's alphabet, and the label of each of its outputs.

    Outputs that write nothing, such as <s> and <unk>, all count as the blank. A vocabulary in
    capitals alone is put in lower case, and letters are sorted as in our own alphabets.
    """
    tokens = {unit: token for token, unit in tokenizer.get_vocab().items() if unit < outputs}
    has_rules = not isinstance(tokenizer, transformers.Wav2Vec2CTCTokenizer)
    silent = {blank, *tokenizer.all_special_ids}
    tokens_that_write = {unit: token for unit, token in tokens.items() if unit not in silent}
    if has_rules:
        texts = _texts_by_decoding(tokenizer, tokens_that_write)
    else:
        texts = {unit: token.replace("▁", SPACE) for unit, token in tokens_that_write.items()}
        texts |= {
            u: SPACE for u, token in tokens.items() if token == tokenizer.word_delimiter_token
        }
    texts = {unit: text for unit, text in texts.items() if text not in ("", BLANK)}
    in_capitals = "".join(texts.values()).isupper()
    if in_capitals:
        texts = {unit: text.lower() for unit, text in texts.items()}

    labels = (BLANK, *sorted(set(texts.values())))
    index_of = {label: index for index, label in enumerate(labels)}
    label_of_output = [index_of[texts.get(unit, BLANK)] for unit in range(outputs)]
    token_of_label = {label_of_output[unit]: tokens[unit] for unit in texts}

    def split(text: str) -> list[int]:
        units = tokenizer.encode(text.upper() if in_capitals else text, add_special_tokens=False)
        if not all(unit in texts for unit in units):
            raise InputError("the network has no output for some letter of the text")
        return [label_of_output[unit] for unit in units]

    def join(indices: list[int]) -> str:
        text = str(tokenizer.convert_tokens_to_string([token_of_label[i] for i in indices]))
        return text.lower() if in_capitals else text

    has_subwords = any(label.startswith(SPACE) and label != SPACE for label in labels)
    is_english = all(letter.isascii() for letter in "".join(labels) if letter.isalpha())
    alphabet = TokenAlphabet(
        labels,
        "subwords" if has_subwords else "letters",
        language or ("en" if is_english else _UNKNOWN_LANGUAGE),
        *((split, join) if has_rules else ()),
    )
    return alphabet, label_of_output


def _texts_by_decoding(tokenizer: Any, tokens: dict[int, str]) -> dict[int, str]:
    """Return what each token adds to a text. Each is decoded after another, to keep its space."""
    first = min(filter(str.isalpha, tokens.values()))  # ASCII if it can be, and so never a byte
    start = len(tokenizer.convert_tokens_to_string([first]))
    texts = {}
    for unit, token in tokens.items():
        text = tokenizer.convert_tokens_to_string([first, token])[start:]
        if _PART_OF_A_CHARACTER in text:  # a byte, which only its token can tell from the others
            text = SPACE * text.startswith(SPACE) + f"<{token.strip('<>')}>"
        texts[unit] = text
    return texts
