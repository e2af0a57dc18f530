"""Tell a corpus's training, validation and test parts by their names, and choose among them."""

import re
from collections.abc import Iterable

from asrcore.corpora.account import abridged
from asrcore.errors import InputError

ANY_SPLIT = "any"  # for a caller that only wants some clips: the first split will do

# In this order, because Common Voice 1 calls its training set cv-valid-train.
_SPLIT_WORDS = {
    "train": "train|training",
    "test": "test|testing|eval|evaluation|held.?out",
    "dev": "dev|devel|development|val|valid|validation",
}
_USES = {"train": "training", "dev": "validation", "test": "testing"}


def split_of(name: str) -> str | None:
    """Return "train", "dev" or "test" for a name such as `train_si284` or `dev-clean`."""
    for split, words in _SPLIT_WORDS.items():
        if re.search(rf"(?<![a-z])({words})(set)?(?![a-z])", name.lower()):
            return split
    return None


def split_name(names: Iterable[str]) -> str:
    """Return the first of these names that is a split's, or else an empty string."""
    return next(filter(split_of, names), "")


def choose_split(names: list[str], split: str, corpus: str) -> list[str]:
    """Return which of a corpus's several parts serve as `split`. An empty name is "the rest".

    Training may take several. Scores must be of one known part, so any doubt is refused.
    """
    splits = list(filter(None, names))
    if split == ANY_SPLIT:
        return splits[:1]
    if len(splits) == 1:  # it could be a speaker called Val, or the word "train"
        raise InputError(
            f"{corpus}: {splits[0]} looks like a split, and the rest does not; "
            f"give only the part to use, or rename {splits[0]} to read everything"
        )
    wanted = [name for name in splits if split_of(name) == split]
    if len(wanted) == 1 or (wanted and split == "train"):
        return wanted
    how_many = "more than one" if wanted else "none"
    raise InputError(
        f"{corpus}: holds the splits {abridged(splits, 8)}, and {how_many} is for "
        f"{_USES.get(split, split)}; give only the one to use"
    )
