import io
import struct
import wave

import av
import numpy as np
import pytest

from asrcore.errors import InputError
from asrcore.sound import tracks
from asrcore.sound.audio import Recording, TooLongError, read_audio, to_pcm, wav_bytes
from asrcore.store import ROOT

SPEECH = read_audio(ROOT / "asrcore/examples/listening.flac").samples
HISS = np.random.default_rng(0).normal(0, 0.2, len(SPEECH))
LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1"}


def encode(container, codec, rate=16_000, gains=(1,), picture=None, added=0, **options):
    """Return the example as a file. `gains` has one number per channel, and `added` one row."""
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
            planes = (np.outer(gains, SPEECH) + added).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
            frame.sample_rate, frame.pts = 16_000, 0
            resampler = av.AudioResampler("fltp", layout, rate, frame_size=1024)
            for piece in [*resampler.resample(frame), *resampler.resample(None), None]:
                file.mux(sound.encode(piece))
    return buffer.getvalue()


def likeness(samples):
    """Return the correlation with the example, at the best lag, since codecs add delay."""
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
    "one hissing channel": lambda: encode("flac", "flac", gains=[0, 1], added=[HISS, 0 * HISS]),
    "5.1 with a crowd around": lambda: encode(
        "wav",
        "pcm_s16le",
        gains=[0, 0, 1, 0, 0, 0],
        added=np.outer([1, 1, 0, 1, 1, 1], SPEECH[::-1]),
    ),
    "FLAC": lambda: encode("flac", "flac"),
    "MP3": lambda: encode("mp3", "libmp3lame", 44_100),
    "MP3 with cover art": lambda: encode("mp3", "libmp3lame", 44_100, picture="png"),
    "MP3 with junk after it": lambda: encode("mp3", "libmp3lame", 44_100) + b"APETAGEX" * 90,
    "M4A, index last": lambda: encode("ipod", "aac", 44_100),
    "Opus": lambda: encode("ogg", "libopus", 48_000),
    "WebM": lambda: encode("webm", "libopus", 48_000),
    "a browser's WebM": lambda: encode("webm", "libopus", 48_000, live="1"),
    "Safari's MP4": lambda: encode(
        "mp4", "aac", 48_000, movflags="empty_moov", frag_duration="1000000"
    ),
    "Matroska video": lambda: encode("matroska", "aac", 48_000, picture="mpeg4"),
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
    assert not recording.declipped


@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, -1)])
def test_mixing_channels_keeps_the_loudness(gains):
    mixed = read_audio(encode("wav", "pcm_s16le", gains=gains)).samples
    np.testing.assert_allclose(mixed, SPEECH, atol=1e-4)


def test_a_speaker_in_each_channel_is_heard():
    both = encode("wav", "pcm_f32le", gains=[1, 0], added=np.outer([0, 0.5], SPEECH[::-1]))
    mixed = read_audio(both).samples
    assert likeness(mixed) > 0.8
    assert likeness(mixed[::-1]) > 0.4


def test_a_recording_of_several_blocks_comes_back_exactly(monkeypatch):
    monkeypatch.setattr(tracks, "_BLOCK", 16_001)
    np.testing.assert_array_equal(read_audio(wav_bytes(SPEECH)).samples, SPEECH)


@pytest.mark.parametrize(("first_gain", "left_out"), [(0, "track 1"), (1, "track 2 (deu)")])
def test_the_first_track_with_sound_is_read_and_the_other_named(first_gain, left_out):
    buffer = io.BytesIO()
    with av.open(buffer, "w", "matroska") as file:
        streams = [file.add_stream("pcm_f32le", rate=16_000, layout="mono") for _ in range(2)]
        streams[0].disposition = av.stream.Disposition.default
        streams[1].metadata["language"] = "deu"
        for gain, track in zip([first_gain, 0.5], streams, strict=True):
            frame = av.AudioFrame.from_ndarray(gain * SPEECH[None], "flt", "mono")
            frame.sample_rate, frame.pts = 16_000, 0
            file.mux([*track.encode(frame), *track.encode()])
    recording = read_audio(buffer.getvalue())
    np.testing.assert_array_equal(recording.samples, (first_gain or 0.5) * SPEECH)
    assert recording.notices == [f"only one sound track was read; left out: {left_out}"]


def float_wav(samples, rate):
    """Return (samples, channels) as a 32-bit float WAV file, with every value as it is."""
    data, channels = samples.astype("<f4").tobytes(), samples.shape[1]
    form = struct.pack("<IHHIIHH", 16, 3, channels, rate, 4 * channels * rate, 4 * channels, 32)
    content = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(content)) + content


@pytest.mark.parametrize("spike", [1e6, -3e38, 1000, np.nan, np.inf])
@pytest.mark.parametrize(("rate", "channels"), [(16_000, 1), (8000, 1), (44_100, 2)])
@pytest.mark.parametrize("scale", [1, 32768])
def test_a_few_absurd_samples_do_not_silence_the_rest(spike, rate, channels, scale):
    sound = np.outer(SPEECH, np.full(channels, scale))
    clean = read_audio(float_wav(sound, rate)).samples
    sound[[0, 9000, 9001, 30_000, -1], 0] = np.clip(spike * scale, -3e38, np.inf)
    repaired = read_audio(float_wav(sound, rate)).samples
    assert np.mean((repaired - clean) ** 2) < 0.03 * np.mean(clean**2)


def test_a_float_file_scaled_like_integers_keeps_every_sample():
    word = np.pad(SPEECH[8000:12_000], 20 * 16_000)
    samples = read_audio(float_wav(32768 * word[:, None], 16_000)).samples
    np.testing.assert_allclose(samples, word / np.abs(word).max(), atol=1e-6)


@pytest.mark.parametrize(
    "kind",
    [
        *("32-bit WAV", "FLAC", "MP3", "Opus", "WebM", "AIFF", "SPHERE"),
        *("a browser's WebM", "Safari's MP4", "Matroska video"),
    ],
)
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
        (FILES["M4A, index last"]()[:9000], "cut off .* without its index"),
        (b"ffconcat version 1.0\nfile real.wav\n", "not an audio file"),
        (
            b"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\nreal.wav\n#EXT-X-ENDLIST\n",
            "not an audio",
        ),
    ],
    ids=["empty", "text", "header only", "silent film", "lost index", "concat script", "playlist"],
)
def test_what_is_not_sound_is_named_with_its_cause(content, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.wav").write_bytes(wav_bytes(SPEECH))
    (tmp_path / "upload.m3u8").write_bytes(content)
    with pytest.raises(InputError, match=f"^upload.m3u8: .*{cause}"):
        read_audio("upload.m3u8")


@pytest.mark.parametrize("name", ["noise.mp3", "noise.flac", "noise.ac3"])
def test_an_extension_does_not_make_a_file_sound(name, tmp_path):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(50_000))
    with pytest.raises(InputError, match="not an audio file"):
        read_audio(tmp_path / name)


@pytest.mark.parametrize("kind", ["FLAC", "a browser's WebM"])
def test_too_long_is_refused_whether_or_not_the_header_says(kind, monkeypatch):
    monkeypatch.delattr(tracks, "_decode")  # the refusal comes before the slow part
    with pytest.raises(TooLongError, match="longer than the limit of 2 s"):
        read_audio(FILES[kind](), longest_seconds=2)


LOUD = 8 * SPEECH / np.abs(SPEECH).max()
TIME = np.arange(32_000) / 16_000
TONE = np.sin(2 * np.pi * 220 * TIME)


def test_heavy_clipping_is_repaired_and_said():
    recording = read_audio(wav_bytes(LOUD))
    assert recording.declipped
    assert np.abs(recording.samples).max() <= 1
    assert 1 - likeness(recording.samples) < (1 - likeness(LOUD.clip(-1, 1))) / 2


@pytest.mark.parametrize(("container", "codec"), [("wav", "pcm_s16le"), ("mp3", "libmp3lame")])
def test_clipping_is_noticed_after_a_change_of_volume_rate_and_codec(container, codec):
    file = encode(container, codec, 44_100, (0, 0), added=0.3 * LOUD.clip(-1, 1))
    assert read_audio(file).declipped


UNHARMED = {
    "lightly clipped": LOUD / 4,
    "a DC offset": SPEECH / 2 + 0.3,
    "silence": 0 * TONE,
    "one sample": TONE[9:10],
    "a tone": TONE,
    "a clipped tone": 3 * TONE,
    "a square wave": np.sign(TONE),
    "a sweep": np.sin(2 * np.pi * 220 * TIME**2),
    "a beep before speech": np.concatenate([np.sign(TONE), SPEECH]),
}


@pytest.mark.parametrize("kind", UNHARMED)
def test_other_sounds_are_not_repaired(kind):
    recording = read_audio(wav_bytes(UNHARMED[kind]))
    assert not recording.declipped
    np.testing.assert_array_equal(recording.samples * 32768, to_pcm(UNHARMED[kind]))


def test_the_hiss_of_eight_bits_is_lowered():
    clean = 0.2 * SPEECH
    rounded, file = np.rint(128 * clean), io.BytesIO()
    with wave.open(file, "wb") as eight_bits:
        eight_bits.setparams((1, 1, 16_000, 0, "NONE", ""))
        eight_bits.writeframes((rounded + 128).astype(np.uint8).tobytes())
    before, after = rounded / 128 - clean, read_audio(file.getvalue()).samples - clean
    assert np.mean(after**2) < 0.8 * np.mean(before**2)


def test_a_recording_takes_any_floats_and_refuses_other_arrays():
    assert Recording(np.zeros(5, np.float64)).samples.dtype == np.float32
    for samples in (np.zeros(5, np.int16), np.zeros((5, 2))):
        with pytest.raises(InputError, match="one row of floats"):
            Recording(samples)
