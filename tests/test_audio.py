import io
import struct

import av
import numpy as np
import pytest

from asrcore.errors import InputError
from asrcore.sound import audio
from asrcore.sound.audio import read_audio, to_pcm, wav_bytes
from asrcore.store import ROOT

SPEECH = read_audio(ROOT / "asrcore/examples/listening.flac").samples
LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1"}


def encode(container, codec, rate=16_000, gains=(1,), picture=None, **options):
    """The example as a file. `gains` has one number per channel."""
    buffer, layout = io.BytesIO(), LAYOUTS[len(gains)]
    with av.open(buffer, "w", container, options) as file:
        if picture:
            video = file.add_stream(picture, rate=1, width=16, height=16)
            if container == "mp3":
                video.pix_fmt, video.disposition = "rgb24", av.stream.Disposition.attached_pic
        sound = file.add_stream(codec, rate=rate, layout=layout) if codec else None
        if picture:
            file.mux([*video.encode(av.VideoFrame(16, 16, "rgb24")), *video.encode()])
        if sound:
            planes = np.outer(gains, SPEECH).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
            frame.sample_rate, frame.pts = 16_000, 0
            resampler = av.AudioResampler("fltp", layout, rate, frame_size=1024)
            for piece in [*resampler.resample(frame), *resampler.resample(None), None]:
                file.mux(sound.encode(piece))
    return buffer.getvalue()


def likeness(samples):
    """The correlation with the example, at the best lag: a codec may add a little delay."""
    size = 2 * len(SPEECH)
    products = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(SPEECH, size).conj())
    return np.abs(products).max() / np.linalg.norm(samples) / np.linalg.norm(SPEECH)


def sphere():
    fields = f"sample_count -i {len(SPEECH)}\nsample_n_bytes -i 2\nchannel_count -i 1\n"
    fields += "sample_byte_format -s2 01\nsample_rate -i 16000\n"
    return f"NIST_1A\n   1024\n{fields}end_head\n".encode().ljust(1024) + to_pcm(SPEECH).tobytes()


def wav_with_size(size):
    file, field = wav_bytes(SPEECH), struct.pack("<I", size)
    return file[:4] + field + file[8:40] + field + file[44:]


FILES = {
    "8-bit WAV": lambda: encode("wav", "pcm_u8"),
    "24-bit WAV at 96 kHz": lambda: encode("wav", "pcm_s24le", 96_000),
    "32-bit WAV": lambda: encode("wav", "pcm_s32le", 44_100),
    "float WAV past full scale": lambda: encode("wav", "pcm_f32le", gains=[32768]),
    "very quiet float WAV": lambda: encode("wav", "pcm_f32le", gains=[1e-5]),
    "mu-law at 8 kHz": lambda: encode("wav", "pcm_mulaw", 8000),
    "WAV with no length": lambda: wav_with_size(0),
    "WAV from a pipe": lambda: wav_with_size(0xFFFFFFFF),
    "one silent channel": lambda: encode("wav", "pcm_s16le", gains=[0, 1]),
    "one inverted channel": lambda: encode("wav", "pcm_s16le", gains=[1, -1]),
    "5.1, centre only": lambda: encode("wav", "pcm_s16le", 48_000, [0, 0, 1, 0, 0, 0]),
    "FLAC": lambda: encode("flac", "flac"),
    "MP3": lambda: encode("mp3", "libmp3lame", 44_100),
    "MP3 with cover art": lambda: encode("mp3", "libmp3lame", 44_100, picture="png"),
    "MP3 with junk after it": lambda: encode("mp3", "libmp3lame", 44_100) + b"APETAGEX" * 90,
    "M4A, index last": lambda: encode("ipod", "aac", 44_100),
    "Opus": lambda: encode("ogg", "libopus", 48_000),
    "WebM": lambda: encode("webm", "libopus", 48_000),
    "a browser's WebM": lambda: encode("webm", "libopus", 48_000, live="1"),
    "AIFF": lambda: encode("aiff", "pcm_s16be"),
    "SPHERE": sphere,
    "video": lambda: encode("mp4", "aac", 48_000, (1, 1), picture="mpeg4"),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_kind_of_file_gives_the_same_sound(kind, tmp_path):
    path = tmp_path / "misnamed.MP3"
    path.write_bytes(FILES[kind]())
    recording = read_audio(path)
    assert recording.duration == pytest.approx(len(SPEECH) / 16_000, abs=0.08)
    assert likeness(recording.samples) > 0.95
    assert np.abs(recording.samples).max() <= 1
    assert not recording.cut_off


@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, -1)])
def test_mixing_channels_keeps_the_loudness(gains):
    mixed = read_audio(encode("wav", "pcm_s16le", gains=gains)).samples
    np.testing.assert_allclose(mixed, SPEECH, atol=1e-4)


@pytest.mark.parametrize("kind", ["32-bit WAV", "FLAC", "MP3", "Opus", "WebM", "AIFF", "SPHERE"])
def test_a_cut_off_file_gives_its_good_part_and_says_so(kind):
    file = FILES[kind]()
    recording = read_audio(file[: len(file) * 6 // 10 + 1])
    assert recording.cut_off
    assert 1.5 < recording.duration < 3.2


def test_joined_files_of_different_rates_are_both_heard():
    parts = [encode("adts", "aac", 44_100), encode("adts", "aac", 16_000, (1, 1))]
    assert read_audio(b"".join(parts)).duration == pytest.approx(len(SPEECH) / 8000, abs=0.3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"Dear class,\nno sound here.\n" * 40, "not an audio file"),
        (wav_bytes(SPEECH[:0]), "holds no sound"),
        (encode("mp4", None, picture="mpeg4"), "no sound track"),
        (b"ffconcat version 1.0\nfile real.wav\n", "not an audio file"),
        (
            b"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\nreal.wav\n#EXT-X-ENDLIST\n",
            "not an audio",
        ),
    ],
    ids=["empty", "text", "header only", "silent film", "concat script", "playlist"],
)
def test_what_is_not_sound_is_named_with_its_cause(content, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.wav").write_bytes(wav_bytes(SPEECH))
    (tmp_path / "upload.m3u8").write_bytes(content)
    with pytest.raises(InputError, match=f"^upload.m3u8: .*{cause}"):
        read_audio("upload.m3u8")


@pytest.mark.parametrize("kind", ["FLAC", "a browser's WebM"])
def test_too_long_is_refused_whether_or_not_the_header_says(kind, monkeypatch):
    monkeypatch.setattr(audio, "MAX_SECONDS", 2)
    with pytest.raises(InputError, match="longer than the limit"):
        read_audio(FILES[kind]())
