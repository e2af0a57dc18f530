"""Clips to start from: synthesised ones, those that the teacher shares, and the host's corpora."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.examples import example_clips
from asrcore.corpora.files import Files
from asrcore.corpora.layouts import read_corpus
from asrcore.corpora.listing import Listing
from asrcore.corpora.names import is_recording
from asrcore.corpora.pairs import find_pairs, read_pairs
from asrcore.errors import InputError
from asrcore.files import cached_until_changed
from asrcore.sound.audio import Recording
from asrcore.store import home

SHARED_FOLDER = "ASRCORE_CLIPS"  # the environment variable that `asrcore app --clips` sets
MOST_SHARED = 200
_CLIPS_PER_CORPUS = 8


@dataclass(frozen=True)
class Example:
    utterance: Utterance
    name: str  # in links
    origin: str
    label: str
    shared: bool = True  # whether visitors get it too

    @cached_property
    def recording(self) -> Recording:
        # A copy, because a segment's samples would keep its whole file in memory.
        name = Path(self.utterance.id).name
        try:
            return Recording(self.utterance.read().samples.copy(), name)
        except InputError as error:  # visitors read this, and should not learn the server's paths
            raise InputError(str(error).replace(str(self.utterance.audio), name)) from error


def examples(with_corpora: bool) -> dict[str, Example]:
    """Return the clips by name. A corpus may be private, so its clips are not for everybody."""
    found = list(_synthesised())
    if folder := os.environ.get(SHARED_FOLDER):
        with suppress(InputError):  # the folder was checked at the start, and has changed since
            found += shared_clips(Path(folder)).clips
    if with_corpora:
        found += [clip for path in sorted(home().glob("corpora/[!.]*/")) for clip in _real(path)]
    return {example.name: example for example in found}


class SharedFolder(NamedTuple):
    clips: list[Example]
    notes: list[str]  # for the teacher: what was left out, and why


@cached_until_changed(1)
def shared_clips(folder: Path) -> SharedFolder:
    """Return every recording in the teacher's folder, with its transcript if it has one."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    recordings = [path for path in Files(folder).paths if is_recording(path)]
    if not recordings:
        raise InputError(f"{folder}: has no recordings to share")
    if len(recordings) > MOST_SHARED:
        raise InputError(
            f"{folder}: has {len(recordings):,} recordings; share at most {MOST_SHARED}"
        )
    clips, notes = _transcribed(folder)
    transcribed = {clip.audio for clip in clips}
    for path in recordings:
        name = path.relative_to(folder).as_posix()
        if not path.stat().st_size:
            notes.append(f"{name} is empty, and is left out")
        elif path not in transcribed:
            clips.append(Utterance(name, path, ""))
    offered = [
        Example(u, f"class/{u.id}", "shared by the teacher", f"Class: {u.id} {_opening(u)}".strip())
        for u in sorted(clips, key=lambda clip: clip.id)
        if u.audio.stat().st_size
    ]
    return SharedFolder(offered, notes)


def _transcribed(folder: Path) -> tuple[list[Utterance], list[str]]:
    """Return the clips that have a transcript. The folder need not be a corpus."""
    try:
        return list(read_corpus(folder, "any").utterances), []
    except InputError as error:
        why = str(error)
    # A table about something else must not hide the text files beside some of the recordings.
    listing = Listing(folder.name, Files(folder), "any", None)
    with suppress(InputError):
        read_pairs(listing, find_pairs(listing.files, only_beside=False))
        return list(listing.corpus().utterances), []
    return [], [f"No transcripts were read: {why}"]


@lru_cache
def _synthesised() -> list[Example]:
    return [
        Example(u, u.id, f"synthesised voice (Piper, {u.speaker})", f"Synthesised: {_opening(u)}")
        for u in example_clips()
    ]


@cached_until_changed(32)
def _real(path: Path) -> list[Example]:
    try:
        utterances = read_corpus(path, "any").utterances
    except InputError:
        return []  # the pages that use corpora say what is wrong with it
    origin = f"real speech from {path.name}"
    return [
        Example(u, f"corpus/{path.name}/{u.id}", origin, f"{path.name}: {_opening(u)}", False)
        for u in spread(utterances, _CLIPS_PER_CORPUS)
    ]


def _opening(utterance: Utterance) -> str:
    return shorten(utterance.text, 60, placeholder="…")
