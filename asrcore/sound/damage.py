"""Tell a damaged or cut-off file from an intact one, by what PyAV reports while reading it."""

import io
from typing import BinaryIO

import av
from av.container import InputContainer

from asrcore.sound.timeline import Gap

_MISSING_SECONDS = 0.2  # encoder delay and padding stay below this
_SPARE_BYTES = 200  # room for a stray tag, an empty page or a miscounted header
_BLOCK_HEADER_BYTES = 40  # the most that Matroska puts around a packet
# These formats state no length, so FFmpeg guesses one from the bit rate or the timestamps.
_GUESSED_LENGTH = ("aac", "ac3", "eac3", "amr", "asf", "mpeg", "mpegts", "ogg")


class DamageCheck:
    """Collects signs of damage while a track is decoded."""

    def __init__(self, container: InputContainer, stream: av.AudioStream) -> None:
        self.failed = False  # a packet could not be read or decoded
        self._format = container.format.name.split(",")[0]
        self._stated_seconds = _stated_seconds(container, stream)
        self._file_size = container.size or 0
        self._partial_packet = False
        self._read_until = self._most_skipped = 0  # in bytes

    def add_packet(self, packet: av.Packet) -> None:
        """Take note of a packet of any stream."""
        self._partial_packet |= packet.is_corrupt
        skipped = max((packet.pos or 0) - self._read_until, 0)
        if self._read_until:
            self._most_skipped = max(self._most_skipped, skipped)
        self._read_until += skipped + packet.size
        if self._format == "ogg":
            self._read_until += packet.size // 255 + 1  # the bytes in which Ogg writes its size

    def is_damaged(self, end: float, gaps: list[Gap]) -> bool:
        """Tell whether sound was lost from a file whose packets reached `end` seconds."""
        lost_inside = any(gap.position for gap in gaps) and self._gaps_are_losses()
        return lost_inside or self._ends_inside_a_packet() or self._ends_early(end)

    def _gaps_are_losses(self) -> bool:
        if self.failed or self._format == "flac":  # FLAC has no way to write a gap
            return True
        # FFmpeg skips unreadable parts of Ogg and Matroska without an error.
        return self._most_skipped > _SPARE_BYTES and self._format in ("ogg", "matroska")

    def _ends_inside_a_packet(self) -> bool:
        # FFmpeg leaves a partial Ogg page or Matroska block unread.
        unread = self._file_size - self._read_until
        if self._format == "ogg":
            return unread > _SPARE_BYTES
        if self._format == "matroska":  # one that states its length has an index at its end
            return self._stated_seconds is None and unread > _BLOCK_HEADER_BYTES
        # An MP4 in fragments states only the length of those that are there.
        return self._format == "mov" and self._partial_packet

    def _ends_early(self, end: float) -> bool:
        if self._stated_seconds is None:
            return self.failed
        short = end < self._stated_seconds - _MISSING_SECONDS
        # A segment that was copied out of a FLAC file still states the length of the whole.
        return short and (self.failed or self._format != "flac")


def _stated_seconds(container: InputContainer, stream: av.AudioStream) -> float | None:
    """Return the length that the file states, or None if FFmpeg had to guess it."""
    # An MP3 knows its length only from the encoder's header, which also gives it a start time.
    headerless_mp3 = container.format.name == "mp3" and not stream.start_time
    if headerless_mp3 or container.format.name in _GUESSED_LENGTH:
        return None
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return container.duration / av.time_base if container.duration else None


def is_mp4(file: BinaryIO) -> bool:
    """Tell whether the file is an MP4, M4A or MOV, even if PyAV cannot open it."""
    file.seek(4)
    return file.read(4) == b"ftyp"


def is_short_wav(file: BinaryIO) -> bool:
    """Tell whether a WAV file is smaller than it says, which FFmpeg does not report."""
    file.seek(0)
    kind, stated_size = file.read(4), int.from_bytes(file.read(4), "little")
    # A program that writes to a pipe cannot know the size, and states a huge one.
    return kind == b"RIFF" and file.seek(0, io.SEEK_END) + _SPARE_BYTES < stated_size < 0x7FFF0000
