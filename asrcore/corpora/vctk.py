"""VCTK: speakers' folders in `txt/`, and in `wav48/` (0.80) or `wav48_silence_trimmed/` (0.92)."""

import re
from pathlib import Path

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.listing import Listing
from asrcore.corpora.names import is_recording

_AUDIO_FOLDERS = ("wav48", "wav48_silence_trimmed")
_SPEAKER_FIELDS = ("age", "gender", "accent", "region")


def find_vctk(files: Files) -> list[Path]:
    """Return the transcripts, each of which is in a file of its own."""
    roots = {path.parents[2] for path in _recordings(files)}
    return [
        path
        for path in files.paths
        if path.suffix == ".txt" and path.parts[-3:-2] == ("txt",) and path.parents[2] in roots
    ]


def read_vctk(listing: Listing, transcripts: list[Path]) -> None:
    files = listing.files
    takes: dict[str, list[Path]] = {}  # of each sentence, the first microphone's first
    for path in _recordings(files):
        takes.setdefault(re.sub(r"_mic\d$", "", path.stem), []).append(path)
    speakers = _speaker_fields(files, transcripts[0].parents[2] / "speaker-info.txt")

    spares = 0
    for transcript in transcripts:
        key, speaker = transcript.stem, transcript.parent.name
        if key not in takes:
            listing.leave_out(key, "no recording")
            continue
        audio, *others = takes[key]
        text, fields = files.text(transcript).strip(), speakers.get(speaker.lstrip("p"), {})
        listing.add(Utterance(key, audio, text, speaker, origin=str(transcript), fields=fields))
        spares += len(others)
        for other in others:
            listing.account_for(other)
    if spares:
        listing.notes.append(f"read one microphone, and not the second's {spares:,} recordings")


def _recordings(files: Files) -> list[Path]:
    return [
        path
        for path in files.paths
        if len(path.parts) > 2 and path.parts[-3] in _AUDIO_FOLDERS and is_recording(path)
    ]


def _speaker_fields(files: Files, path: Path) -> dict[str, dict[str, str]]:
    """Read lines such as `p225  23  F  English  Southern England  (a remark)`, by number."""
    speakers = {}
    for line in files.text(path).splitlines()[1:] if files.has(path) else ():
        if words := line.partition("(")[0].split():
            speaker, *facts = words
            facts[3:] = [" ".join(facts[3:])]
            speakers[speaker.lstrip("p")] = dict(zip(_SPEAKER_FIELDS, facts, strict=False))
    return speakers
