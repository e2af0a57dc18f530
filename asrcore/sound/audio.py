"""The only audio loader: any common file in, 16 kHz mono out."""

import io
import wave
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from asrcore.errors import InputError
from asrcore.sound.headers import lacks_its_end, stated_seconds

SAMPLE_RATE = 16_000
MAX_SECONDS = 3 * 3600

Samples = NDArray[np.float32]

# Containers that hold their own sound. Playlists and concat scripts would open other files.
_CONTAINERS = (
    "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,"
    "nistsphere,ogg,w64,wav,wv"
)
# PyAV 18 fails on tags that are not UTF-8 unless told not to; 19 dropped the argument.
_LENIENT_TAGS: Any = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


@dataclass(frozen=True, eq=False)
class Recording:
    """Mono samples between -1 and 1 at `SAMPLE_RATE`."""

    samples: Samples
    name: str = "recording"
    cut_off: bool = False  # the file was damaged or ended early, and this is its good part

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE


def read_audio(source: str | Path | bytes, name: str | None = None) -> Recording:
    """Read a file, or its bytes, by content. Raises `InputError` with the name and the cause."""
    name = name or ("recording" if isinstance(source, bytes) else str(source))
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
            if not file.read(1):
                raise InputError(f"{name}: the file is empty")
            file.seek(0)
            return _decode(file, name)
    except av.FFmpegError as error:
        raise InputError(f"{name}: not an audio file, or too damaged to read") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def wav_bytes(samples: Samples) -> bytes:
    """A 16-bit WAV file, in memory."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(to_pcm(samples).tobytes())
    return buffer.getvalue()


def _decode(file: BinaryIO, name: str) -> Recording:
    seconds, damaged = 0.0, False
    too_long = InputError(f"{name}: longer than the limit of {MAX_SECONDS // 3600} h")

    def good_frames() -> Iterator[av.AudioFrame]:
        nonlocal seconds, damaged
        try:
            for packet in container.demux(stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    damaged = True
                    continue
                seconds += sum(frame.samples / frame.sample_rate for frame in frames)
                if seconds > MAX_SECONDS:
                    raise too_long
                yield from frames
        except av.FFmpegError:
            damaged = True

    options = {"format_whitelist": _CONTAINERS}
    with av.open(file, "r", container_options=options, **_LENIENT_TAGS) as container:
        if not container.streams.audio:
            raise InputError(f"{name}: the file has no sound track")
        stream = container.streams.best("audio")
        stated = stated_seconds(container, stream)
        if stated and stated > MAX_SECONDS:
            raise too_long
        # Joined files can change rate or channels midway, so each run is converted alone.
        runs = groupby(good_frames(), lambda f: (f.sample_rate, f.layout.name, f.format.name))
        parts = [_to_mono(_resample(frames)) for _, frames in runs]
    if not sum(map(len, parts)):
        raise InputError(f"{name}: the file holds no sound")

    samples = np.concatenate(parts)
    samples /= max(samples.max(), -samples.min(), 1)  # a float file may go past full scale
    cut_off = seconds < stated - 0.2 if stated else damaged
    return Recording(samples, name, cut_off or lacks_its_end(file))


def _resample(frames: Iterable[av.AudioFrame]) -> Samples:
    """(channels, samples) at our rate."""
    resampler = av.AudioResampler("flt", rate=SAMPLE_RATE)
    pieces = [
        piece.to_ndarray().reshape(piece.samples, -1)
        for frame in chain(frames, [None])
        for piece in resampler.resample(frame)
    ]
    samples = np.concatenate(pieces or [np.zeros((0, 1))], dtype=np.float32)
    return np.nan_to_num(samples, copy=False, posinf=0, neginf=0).T


def _to_mono(channels: Samples) -> Samples:
    """Average the channels that carry sound, turning over any that would cancel the loudest."""
    if len(channels) == 1 or not channels.size:
        return channels[0]
    covariance = np.cov(channels, bias=True, dtype=np.float32)
    power = covariance.diagonal()
    weights = np.where(covariance[power.argmax()] < 0, -1, 1) * (power >= 1e-4 * power.max())
    return (weights / np.abs(weights).sum()).astype(np.float32) @ channels
