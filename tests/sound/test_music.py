"""Instrumental music is not speech, and speech over it still is."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from asrcore.recognition.models import load_recogniser
from asrcore.sound import music
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio
from asrcore.sound.pauses import fluctuates, has_speech
from asrcore.store import ROOT
from train_music_detector import Detector

EXAMPLES = [read_audio(file).samples for file in sorted(ROOT.glob("asrcore/examples/*.flac"))]


def tune(seed, plucked, seconds=14):
    """Return a melody on a string with vibrato, through the resonances of a wooden body."""
    rng, time = np.random.default_rng(seed), np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    note, phase_in_note = np.divmod(time / 0.4, 1)
    semitones = rng.choice([0, 2, 4, 5, 7, 9, 11, 12], 100)[note.astype(int)]
    pitch = 294 * 2 ** ((semitones + 0.2 * (not plucked) * np.sin(2 * np.pi * 6 * time)) / 12)
    phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
    string = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 13))
    string *= np.exp(-4 * phase_in_note) if plucked else np.sin(np.pi * phase_in_note) ** 0.3
    body = rng.normal(size=400) * np.exp(-np.arange(400) / 60)
    sound = np.convolve(string, body, "same")
    return (0.05 * sound / sound.std()).astype(np.float32)


TUNES = [tune(seed, plucked) for seed in range(10) for plucked in (False, True)]


def test_a_tune_fluctuates_but_is_not_speech():
    assert all(map(fluctuates, TUNES))
    passed = [has_speech(sound) for sound in TUNES]
    assert sum(passed) <= 3  # of 20: in doubt, the check decides for speech
    assert [has_speech(sound / 1000) for sound in TUNES] == passed


@pytest.mark.parametrize("snr", [20, 0])
def test_a_sentence_in_the_middle_of_a_tune_is_speech(snr):
    for speech, sound in zip(EXAMPLES, TUNES, strict=False):
        mixture = sound * speech.std() / sound.std() * 10 ** (-snr / 20)
        mixture[3 * SAMPLE_RATE :][: len(speech)] += speech
        assert has_speech(mixture)


def test_speech_without_a_pitch_is_speech():
    for speech in EXAMPLES:
        frames = speech[: len(speech) // 128 * 128].reshape(-1, 128)
        spectra = np.abs(np.fft.rfft(frames * np.hanning(128)))
        phases = np.random.default_rng(0).uniform(0, 2 * np.pi, spectra.shape)
        assert has_speech(np.fft.irfft(spectra * np.exp(1j * phases)).ravel().astype(np.float32))


def test_a_tune_gives_no_words():
    assert load_recogniser("recnet", "cpu").transcribe(Recording(TUNES[0][:64_000])).words == ()


def test_numpy_runs_the_network_that_torch_trained():
    network, features = Detector(), music.features(music.spectra(EXAMPLES[0]))
    network.load_state_dict(load_file(music.WEIGHTS))
    expected = network(torch.from_numpy(features)[None])[0].detach()
    np.testing.assert_allclose(music.logits(features), expected, atol=1e-3)
