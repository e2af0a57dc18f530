"""The synthesised clips that come with asrcore."""

from functools import cache
from pathlib import Path

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.layouts import read_corpus


@cache
def example_clips() -> list[Utterance]:
    """The trainer keeps the posteriors of the first, so that they can be replayed."""
    return read_corpus(Path(__file__).parents[1] / "examples").utterances
