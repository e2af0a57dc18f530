"""Cutting at pauses, and telling speech from sounds that cannot be speech."""

from itertools import pairwise

import numpy as np
import pytest

from asrcore.sound.audio import SAMPLE_RATE, read_audio
from asrcore.sound.pauses import cut_at_pauses, has_speech
from asrcore.sound.streams import PauseFinder
from asrcore.store import ROOT

SPEECH = read_audio(ROOT / "asrcore" / "examples" / "morning.flac").samples


def not_speech(seconds):
    rng, n = np.random.default_rng(0), int(seconds * SAMPLE_RATE)
    t, hiss = np.arange(n) / SAMPLE_RATE, rng.normal(size=n)
    blip = np.zeros(n)
    blip[n // 2 : n // 2 + 80] = 0.9 * np.sin(2 * np.pi * 1000 * t[:80])
    sounds = {
        "silence": np.zeros(n),
        "offset": np.full(n, 0.3),
        "hiss": 0.1 * hiss,
        "faint hiss": np.rint(hiss) / 32768,
        "pink": 2 * np.fft.irfft(np.fft.rfft(hiss) / np.sqrt(np.arange(n // 2 + 1) + 20)),
        "padded hiss": np.pad(0.1 * hiss, 5000),
        "blip": blip,
        "blip alone": blip[n // 2 : n // 2 + 80],
        "clicks": 0.9 * (np.arange(n) % 4000 == 0),
        "blip in hiss": blip + 0.001 * hiss,
    }
    for hertz in (50, 60, 120, 440):
        sounds[f"tone {hertz}"] = 0.3 * np.sin(2 * np.pi * hertz * t)
        sounds[f"hum {hertz}"] = sum(
            0.2 / k * np.sin(2 * np.pi * hertz * k * t) for k in range(1, 9)
        )
    return {name: sound.astype(np.float32) for name, sound in sounds.items()}


@pytest.mark.parametrize("seconds", [0.3, 0.5, 1, 3, 20])
def test_silence_hiss_hum_and_blips_are_not_speech(seconds):
    assert [name for name, sound in not_speech(seconds).items() if has_speech(sound)] == []


def test_speech_is_found_when_faint_brief_or_buried_in_noise():
    hiss = np.random.default_rng(0).normal(size=len(SPEECH)).astype(np.float32)
    loudest = int(np.abs(SPEECH).argmax())
    syllable = SPEECH[max(loudest - 2000, 0) : loudest + 2000]
    assert has_speech(SPEECH / 1000)
    assert has_speech(SPEECH + 2 * SPEECH.std() * hiss)
    assert has_speech(np.pad(syllable, 9 * SAMPLE_RATE))


def syllables(length):
    """Return the stretches of this many samples that lie within the loud parts of the speech."""
    stretches = (SPEECH[start : start + length] for start in range(0, len(SPEECH) - length, 400))
    return [stretch for stretch in stretches if stretch.std() > SPEECH.std()]


@pytest.mark.parametrize("length", [2400, 3000, 4800])
def test_a_trimmed_syllable_is_speech_also_when_faint_and_narrow(length):
    assert len(syllables(length)) > 20
    for syllable in syllables(length):
        narrow = np.fft.irfft(np.fft.rfft(syllable)[: length // 4], length).astype(np.float32)
        assert has_speech(syllable)
        assert has_speech(narrow / 1000)


def test_a_stream_of_one_trimmed_syllable_gives_an_utterance():
    for syllable in syllables(3000):
        finder = PauseFinder()
        assert len(finder.feed(syllable) + finder.finish()) == 1


def test_a_hiss_or_tone_as_short_as_a_syllable_is_not_speech():
    sounds = not_speech(0.2)
    assert [
        name for name in ("hiss", "pink", "hum 120", "tone 440") if has_speech(sounds[name])
    ] == []


def test_pieces_cover_the_recording_and_are_cut_in_its_pauses():
    rng = np.random.default_rng(0)
    recording = np.tile(np.pad(SPEECH, (0, SAMPLE_RATE // 2)), 30)
    pieces = cut_at_pauses(recording + rng.normal(0.1, 0.002, len(recording)).astype(np.float32))
    assert (pieces[0].start, pieces[-1].stop) == (0, len(recording))
    assert all(0 < piece.stop - piece.start <= 20 * SAMPLE_RATE for piece in pieces)
    for before, after in pairwise(pieces):
        assert before.stop == after.start
        assert not recording[after.start - 400 : after.start + 400].any()
