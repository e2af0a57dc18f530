"""Cutting at pauses, and telling speech from sounds that cannot be speech."""

from itertools import pairwise

import numpy as np
import pytest

from asrcore.sound.audio import SAMPLE_RATE, read_audio
from asrcore.sound.pauses import cut_at_pauses, has_speech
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
        "blip in hiss": blip + 0.001 * hiss,
    }
    for hertz in (50, 60, 120, 440):
        sounds[f"tone {hertz}"] = 0.3 * np.sin(2 * np.pi * hertz * t)
        sounds[f"hum {hertz}"] = sum(
            0.2 / k * np.sin(2 * np.pi * hertz * k * t) for k in range(1, 9)
        )
    return {name: sound.astype(np.float32) for name, sound in sounds.items()}


@pytest.mark.parametrize("seconds", [0.5, 3, 20])
def test_silence_hiss_hum_and_blips_are_not_speech(seconds):
    assert [name for name, sound in not_speech(seconds).items() if has_speech(sound)] == []


def test_speech_is_found_when_faint_brief_or_buried_in_noise():
    hiss = np.random.default_rng(0).normal(size=len(SPEECH)).astype(np.float32)
    loudest = int(np.abs(SPEECH).argmax())
    syllable = SPEECH[max(loudest - 2000, 0) : loudest + 2000]
    assert has_speech(SPEECH / 1000)
    assert has_speech(SPEECH + 2 * SPEECH.std() * hiss)
    assert has_speech(np.pad(syllable, 9 * SAMPLE_RATE))


def test_pieces_cover_the_recording_and_are_cut_in_its_pauses():
    rng = np.random.default_rng(0)
    recording = np.tile(np.pad(SPEECH, (0, SAMPLE_RATE // 2)), 30)
    pieces = cut_at_pauses(recording + rng.normal(0.1, 0.002, len(recording)).astype(np.float32))
    assert (pieces[0].start, pieces[-1].stop) == (0, len(recording))
    assert all(0 < piece.stop - piece.start <= 20 * SAMPLE_RATE for piece in pieces)
    for before, after in pairwise(pieces):
        assert before.stop == after.start
        assert not recording[after.start - 400 : after.start + 400].any()
