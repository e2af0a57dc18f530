"""Choose a file's sound track and decode it with PyAV."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from typing import Any, BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from asrcore.errors import InputError
from asrcore.sound.damage import DamageCheck, is_mp4, is_short_wav
from asrcore.sound.repair.steps import repair_block
from asrcore.sound.samples import SAMPLE_RATE, Samples
from asrcore.sound.timeline import Gap, Timeline

_BLOCK = 60 * SAMPLE_RATE  # mixed to mono at a time, so that six channels take no more memory

# Containers that hold their own sound. Playlists and concat scripts would open other files.
_CONTAINERS = (
    "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,"
    "nistsphere,ogg,w64,wav,wv"
)
# PyAV 18 fails on tags that are not UTF-8 unless told not to; 19 dropped the argument.
_LENIENT_TAGS: Any = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


class TooLongError(InputError):
    """A recording lasts longer than its reader allows."""


class Track(NamedTuple):
    """A decoded sound track."""

    samples: Samples  # mono at `SAMPLE_RATE`, with the gaps still closed
    gaps: list[Gap]
    damaged: bool
    others: tuple[str, ...]  # the names of the file's other sound tracks


def read_track(file: BinaryIO, longest: float) -> Track:
    """Decode the default track, or the next if it is silent, as screen recorders' often are."""
    if not file.read(1):
        raise InputError("the file is empty")
    track = None
    try:
        for number in _track_numbers(file):
            _check_length_by_packets(file, number, longest)
            track = None  # frees a silent track's samples
            track = _decode(file, number, longest)
            if track.samples.any():
                break
    except av.FFmpegError as error:
        if is_mp4(file):
            cause = "cut off or damaged, and without its index an MP4 or M4A cannot be read"
            raise InputError(cause) from error
        raise InputError("not an audio file, or too damaged to read") from error
    if not track or not len(track.samples):
        raise InputError("the file holds no sound that can be read")
    return track


def _open(file: BinaryIO) -> InputContainer:
    file.seek(0)
    return av.open(file, "r", container_options={"format_whitelist": _CONTAINERS}, **_LENIENT_TAGS)


def _track_numbers(file: BinaryIO) -> list[int]:
    """Return the numbers of the sound tracks that FFmpeg can decode, the default first."""
    with _open(file) as container:
        streams, default = container.streams.audio, container.streams.best("audio")
        if not streams:
            raise InputError("the file has no sound track")
        numbers = [number for number, stream in enumerate(streams) if stream.codec_context]
        return sorted(numbers, key=lambda number: streams[number] is not default)


def _track_name(number: int, stream: av.AudioStream) -> str:
    language = stream.language or "und"  # "und" is the code for an undetermined language
    known = language.isalpha() and language != "und"
    return f"track {number + 1} ({language})" if known else f"track {number + 1}"


def _check_length(seconds: float, longest: float) -> None:
    if seconds > longest:
        limit = f"{longest / 3600:.3g} h" if longest >= 3600 else f"{longest:.0f} s"
        raise TooLongError(f"longer than the limit of {limit}")


def _check_length_by_packets(file: BinaryIO, number: int, longest: float) -> None:
    """Refuse a long track by adding up its packets, which is far quicker than decoding them.

    A header alone cannot refuse it: a short segment may state the length of its whole source.
    """
    with _open(file) as container, suppress(av.FFmpegError):
        if container.duration and container.duration / av.time_base <= longest:
            return
        seconds = 0.0
        for packet in container.demux(container.streams.audio[number]):
            if packet.duration:
                seconds += packet.duration * float(packet.time_base)
                _check_length(seconds, longest)


def _decode(file: BinaryIO, number: int, longest: float) -> Track:
    samples = np.zeros(0, np.float32)
    with _open(file) as container:
        streams = container.streams.audio
        others = tuple(_track_name(i, other) for i, other in enumerate(streams) if i != number)
        stream = streams[number]
        timeline, damage = Timeline(container, stream), DamageCheck(container, stream)
        for block in _mono_blocks(_frames(container, stream, timeline, damage)):
            start = len(samples)
            # Growing in place needs no second copy, as joining the blocks would.
            samples.resize(start + len(block), refcheck=False)
            samples[start:] = block
            _check_length(len(samples) / SAMPLE_RATE, longest)  # the header may have been wrong
    gaps = timeline.gaps()
    _check_length((len(samples) + sum(gap.length for gap in gaps)) / SAMPLE_RATE, longest)
    damaged = damage.is_damaged(timeline.end, gaps) or is_short_wav(file)
    return Track(samples, gaps, damaged, others)


def _frames(
    container: InputContainer, stream: av.AudioStream, timeline: Timeline, damage: DamageCheck
) -> Iterator[av.AudioFrame]:
    """Yield the frames that can be decoded, and report on them to `timeline` and `damage`."""
    try:
        for packet in container.demux():
            timeline.add_packet(packet)
            damage.add_packet(packet)
            if packet.stream is not stream:
                continue
            try:
                for frame in stream.decode(packet):
                    timeline.add_frame(frame)
                    yield frame
            except av.FFmpegError:
                # A segment may begin with the rest of a packet from the segment before it.
                damage.failed |= timeline.decoded_seconds > 0
    except av.FFmpegError:
        damage.failed = True


def _mono_blocks(frames: Iterable[av.AudioFrame]) -> Iterator[Samples]:
    """Yield the frames' sound at `SAMPLE_RATE`, repaired and mixed to mono."""
    # Joined files can change rate or channels midway, so each run has a resampler of its own.
    runs = groupby(frames, lambda f: (f.rate, f.layout, f.format.bits, f.format.name))
    for (rate, _, bits, _), run in runs:
        resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=_BLOCK)
        for frame in chain(run, [None]):
            for block in resampler.resample(frame):
                channels: Any = block.to_ndarray().reshape(block.samples, -1).T
                names = [channel.name for channel in block.layout.channels]
                yield repair_block(channels, names, rate, bits)
