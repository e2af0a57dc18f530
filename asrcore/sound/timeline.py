"""Place decoded sound where a player would: after a late start, and across gaps in timestamps."""

from array import array
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.lib.stride_tricks import sliding_window_view

from asrcore.sound.samples import SAMPLE_RATE, Samples

_JITTER = 0.1  # seconds: encoder delay, rounding and a browser's uneven clock stay below this
_RESTART = 1.0  # timestamps that go further back belong to a file that was joined on
_BROADCAST_JUMP = 10.0  # an MPEG stream may reset its clock; FFmpeg draws the line here too
_OGG_PAGE = 2.0  # seconds: the longest that FFmpeg writes


class Gap(NamedTuple):
    """Silence that belongs before the decoded sample `position`, and its length in samples."""

    position: int
    length: int


class Timeline:
    """Collects a track's timestamps while it is decoded, and finds the gaps in them."""

    def __init__(self, container: InputContainer, stream: av.AudioStream) -> None:
        self.decoded_seconds = 0.0
        self.end = 0.0  # the latest time that a packet of any stream reaches
        # Sound can start late only beside another stream.
        start = container.start_time if len(container.streams) > 1 else None
        self._start = None if start is None else start / av.time_base
        self._broadcast = container.format.name in ("mpeg", "mpegts")
        # FFmpeg dates the first page of FLAC in Ogg to zero, also in a segment from the middle.
        ogg_flac = (container.format.name, stream.codec_context.name) == ("ogg", "flac")
        self._reliable_from = _OGG_PAGE if ogg_flac else 0
        self._seconds_with_packets: set[int] = set()
        self._positions = array("d")  # of each frame: the seconds decoded before it
        self._offsets = array("d")  # of each frame: its timestamp less its position

    def add_packet(self, packet: av.Packet) -> None:
        """Take note of a packet of any stream."""
        if packet.pts is not None:
            tick = float(packet.time_base)
            self._seconds_with_packets.add(int(packet.pts * tick))
            self.end = max(self.end, (packet.pts + (packet.duration or 0)) * tick)

    def add_frame(self, frame: av.AudioFrame) -> None:
        """Take note of the track's next decoded frame."""
        if frame.time is not None and self.decoded_seconds >= self._reliable_from:
            self._positions.append(self.decoded_seconds)
            self._offsets.append(frame.time - self.decoded_seconds)
        self.decoded_seconds += frame.samples / frame.rate

    def gaps(self) -> list[Gap]:
        """Return the silences that bring each frame to its time. No sound is ever dropped."""
        if not self._offsets:
            return []
        # The median passes over a timestamp or two that are simply wrong.
        offsets = np.median(sliding_window_view(np.pad(self._offsets, 2, "edge"), 5), axis=1)
        expected = offsets[0] if self._start is None else self._start
        gaps = []
        for position, offset in zip(self._positions, offsets, strict=True):
            late = offset - expected
            if late > _JITTER and not self._is_clock_reset(position + expected, late):
                gaps.append(Gap(round(position * SAMPLE_RATE), round(late * SAMPLE_RATE)))
            if late > _JITTER or late < -_RESTART:
                expected = offset
        return gaps

    def _is_clock_reset(self, time: float, jump: float) -> bool:
        """Tell whether a jump from `time` is a new clock. It is not if the picture plays on."""
        plays_on = int(time + jump / 2) in self._seconds_with_packets
        return self._broadcast and jump > _BROADCAST_JUMP and not plays_on


def insert_silence(samples: Samples, gaps: list[Gap]) -> None:
    """Lengthen `samples` in place, and open the gaps in it from the last to the first."""
    end, shift = len(samples), sum(gap.length for gap in gaps)
    samples.resize(end + shift, refcheck=False)
    for gap in reversed(gaps):
        start = min(gap.position, end)
        samples[start + shift : end + shift] = samples[start:end]
        samples[start + shift - gap.length : start + shift] = 0
        end, shift = start, shift - gap.length
