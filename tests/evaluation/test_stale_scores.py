"""Saved scores say what made them, and unlike ones are never mixed."""

import gzip
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from parrot import parrot_folder
from planted import CORPUS, planted_scores
from safetensors.numpy import save_file

from asrcore.corpora.corpus import Corpus
from asrcore.errors import InputError
from asrcore.evaluation import code_fingerprint, leaderboard
from asrcore.evaluation.scores import FIRST_NORMALISER, Scores
from asrcore.evaluation.systems import describe, why_stale
from asrcore.store import ROOT


def rewrite(path, change):
    path.write_bytes(
        gzip.compress(json.dumps(change(json.loads(gzip.decompress(path.read_bytes())))).encode())
    )


def as_format_1(saved):
    del saved["normaliser"], saved["corpus_fingerprint"], saved["system"]["modules"]
    return saved | {"format_version": 1}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    monkeypatch.setattr(leaderboard, "SHIPPED_SCORES", tmp_path / "shipped")
    return tmp_path


def test_scores_of_two_normalisers_are_not_ranked_or_paired(home):
    new, path = planted_scores("new"), planted_scores("old").save(home / "scores")
    new.save(home / "scores")
    rewrite(path, as_format_1)
    old = Scores.load(path)
    assert (old.normaliser, old.summary["wer"]) == (FIRST_NORMALISER, 0.25)
    boards, _ = leaderboard.boards()
    assert {name: len(board) for name, board in boards.items()} == {
        "set": 1,
        "set (older normaliser)": 1,
    }
    assert "normaliser" in leaderboard.stale_notes([old])["old (greedy)"]
    assert "Normaliser" in leaderboard.ranking([old, new], {})
    with pytest.raises(InputError, match="different normalisers"):
        new.minus(old)


def test_a_newer_format_is_refused_by_name(home):
    path = planted_scores("mine").save(home)
    rewrite(path, lambda saved: {"format_version": 9})
    with pytest.raises(InputError, match="format 9 of a newer asrcore"):
        Scores.load(path)


def test_a_board_is_of_one_content_whatever_its_name(home):
    corrected = [replace(utterance, text="a b c e") for utterance in CORPUS.utterances]
    planted_scores("a").save(home / "shipped")
    planted_scores("b", corpus=Corpus("a copy", CORPUS.utterances)).save(home / "scores")
    planted_scores("c", corpus=Corpus("set", corrected)).save(home / "scores")
    namesake = planted_scores("a")
    replace(namesake, system=replace(namesake.system, fingerprint="other")).save(home / "scores")
    boards, _ = leaderboard.boards()
    models = {name: [scores.system.model for scores in board] for name, board in boards.items()}
    assert models == {"set": ["a", "b", "a (yours)"], "set (version 2)": ["c"]}


def test_new_weights_make_scores_stale(home):
    folder = parrot_folder(home / "models" / "mine")
    system = describe("mine", "attention")
    assert why_stale(system) == ""
    save_file({"bias": np.ones(2)}, folder / "weights.safetensors")
    assert why_stale(system) == "the model has changed"


def test_a_change_of_decoding_code_makes_scores_stale_but_a_comment_does_not(home, monkeypatch):
    def forget():
        code_fingerprint.code_fingerprint.cache_clear()
        code_fingerprint._read_module.cache_clear()

    def stale_after(module, addition):
        with open(home / "asrcore" / module, "a", encoding="utf-8") as file:
            file.write(addition)
        forget()
        return [decoder for decoder, system in systems.items() if why_stale(system)]

    folder = str(parrot_folder(home / "elsewhere"))
    systems = {decoder: describe(folder, decoder) for decoder in ("greedy", "beam", "attention")}
    for package in ("decoding", "networks", "recognition", "sound"):
        shutil.copytree(ROOT / "asrcore" / package, home / "asrcore" / package)
    monkeypatch.setattr(code_fingerprint, "_ROOT", home)
    try:
        assert stale_after("decoding/beam.py", '\n\n# A comment.\n"""A docstring."""\n') == []
        assert stale_after("recognition/models.py", "\nLIMIT = 2\n") == []
        assert stale_after("decoding/beam.py", "\nLIMIT = 2\n") == ["beam", "attention"]
        assert stale_after("decoding/greedy.py", "\nLIMIT = 2\n") == list(systems)
    finally:
        forget()
