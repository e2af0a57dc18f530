"""What some corpora need of a file as it is stored: its own sample rate, or one of its channels."""

from itertools import chain
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from asrcore.errors import InputError
from asrcore.sound.audio import MAX_SECONDS, SAMPLE_RATE, wav_bytes

# The formats of speech corpora. Left to itself, FFmpeg would also follow playlists to other files.
_FORMATS = "aiff,au,flac,mov,mp3,nistsphere,ogg,w64,wav"


def stored_sample_rate(file: BinaryIO) -> int | None:
    """Return the samples a second in the file, or None if it cannot be read."""
    try:
        with _open(file) as container:
            return int(container.streams.audio[0].codec_context.sample_rate) or None
    except (av.FFmpegError, IndexError, AttributeError):
        return None


def one_channel(file: BinaryIO, channel: int, name: str) -> bytes:
    """Return a mono file that holds one channel of this one, such as one side of a phone call."""
    try:
        with _open(file) as container:
            stream = container.streams.audio[0]
            if channel >= stream.codec_context.layout.nb_channels:
                raise InputError(f"{name}: has no channel {channel}, counting from 0")
            if stream.codec_context.layout.nb_channels == 1:
                file.seek(0)
                return file.read()
            resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE, frame_size=SAMPLE_RATE)
            seconds = []
            for frame in chain(container.decode(stream), [None]):
                seconds += [part.to_ndarray()[channel].copy() for part in resampler.resample(frame)]
                if len(seconds) > MAX_SECONDS:
                    raise InputError(f"{name}: longer than the limit of {MAX_SECONDS // 3600} h")
            return wav_bytes(np.concatenate(seconds, dtype=np.float32))
    except (av.FFmpegError, IndexError, AttributeError, ValueError) as error:
        raise InputError(f"{name}: its channel {channel} cannot be read") from error


def _open(file: BinaryIO) -> InputContainer:
    return av.open(file, "r", container_options={"format_whitelist": _FORMATS})
