"""The only audio loader: any common file in, 16 kHz mono out."""

import io
import wave
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from asrcore.errors import InputError
from asrcore.sound.headers import is_mp4, lacks_its_end, stated_seconds
from asrcore.sound.repair.channels import to_mono
from asrcore.sound.repair.clipping import clipping_level, declip
from asrcore.sound.repair.spectra import without_rounding_noise
from asrcore.sound.samples import SAMPLE_RATE, Samples

MAX_SECONDS = 3 * 3600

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


@dataclass(frozen=True, eq=False)
class Recording:
    """Mono samples between -1 and 1 at `SAMPLE_RATE`."""

    samples: Samples
    name: str = "recording"
    cut_off: bool = False  # the file was damaged or ended early, and this is its good part
    declipped: bool = False  # it was recorded far too loud, and its peaks have been restored

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    @property
    def notices(self) -> list[str]:
        """Return what a user should know of how the file was read, as lines to follow its name."""
        lines = {
            "damaged or cut off; this is its good part": self.cut_off,
            "too loud and clipped; its peaks were restored": self.declipped,
        }
        return [line for line, applies in lines.items() if applies]


def read_audio(
    source: str | Path | bytes, name: str | None = None, longest_seconds: float = MAX_SECONDS
) -> Recording:
    """Read a file, or its bytes, by content. Raises `InputError` with the name and the cause.

    Sound that lasts more than `longest_seconds` raises `TooLongError` before it fills the memory.
    """
    name = name or ("recording" if isinstance(source, bytes) else str(source))
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else _nameless(source) as file:
            if not file.read(1):
                raise InputError(f"{name}: the file is empty")
            samples, cut_off = _first_track_with_sound(file, name, longest_seconds)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error

    if level := clipping_level(samples):
        declip(samples, level)
    samples /= max(samples.max(), -samples.min(), 1)  # restored peaks and floats can pass 1
    return Recording(samples, name, cut_off, declipped=bool(level))


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def wav_bytes(samples: Samples) -> bytes:
    """A 16-bit WAV file, in memory."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(to_pcm(samples).tobytes())
    return buffer.getvalue()


def _nameless(path: str | Path) -> BinaryIO:
    """FFmpeg would trust the extension, and make noise out of any file that is called .mp3."""
    file = io.FileIO(path)
    file.name = ""
    return io.BufferedReader(file)


def _open(file: BinaryIO) -> InputContainer:
    file.seek(0)
    return av.open(file, "r", container_options={"format_whitelist": _CONTAINERS}, **_LENIENT_TAGS)


def _first_track_with_sound(file: BinaryIO, name: str, longest: float) -> tuple[Samples, bool]:
    """Its samples, and whether it is cut off. Cameras and screen recorders add silent tracks."""
    samples, cut_off = np.zeros(0, np.float32), False
    try:
        with _open(file) as container:
            if not container.streams.audio:
                raise InputError(f"{name}: the file has no sound track")
            best = container.streams.best("audio")
            streams = sorted(container.streams.audio, key=lambda stream: stream is not best)
            tracks = [stream.index for stream in streams if stream.codec_context]
        for track in tracks:
            _check_length(_seconds(file, track), name, longest)
            samples, cut_off = _decode(file, track, name, longest)
            if samples.any():
                break
    except av.FFmpegError as error:
        if is_mp4(file):
            cause = "cut off or damaged, and without its index an MP4 or M4A cannot be read"
            raise InputError(f"{name}: {cause}") from error
        raise InputError(f"{name}: not an audio file, or too damaged to read") from error
    if not len(samples):
        raise InputError(f"{name}: the file holds no sound that can be read")
    return samples, cut_off or lacks_its_end(file)


def _seconds(file: BinaryIO, track: int) -> float:
    """From the header, or else by counting packets, which is far quicker than decoding them."""
    with _open(file) as container:
        stream: Any = container.streams[track]
        if stated := stated_seconds(container, stream):
            return stated
        ticks = 0
        with suppress(av.FFmpegError):  # the good part is what counts
            for packet in container.demux(stream):
                ticks += packet.duration or 0
        return float(ticks * stream.time_base)


def _check_length(seconds: float, name: str, longest: float) -> None:
    if seconds > longest:
        limit = f"{longest / 3600:.3g} h" if longest >= 3600 else f"{longest:.0f} s"
        raise TooLongError(f"{name}: longer than the limit of {limit}")


def _decode(file: BinaryIO, track: int, name: str, longest: float) -> tuple[Samples, bool]:
    damaged = torn = False

    def good_frames() -> Iterator[av.AudioFrame]:
        nonlocal damaged, torn
        try:
            for packet in container.demux(stream):
                torn |= packet.is_corrupt  # shorter than promised
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    damaged = True
        except av.FFmpegError:
            damaged = True

    mono, seconds = bytearray(), 0.0  # grows in place, where joining arrays would need a copy
    with _open(file) as container:
        stream: Any = container.streams[track]
        stated = stated_seconds(container, stream)
        # Joined files can change rate or channels midway, so each run is converted alone.
        runs = groupby(good_frames(), lambda f: (f.rate, f.layout, f.format.bits, f.format.name))
        for (rate, _, bits, _), run in runs:
            for block in _mono_blocks(run):
                block = without_rounding_noise(block, rate) if bits == 8 else block
                mono += block.tobytes()
                seconds += len(block) / SAMPLE_RATE
                _check_length(seconds, name, longest)  # a header can lie
    short = seconds < stated - 0.2 if stated else damaged
    # Safari's MP4 is written in fragments, and states only the length of those that are there.
    return np.frombuffer(mono, np.float32), short or (torn and is_mp4(file))


def _mono_blocks(frames: Iterable[av.AudioFrame]) -> Iterator[Samples]:
    resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=_BLOCK)
    for frame in chain(frames, [None]):
        for block in resampler.resample(frame):
            channels: Any = block.to_ndarray().reshape(block.samples, -1).T
            if not np.isfinite(channels).all():
                channels = np.nan_to_num(channels, posinf=0, neginf=0)
            yield to_mono(channels, [channel.name for channel in block.layout.channels])
