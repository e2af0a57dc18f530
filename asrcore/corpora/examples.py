"""The synthesised clips that come with asrcore."""

from functools import cache
from pathlib import Path

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.layouts import read_corpus


@cache
def example_clips() -> list[Utterance]:
    """Return the clips. Training keeps its posteriors of the first, to replay them."""
    return read_corpus(Path(__file__).parents[1] / "examples").utterances
