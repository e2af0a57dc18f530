"""The outside baselines on an example clip, and the downloads behind them."""

import os
from functools import cache

import numpy as np
import pytest

from asrcore.corpora.examples import example_clips
from asrcore.evaluation.recognise import letter_loss
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.language.error_rates import compare_texts
from asrcore.pretrained import REVISIONS, WEIGHTS, WHISPER, HubFiles, WhisperWeights
from asrcore.recognition.alignment.reference import align_text
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import Recording

CLIP = example_clips()[0]
ON_THE_HUB = ["wav2vec2", "whisper-tiny", "whisper-base", "parakeet"]


@cache
def loaded(name):
    if how := BASELINES[name].missing():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} {how}")
    return BASELINES[name].load("cpu")


@pytest.mark.parametrize("name", ["pocketsphinx", "wav2vec2", "whisper-tiny"])
def test_a_baseline_transcribes_the_example_with_word_times(name):
    recording = CLIP.read()
    transcript = loaded(name).transcribe(recording)
    assert compare_texts(CLIP.text, transcript.text).words.rate <= 0.2
    boy = transcript.words[2]
    assert boy.word.lower() == "boy" and 0.4 < boy.start < boy.end < 1.1
    assert all(0 < word.confidence <= 1 for word in transcript.words)
    hiss = np.random.default_rng(0).normal(0, 0.05, 32_000).astype(np.float32)
    for samples in (recording.samples[:80], hiss, 0 * hiss):
        assert not loaded(name).transcribe(Recording(samples)).words


@pytest.mark.parametrize("name", ON_THE_HUB)
def test_the_catalogue_gives_the_true_sizes(name):
    baseline = BASELINES[name]
    if not (checkpoint := baseline.find()):
        pytest.skip(f"{name} is not downloaded")
    assert checkpoint.parameters == baseline.parameters
    assert round(checkpoint.megabytes) == baseline.megabytes


def test_wav2vec2_has_our_letters_and_its_spikes_lie_under_the_words():
    model, recording = loaded("wav2vec2"), CLIP.read()
    emissions = model.emit(recording)
    assert (model.hop, emissions.labels) == (0.02, ENGLISH_LETTERS.labels)
    forced, decoded = align_text(emissions, CLIP.text).words, model.decode(emissions).words
    assert [(w.word, w.start) for w in forced] == [(w.word, w.start) for w in decoded]
    assert 0.4 < forced[2].start < forced[2].end < 1.1
    assert 0 < letter_loss(emissions, CLIP.text) < 5 < letter_loss(emissions, "something else")


def test_whisper_detects_the_language_unless_it_is_given():
    loaded("whisper-tiny")
    recording = CLIP.read()
    detected = load_recogniser("openai/whisper-tiny", "cpu").transcribe(recording)
    assert compare_texts(CLIP.text, detected.text).words.errors == 0
    [russian] = load_recogniser("whisper-tiny", "cpu", "ru").texts([recording])
    assert not russian.isascii()


def test_whisper_gives_each_text_of_a_batch_to_its_own_recording():
    too_short = Recording(np.zeros(80, np.float32))
    nothing, text = loaded("whisper-tiny").texts([too_short, CLIP.read()])
    assert nothing == "" and compare_texts(CLIP.text, text).words.errors == 0


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    """`hub_cache(repository, commit)` does what another program's download of `main` does."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.delenv("ASRCORE_WHISPER", raising=False)

    def download(repository, commit):
        folder = tmp_path / f"models--{repository.replace('/', '--')}"
        snapshot = folder / "snapshots" / commit
        snapshot.mkdir(parents=True, exist_ok=True)
        (snapshot / WEIGHTS).write_text(commit)
        (folder / "refs").mkdir(exist_ok=True)
        (folder / "refs" / "main").write_text(commit)
        return snapshot

    return download


@pytest.mark.parametrize("repository", [BASELINES[name].source for name in ON_THE_HUB])
def test_a_moved_main_in_the_hub_cache_changes_nothing(hub_cache, repository):
    ours = hub_cache(repository, REVISIONS[repository])
    hub_cache(repository, "f" * 40)
    files = HubFiles(repository, (WEIGHTS,))
    assert files.find() == files.fetch("") == ours


def test_another_revision_in_the_cache_does_not_stand_in_for_ours(hub_cache, monkeypatch):
    def download(repository, file, revision):
        return hub_cache(repository, revision) / file

    hub_cache(WHISPER, "f" * 40)
    assert WhisperWeights().missing()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(HubFiles, "megabytes", lambda self: 290)
    assert WhisperWeights().fetch().read_text() == REVISIONS[WHISPER]
