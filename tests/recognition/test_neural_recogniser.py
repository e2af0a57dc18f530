"""Long recordings and sounds without speech, through a network that writes letters at any sound."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from conftest import EXAMPLES
from safetensors.torch import save_file

from asrcore.errors import InputError
from asrcore.evaluation.reliability import reliability, saved_reliability
from asrcore.figures.reliability import reliability_figure
from asrcore.networks.build import build_network
from asrcore.networks.precision import has_bfloat16, use_bfloat16
from asrcore.recognition.alignment.reference import align_text
from asrcore.recognition.beam_settings import FILE
from asrcore.recognition.models import load_recogniser
from asrcore.recognition.word_search.language_model_training import build_language_model
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio
from asrcore.sound.features import FrontEnd
from asrcore.store import CONFIG, ROOT, WEIGHTS, ModelFolder

SPEECH = read_audio(ROOT / "asrcore" / "examples" / "morning.flac").samples
NETWORK = {"kind": "conv-rnn", "layers": 1, "width": 16, "units": 8}


def untrained(folder, options):
    recipe = {"task": {"kind": "ctc"}, "features": {"kind": "log-mel"}, "network": options}
    (folder / CONFIG).write_text(json.dumps({"format_version": 1, "recipe": recipe, "run": {}}))
    torch.manual_seed(0)
    network = build_network(options, inputs=40, outputs=29)
    network.letters.bias.data[0] = network.phonemes.bias.data[0] = -10
    save_file(network.state_dict(), folder / WEIGHTS)
    return load_recogniser(folder, "cpu")


@pytest.fixture(scope="module")
def babbler(tmp_path_factory):
    folder = tmp_path_factory.mktemp("babbler")
    recogniser = untrained(folder, NETWORK)
    build_language_model(["a cat sat"], everyday=False).save(folder / "language")
    recogniser.beam = replace(recogniser.beam, width=8, language_model=folder / "language")
    return recogniser


@pytest.mark.parametrize("decoder", ["greedy", "beam"])
def test_hiss_and_silence_give_no_words_whatever_the_network_says(babbler, decoder):
    hiss = np.random.default_rng(0).normal(0, 0.1, 2 * SAMPLE_RATE).astype(np.float32)
    assert babbler.transcribe(Recording(SPEECH[:SAMPLE_RATE]), decoder).words
    for sound in (hiss, 0 * hiss, hiss[:80]):
        assert babbler.transcribe(Recording(sound), decoder).words == ()


@pytest.mark.parametrize("name", ["bigru", "conv-rnn"])
def test_words_are_not_joined_across_a_cut(name):
    model = load_recogniser(name, "cpu")
    emissions = model.emit(Recording(np.tile(SPEECH, 15)))
    once = model.transcribe(Recording(SPEECH)).text
    readings = [model.decode(emissions, decoder).words for decoder in ("greedy", "beam")]
    readings.append(align_text(emissions, " ".join([once] * 15)).words)
    assert len(emissions.cuts) >= 2
    for words, cut in product(readings, emissions.cuts):
        before = [word for word in words if word.start < cut * emissions.hop][-1]
        assert before.word == "morning" and before.end <= cut * emissions.hop


class Framer(FrontEnd):
    """Counts frames as Whisper's front end does, which has one for the last few samples too."""

    def frames(self, samples):
        return (samples // 160 + 1) // 2

    def forward(self, waves, lengths):
        return super().forward(torch.nn.functional.pad(waves, (0, 240)))


@pytest.mark.parametrize("samples", [2400, 3000, 3690, 16_500])
def test_a_clip_has_the_posteriors_that_training_validates(babbler, monkeypatch, samples):
    wave, length = torch.from_numpy(SPEECH[4000:][:samples])[None], torch.tensor([samples])
    monkeypatch.setattr(babbler, "front_end", Framer("log-mel", hop_ms=20))
    monkeypatch.setattr(babbler, "hop", 0.06)
    with torch.inference_mode():
        output = babbler.network(babbler.front_end(wave, length), babbler.front_end.frames(length))
    expected = output.heads["letters"][0, : output.lengths[0]].numpy()
    np.testing.assert_array_equal(babbler.emit(Recording(wave[0].numpy())).log_probs, expected)


def test_pieces_stay_in_time_when_the_network_upsamples(tmp_path):
    model = untrained(tmp_path, NETWORK | {"upsample": 3})
    samples = np.tile(SPEECH, 20)
    emissions, step = model.emit(Recording(samples)), round(model.hop * SAMPLE_RATE)
    assert any(cut % 3 for cut in emissions.cuts)
    assert len(emissions.log_probs) * model.hop == pytest.approx(emissions.duration, abs=0.06)
    last = model.emit(Recording(samples[emissions.cuts[-1] * step :])).log_probs
    np.testing.assert_array_equal(emissions.log_probs[emissions.cuts[-1] :], last)


def test_a_long_recording_keeps_its_clock_and_reports_progress(babbler):
    quiet = np.zeros(45 * SAMPLE_RATE + 123, np.float32)
    recording, heard = Recording(np.concatenate([SPEECH, quiet, SPEECH])), []
    emissions = babbler.emit(recording, heard.append)
    assert len(emissions.log_probs) * emissions.hop == pytest.approx(recording.duration, abs=0.06)
    assert len(emissions.phoneme_log_probs) == len(emissions.log_probs)
    assert len(heard) > 2 and heard == sorted(heard) and heard[-1] == 1
    assert emissions.speechless and not len(emissions.features.values)


@pytest.mark.skipif(not has_bfloat16(torch.device("cpu")), reason="this processor lacks bfloat16")
def test_bfloat16_hardly_moves_the_posteriors():
    torch.manual_seed(0)
    network = build_network({"kind": "conv-rnn", "layers": 1}, inputs=64, outputs=29).eval()
    features, lengths = torch.randn(1, 30, 64), torch.tensor([30])
    exact = network(features, lengths).heads["letters"]
    use_bfloat16(network)
    assert 0 < (network(features, lengths).heads["letters"] - exact).abs().max() < 0.05


def test_reliability_is_counted_and_drawn(tmp_path):
    table = reliability(np.array([0.15, 0.15, 0.92, 0.98]), np.array([0, 1, 0, 1]))
    assert table["auc"] == (0.5 + 0 + 1 + 1) / 4
    assert (table["words"], table["confidence"]) == ([2, 2], [0.15, 0.95])
    assert table["calibration_error"] == pytest.approx(0.4)
    assert saved_reliability(ModelFolder(tmp_path)) is None
    (tmp_path / FILE).write_text(json.dumps({"validation": {"reliability": table}}))
    table = saved_reliability(ModelFolder(tmp_path))
    assert list(reliability_figure(table, "mine").data[1].y) == [0.5, 0.5]


def test_a_part_of_a_long_recording_has_the_words_that_the_whole_has_there():
    model = load_recogniser("bigru")
    heard = model.emit(
        Recording(np.tile(read_audio(ROOT / "asrcore/examples/river.flac").samples, 9))
    )
    whole, part = model.decode(heard).words, model.decode(replace(heard, wanted=(45, 55))).words
    there = [[word for word in words if 45 <= word.start < 55] for words in (whole, part)]
    assert there[0] == there[1] != []
    assert len(part) < len(whole)


def test_a_malformed_reliability_table_is_named(tmp_path):
    table = {"words": [4], "confidence": ["high"], "accuracy": [0.5], "auc": 0.9}
    (tmp_path / FILE).write_text(json.dumps({"validation": {"reliability": table}}))
    with pytest.raises(InputError, match="damaged"):
        saved_reliability(ModelFolder(tmp_path))


def test_music_that_gives_no_words_is_named_with_its_times(monkeypatch):
    speech = read_audio(EXAMPLES / "morning.flac").samples
    verdicts = iter([True, False, False, True])
    monkeypatch.setattr("asrcore.recognition.neural.has_speech", lambda sound: next(verdicts))
    pieces = [slice(i * 48_000, (i + 1) * 48_000) for i in range(4)]
    monkeypatch.setattr("asrcore.recognition.neural.cut_at_pauses", lambda samples: pieces)
    transcript = load_recogniser("gru").transcribe(Recording(np.resize(speech, 192_000)), "greedy")
    assert transcript.notices == ("no words are written for what sounds like music: 0:03 to 0:09",)
    assert not [word for word in transcript.words if 3 <= word.start < 8.9]
