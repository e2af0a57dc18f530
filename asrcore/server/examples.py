"""Clips to start from: synthesised ones, and real speech once the user has a corpus."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from textwrap import shorten

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.files import cached_until_changed
from asrcore.sound.audio import Recording
from asrcore.store import home

_CLIPS_PER_CORPUS = 8


@dataclass(frozen=True)
class Example:
    utterance: Utterance
    origin: str
    label: str

    @cached_property
    def recording(self) -> Recording:
        # A copy, because a segment's samples would keep its whole file in memory.
        return Recording(self.utterance.read().samples.copy(), Path(self.utterance.id).name)


def examples(with_corpora: bool) -> dict[str, Example]:
    """Return the clips by label. A corpus may be private, so its clips are not for everybody."""
    corpora = sorted(home().glob("corpora/[!.]*/")) if with_corpora else []
    real = [example for path in corpora for example in _real(path)]
    return {example.label: example for example in (*_synthesised(), *real)}


@lru_cache
def _synthesised() -> list[Example]:
    return [
        Example(u, f"synthesised voice (Piper, {u.speaker})", f"Synthesised: {_opening(u)}")
        for u in example_clips()
    ]


@cached_until_changed(32)
def _real(path: Path) -> list[Example]:
    try:
        utterances = read_corpus(path, "any").utterances
    except InputError:
        return []  # the pages that use corpora say what is wrong with it
    return [
        Example(u, f"real speech from {path.name}", f"{path.name}: {_opening(u)}")
        for u in spread(utterances, _CLIPS_PER_CORPUS)
    ]


def _opening(utterance: Utterance) -> str:
    return shorten(utterance.text, 60, placeholder="…")
