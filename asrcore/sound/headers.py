"""What a file's container says about its length, so that a cut-off file can be told as one."""

import io
from typing import BinaryIO

import av
from av.container import InputContainer

_OGG_PAGE_BYTES = 65_307  # the most that one can hold
_MATROSKA = b"\x1a\x45\xdf\xa3"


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


def is_mp4(file: BinaryIO) -> bool:
    """M4A and MOV too. Only their index tells the rate and where each packet starts."""
    file.seek(4)
    return file.read(4) == b"ftyp"


def lacks_its_end(file: BinaryIO) -> bool:
    """For WAV, Ogg and WebM, of which FFmpeg takes whatever is there without complaint."""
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
    return head[:4] == _MATROSKA and _ends_inside_an_element(file, size)


def _ends_inside_an_element(file: BinaryIO, size: int) -> bool:
    """Matroska and WebM are rows of (id, length, content). Leading zeros give a number's width."""
    place = 0
    while place < size:
        file.seek(place)
        head = file.read(12).ljust(12, b"\x80")
        id_width = 9 - head[0].bit_length()
        if id_width > 4:  # no element: padding after the end
            return False
        width = 9 - head[id_width].bit_length()
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(head[id_width : id_width + width]) & unknown
        # A browser writes as it records, so it leaves lengths unknown: step inside those.
        place += id_width + width + (0 if length == unknown else length)
    return place > size
