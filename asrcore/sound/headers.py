"""What a file's container says about its length, so that a cut-off file can be told as one."""

import io
from typing import BinaryIO

import av
from av.container import InputContainer

_OGG_PAGE_BYTES = 65_307  # the most that one can hold


def stated_seconds(container: InputContainer, stream: av.AudioStream) -> float | None:
    """The length of the sound, unless the container lacks it or FFmpeg had to guess."""
    kind = container.format.name
    # An MP3 knows its length only from the encoder's header, which also gives it a start time.
    if kind in ("aac", "ac3", "eac3", "amr", "asf", "mpeg", "mpegts"):
        return None
    if kind == "mp3" and not stream.start_time:
        return None
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration and len(container.streams) == 1:
        return container.duration / av.time_base
    return None


def lacks_its_end(file: BinaryIO) -> bool:
    """For WAV and Ogg, whose length FFmpeg takes from whatever is there."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(8)
    if head[:4] == b"RIFF":
        promised = int.from_bytes(head[4:], "little")
        # A program that writes to a pipe cannot know the size, and puts a huge one.
        return size < promised < 0x7FFF0000
    if head[:4] == b"OggS":
        file.seek(max(size - _OGG_PAGE_BYTES, 0))
        last_page = file.read().rpartition(b"OggS\0")[2]
        segments = last_page[21] if len(last_page) > 21 else 0
        whole = len(last_page) >= 22 + segments + sum(last_page[22 : 22 + segments])
        return not (whole and last_page[0] & 4)  # the end-of-stream flag
    return False
