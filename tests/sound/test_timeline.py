"""Sound is placed by the file's timestamps, and intact files are not called damaged."""

import io
import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest

from asrcore.sound.audio import SAMPLE_RATE, TooLongError, read_audio, wav_bytes
from asrcore.store import ROOT

SPEECH = read_audio(ROOT / "asrcore/examples/listening.flac").samples[: 4 * SAMPLE_RATE]
VIDEOS = [("mp4", "aac"), ("matroska", "aac"), ("matroska", "libopus"), ("mpegts", "aac")]


def encode(container, codec, retime=lambda seconds: seconds, picture=(), **options):
    """Return the speech as a file. `retime` moves its packets, and `picture` times a video's."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", container, options) as file:
        sound = file.add_stream(codec, rate=SAMPLE_RATE, layout="mono")
        video = file.add_stream("mpeg4", rate=1, width=16, height=16) if picture else None
        frame = av.AudioFrame.from_ndarray(SPEECH[None], "flt", "mono")
        frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, 0, Fraction(1, SAMPLE_RATE)
        resampler = av.AudioResampler("flt", frame_size=1024)
        packets = [p for piece in [*resampler.resample(frame), None] for p in sound.encode(piece)]
        for packet in packets:
            packet.pts = packet.dts = round(retime(packet.pts / SAMPLE_RATE) * SAMPLE_RATE)
        for second in picture:
            image = av.VideoFrame(16, 16, "yuv420p")
            image.pts, image.time_base = second, Fraction(1)
            packets += video.encode(image)
        file.mux(sorted(packets, key=lambda packet: packet.pts * packet.time_base))
    return buffer.getvalue()


def time_of(recording, second):
    """Return where the given second of the speech lies in a recording."""
    piece = SPEECH[second * SAMPLE_RATE :][:SAMPLE_RATE]
    size = len(recording.samples)
    products = np.fft.irfft(np.fft.rfft(recording.samples) * np.fft.rfft(piece, size).conj())
    return products.argmax() / SAMPLE_RATE


def gap_of(length):
    return lambda seconds: seconds + length * (seconds >= 2)


@pytest.mark.parametrize("kind", VIDEOS)
@pytest.mark.parametrize("start", [5, 15])
def test_sound_that_starts_late_in_a_video_keeps_its_time(kind, start):
    recording = read_audio(encode(*kind, lambda seconds: seconds + start, range(20)))
    assert time_of(recording, 0) == pytest.approx(start, abs=0.02)
    assert not recording.notices


@pytest.mark.parametrize("kind", VIDEOS)
@pytest.mark.parametrize("gap", [0.5, 15])
def test_a_gap_in_the_timestamps_is_silence(kind, gap):
    recording = read_audio(encode(*kind, gap_of(gap), range(20)))
    assert time_of(recording, 0) == pytest.approx(0, abs=0.07)
    assert time_of(recording, 3) - time_of(recording, 0) == pytest.approx(3 + gap, abs=0.01)
    assert not recording.samples[round(2.15 * SAMPLE_RATE) : round((2 + gap) * SAMPLE_RATE)].any()
    assert not recording.notices


def test_many_gaps_keep_every_sample():
    file = encode("matroska", "pcm_f32le", lambda seconds: seconds + int(seconds / 0.5))
    recording = read_audio(file)
    assert recording.duration == pytest.approx(11, abs=0.1)
    sound = SPEECH[: len(SPEECH) // 1024 * 1024]
    np.testing.assert_array_equal(recording.samples[recording.samples != 0], sound[sound != 0])


@pytest.mark.parametrize("kind", [("ogg", "libopus"), ("webm", "libopus"), ("ipod", "aac")])
def test_a_gap_counts_without_a_picture_and_towards_the_length_limit(kind):
    recording = read_audio(encode(*kind, gap_of(30)))
    assert recording.duration == pytest.approx(34, abs=0.1)
    assert not recording.notices
    with pytest.raises(TooLongError):
        read_audio(encode(*kind, gap_of(11_000)))


UNMOVED = {
    "jitter": ("matroska", lambda seconds: seconds + 0.025 * np.sin(1000 * seconds)),
    "a clock that starts hours in": ("matroska", lambda seconds: seconds + 20_000),
    "a broadcast's clock": ("mpegts", lambda seconds: seconds + 20_000),
    "a clock that wraps": ("mpegts", lambda seconds: seconds + 2**33 / 90_000 - 2),
}


@pytest.mark.parametrize("kind", UNMOVED)
def test_harmless_timestamps_change_no_sample(kind):
    container, retime = UNMOVED[kind]
    recording = read_audio(encode(container, "mp2", retime))
    np.testing.assert_array_equal(recording.samples, read_audio(encode(container, "mp2")).samples)
    assert not recording.notices


@pytest.mark.parametrize("clock", [0, 500])
def test_joined_broadcasts_follow_each_other_and_keep_their_gaps(clock):
    second = encode("mpegts", "aac", lambda seconds: clock + gap_of(3)(seconds))
    recording = read_audio(encode("mpegts", "aac") + second)
    assert recording.duration == pytest.approx(11, abs=0.3)
    assert not recording.notices


@pytest.mark.parametrize(
    "kind",
    [
        *(("ogg", "libopus"), ("ogg", "flac"), ("webm", "libopus"), ("matroska", "aac")),
        *(("ipod", "aac"), ("flac", "flac"), ("mp3", "libmp3lame"), ("mpegts", "aac")),
    ],
)
def test_the_segments_of_a_file_are_whole_and_add_up_to_it(kind, tmp_path):
    options = {"segment_time": "1.5", "segment_format": kind[0]}
    with (
        av.open(io.BytesIO(encode(*kind))) as source,
        av.open(str(tmp_path / "%d"), "w", "segment", options) as segments,
    ):
        copy = segments.add_stream_from_template(source.streams[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = copy
                segments.mux(packet)
    recordings = [read_audio(path, longest_seconds=2) for path in tmp_path.iterdir()]
    assert [recording.notices for recording in recordings] == [[], [], []]
    assert sum(recording.duration for recording in recordings) == pytest.approx(4, abs=0.4)


@pytest.mark.parametrize("kind", [("ogg", "libopus"), ("flac", "flac"), ("ipod", "aac")])
def test_sound_after_a_ruined_stretch_keeps_its_time_and_the_damage_is_reported(kind):
    file = bytearray(encode(*kind))
    start, size = len(file) * 4 // 10, len(file) // 10
    file[start : start + size] = np.random.default_rng(0).bytes(size)
    recording = read_audio(bytes(file))
    assert recording.cut_off
    assert time_of(recording, 3) == pytest.approx(3, abs=0.02)


@pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) >= "2.5.0",
    reason="this NumPy reports an array to tracemalloc twice while it grows in place",
)
def test_a_read_holds_one_copy_of_the_samples(monkeypatch):
    monkeypatch.setattr("asrcore.sound.tracks._BLOCK", SAMPLE_RATE)
    for file in wav_bytes(np.tile(SPEECH, 100)), encode("matroska", "aac", gap_of(400)):
        tracemalloc.start()
        samples = read_audio(file).samples
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1.2 * samples.nbytes
