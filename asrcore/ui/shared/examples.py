"""Clips to start from: synthesised ones, and real speech once the user has a corpus."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from textwrap import shorten

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.sound.audio import Recording
from asrcore.store import home
from asrcore.ui.shared.visitors import is_host

_CLIPS_PER_CORPUS = 8


@dataclass(frozen=True)
class Example:
    utterance: Utterance
    origin: str
    label: str

    @cached_property
    def recording(self) -> Recording:
        return Recording(self.utterance.read().samples, Path(self.utterance.id).name)


def examples() -> dict[str, Example]:
    """By label. A corpus may be private, so only the host is offered its clips."""
    corpora = sorted(home().glob("corpora/[!.]*/")) if is_host() else []
    real = [example for path in corpora for example in _real(path, path.stat().st_mtime)]
    return {example.label: example for example in (*_synthesised(), *real)}


@lru_cache
def _synthesised() -> list[Example]:
    return [
        Example(u, f"synthesised voice (Piper, {u.speaker})", f"Synthesised: {_opening(u)}")
        for u in example_clips()
    ]


@lru_cache(maxsize=32)
def _real(path: Path, changed: float) -> list[Example]:
    try:
        utterances = read_corpus(path).utterances
    except InputError:
        return []  # not a corpus, or not yet: the pages that use corpora say why
    return [
        Example(u, f"real speech from {path.name}", f"{path.name}: {_opening(u)}")
        for u in spread(utterances, _CLIPS_PER_CORPUS)
    ]


def _opening(utterance: Utterance) -> str:
    return shorten(utterance.text, 60, placeholder="…")
