import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchaudio.transforms import MFCC

from asrcore.sound.audio import read_audio
from asrcore.sound.augment import Augmentation, Augmenter, degrade
from asrcore.sound.features import FLOOR, FrontEnd, _fading_sums
from asrcore.store import ROOT

SPEECH = read_audio(ROOT / "asrcore/examples/morning.flac").samples
# A little hiss, as from any microphone.
HISS = 1e-3 * torch.randn(1, len(SPEECH), generator=torch.Generator().manual_seed(0))
WAVE = torch.from_numpy(SPEECH)[None] + HISS
FRONT_ENDS = [FrontEnd(), FrontEnd("log-mel", bands=20, window="hamming", window_ms=32, hop_ms=16)]


@pytest.mark.parametrize("front_end", FRONT_ENDS)
@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, WAVE.shape[1]), max_size=12))
def test_any_chunks_give_the_features_of_the_whole_clip(front_end, cuts):
    state, pieces = None, []
    for chunk in WAVE.tensor_split(sorted(cuts), dim=1):
        features, state = front_end.stream(chunk, state)
        pieces.append(features)
    torch.testing.assert_close(torch.cat(pieces, dim=1), front_end(WAVE), atol=2e-3, rtol=0)


@pytest.mark.parametrize("front_end", FRONT_ENDS)
@pytest.mark.parametrize(("gain", "offset"), [(0.03, 0), (20, 0), (1, 0.2)])
def test_gain_and_offset_change_nothing(front_end, gain, offset):
    torch.testing.assert_close(front_end(WAVE * gain + offset), front_end(WAVE), atol=0.02, rtol=0)


def test_digital_silence_is_the_floor_and_leaves_the_mean_alone():
    front_end = FrontEnd("log-mel")
    short, long = (front_end(torch.cat([torch.zeros(1, n), WAVE], dim=1)) for n in (800, 80_800))
    assert (long[0, :500] == FLOOR).all()
    torch.testing.assert_close(long[:, 500:], short, atol=2e-3, rtol=0)


@pytest.mark.parametrize("samples", [0, 399, 400, 559, 560, 16_000])
def test_the_number_of_frames_is_known_beforehand(samples):
    front_end = FrontEnd()
    assert front_end(WAVE[:, :samples]).shape == (1, front_end.frames(torch.tensor(samples)), 26)


def test_before_normalisation_they_are_torchaudios_mfccs():
    front_end = FrontEnd()
    front_end._normalise = lambda power, sums: ((power + 1e-6).log(), sums)
    mel = {"n_fft": 400, "hop_length": 160, "n_mels": 40, "f_min": 50, "f_max": 7800}
    theirs = MFCC(n_mfcc=26, log_mels=True, melkwargs=mel | {"center": False})(WAVE)
    torch.testing.assert_close(front_end(WAVE), theirs.transpose(1, 2), atol=1e-3, rtol=0)


def test_fading_sums_follow_their_recurrence_across_blocks():
    terms = torch.rand(1, 2500, 1, generator=torch.Generator().manual_seed(0))
    total, expected = 3.0, []
    for term in terms.flatten().tolist():
        total = np.exp(-0.002) * total + term
        expected.append(total)
    sums = _fading_sums(terms, torch.full((1, 1, 1), 3.0), 0.002)
    np.testing.assert_allclose(sums.flatten(), expected, rtol=1e-4)


def test_degrade_adds_noise_at_the_stated_ratio():
    noisy = degrade(SPEECH, snr_db=10)
    speech = SPEECH * (noisy @ SPEECH) / (SPEECH @ SPEECH)
    assert 20 * np.log10(speech.std() / (noisy - speech).std()) == pytest.approx(10, abs=0.5)


def test_the_telephone_keeps_its_band_only():
    noise = HISS[0].numpy()
    gain = np.abs(np.fft.rfft(degrade(noise, telephone=True)) / np.fft.rfft(noise))
    hertz = np.fft.rfftfreq(len(noise), 1 / 16_000)
    inside = np.median(gain[(hertz > 600) & (hertz < 3000)])
    assert np.median(gain[hertz > 4200]) < 0.02 * inside
    assert np.median(gain[hertz < 120]) < 0.05 * inside


def test_reverberation_fades_sixty_decibels_in_the_stated_time():
    impulse = np.zeros(16_000, np.float32)
    impulse[0] = 1
    tail = degrade(impulse, reverb_seconds=0.5)
    fall = 20 * np.log10(tail[800:1600].std() / tail[4800:5600].std())
    assert fall == pytest.approx(30, abs=2)


@pytest.mark.parametrize("seed", range(6))
def test_a_sound_lands_where_the_stretch_says(seed):
    torch.manual_seed(seed)
    waves = torch.zeros(1, 20_000)
    waves[0, 12_000] = 1
    augmenter = Augmenter(Augmentation(speed=1.0), [], torch.device("cpu"))
    stretched, stretch = augmenter(waves, torch.tensor([20_000]))
    assert abs(stretched.abs().argmax() - 12_000 * stretch) <= 1
