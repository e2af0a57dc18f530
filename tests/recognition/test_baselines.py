"""The outside baselines on an example clip, and the downloads behind them."""

import os
from functools import cache

import numpy as np
import pytest

from asrcore.corpora.examples import example_clips
from asrcore.language.error_rates import compare_texts
from asrcore.pretrained import REVISIONS, WEIGHTS, WHISPER, HubFiles, WhisperWeights
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.sound.audio import Recording

CLIP = example_clips()[0]


@cache
def loaded(name):
    if how := BASELINES[name].missing():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} {how}")
    return BASELINES[name].load("cpu")


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_transcribes_the_example_with_word_times(name):
    recording = CLIP.read()
    transcript = loaded(name).transcribe(recording)
    assert compare_texts(CLIP.text, transcript.text).words.rate <= 0.2
    boy = transcript.words[2]
    assert boy.word.lower() == "boy" and 0.4 < boy.start < boy.end < 1.1
    assert all(0 < word.confidence <= 1 for word in transcript.words)
    assert not loaded(name).transcribe(Recording(recording.samples[:80])).words


@pytest.mark.parametrize("name", ["wav2vec2", "whisper-tiny"])
def test_the_catalogue_gives_the_true_number_of_parameters(name):
    assert sum(p.numel() for p in loaded(name)._model.parameters()) == BASELINES[name].parameters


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


@pytest.mark.parametrize(
    "repository", [WHISPER, *(b.repository for b in BASELINES.values() if b.repository)]
)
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
    assert WhisperWeights().fetch().read_text() == REVISIONS[WHISPER]
