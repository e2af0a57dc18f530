"""Kaldi's data folder: `wav.scp` and `text`, and perhaps `segments` and files on the speakers."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from asrcore.corpora.account import abridged
from asrcore.corpora.corpus import Utterance
from asrcore.corpora.files import Files
from asrcore.corpora.listing import Listing
from asrcore.corpora.tables import keyed_lines
from asrcore.corpora.times import is_open_end, seconds
from asrcore.errors import InputError

RECORDINGS = "wav.scp"

# Commands in a wav.scp are never run. These two only unpack a file that we can read ourselves.
_PLAIN_PIPE = re.compile(
    r"\S*(?:flac(?: +-[cds]+)+|sph2pipe(?: +-f +(?:wav|rif)| +-p| +-c +(?P<side>[12]))+)"
    r" +(?P<file>\S+) *\|"
)


class Line(NamedTuple):
    origin: str
    value: str


class Segment(NamedTuple):
    recording: str
    start: float = 0.0
    end: float | None = None
    channel: int | None = None


def find_kaldi(files: Files) -> list[Path]:
    """Return each data folder's wav.scp. Those in folders below it list parts of the same."""
    folders = {path.parent for path in files.paths if path.name == RECORDINGS}
    return [folder / RECORDINGS for folder in sorted(folders) if folders.isdisjoint(folder.parents)]


def read_kaldi(listing: Listing, sources: list[Path]) -> None:
    if len(sources) > 1:
        names = abridged([listing.files.name(path.parent) for path in sources], 8)
        raise InputError(f"{listing.name}: holds several data folders ({names}); give only one")
    files, folder = listing.files, sources[0].parent
    recordings, texts = _read_lines(files, sources[0]), _read_lines(files, folder / "text")
    if files.has(folder / "segments"):
        lines = _read_lines(files, folder / "segments")
        segments, listed_in = {key: _segment(line) for key, line in lines.items()}, "segments"
    else:
        segments, listed_in = {key: Segment(key) for key in recordings}, RECORDINGS
    speakers = _read_optional(files, folder / "utt2spk")
    of_speakers = {
        name: _read_optional(files, folder / f"spk2{name}") for name in ("gender", "age", "accent")
    }
    of_utterances = {
        name: _read_optional(files, folder / f"utt2{name}") for name in ("lang", "accent")
    }

    added = set()
    for key, (origin, text) in texts.items():
        segment = segments.get(key)
        if segment is None:
            listing.leave_out(key, f"not in {listed_in}")
        elif segment.recording not in recordings:
            listing.leave_out(key, f"its recording is not in {RECORDINGS}")
        elif segment.end is not None and segment.end <= segment.start:
            listing.leave_out(key, "its end is not after its start")
        else:
            audio, side = _recording(files, folder, recordings[segment.recording])
            speaker = speakers.get(key, "")
            fields = {
                name: known[speaker] for name, known in of_speakers.items() if speaker in known
            }
            fields |= {name: known[key] for name, known in of_utterances.items() if key in known}
            utterance = Utterance(
                key, audio, text, speaker, segment.start, segment.end, origin, fields
            )
            listing.add(utterance, segment.channel if side is None else side)
            added.add(segment.recording)

    cut_up = {segment.recording for segment in segments.values()}
    untranscribed = [key for key in segments if key not in texts]
    for key in [*untranscribed, *(key for key in recordings if key not in cut_up)]:
        listing.leave_out(key, "no transcript")
    # What wav.scp lists has been reported by its id, and should not be again by its file's name.
    for key in recordings.keys() - added:
        with suppress(InputError):
            listing.account_for(_recording(files, folder, recordings[key])[0])


def _read_lines(files: Files, path: Path) -> dict[str, Line]:
    lines: dict[str, Line] = {}
    for origin, key, value in keyed_lines(files.text(path), path):
        if key in lines:
            raise InputError(f"{origin}: {key} is also in {lines[key].origin}")
        lines[key] = Line(origin, value)
    return lines


def _read_optional(files: Files, path: Path) -> dict[str, str]:
    lines = keyed_lines(files.text(path), path) if files.has(path) else ()
    return {key: value for _, key, value in lines}


def _segment(line: Line) -> Segment:
    """Read `recording start end [channel]`. Channels count from 0, and -1 names none."""
    recording, *numbers = line.value.split() or [""]
    channel = numbers.pop() if len(numbers) == 3 else "-1"
    if len(numbers) != 2 or not re.fullmatch(r"-1|[0-9]+", channel):
        expected = "an utterance, a recording, a start, an end and perhaps a channel's number"
        raise InputError(f"{line.origin}: expected {expected}")
    start, end = numbers
    return Segment(
        recording,
        seconds(start, line.origin),
        None if is_open_end(end) else seconds(end, line.origin),
        None if channel == "-1" else int(channel),
    )


def _recording(files: Files, folder: Path, line: Line) -> tuple[Path, int | None]:
    """Return the file of a line in wav.scp, and the channel that its command picks, if any."""
    name, channel = line.value, None
    if pipe := _PLAIN_PIPE.fullmatch(name):
        name, channel = pipe["file"], int(pipe["side"]) - 1 if pipe["side"] else None
    elif name.endswith("|"):
        raise InputError(f"{line.origin}: a command, and asrcore runs none; give the file's path")
    # Kaldi's paths start from the recipe's folder, which is usually one or two levels up.
    folders = [folder, folder.parent, folder.parent.parent]
    return files.find_audio(name, folders, line.origin), channel
