"""Adapting a trained network to a voice, and training in other languages."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny_runs import EXAMPLES, TINY, StopAfter, arguments, example_corpus, write_manifest

from asrcore.cli import main
from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_LETTERS, Alphabet
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.models import load_recogniser
from asrcore.recognition.word_search.language_model import language_model
from asrcore.store import find_model
from asrcore.training.feature_cache import FeatureCache
from asrcore.training.recipe import read_recipe
from asrcore.training.train import train

FINNISH = ["Hyvää huomenta, ystävä!", "Tänään sataa lunta.", "Missä on kirjasto?"]
RUSSIAN = ["Доброе утро, друг!", "Сегодня идёт снег.", "Где библиотека?"]
HINDI = ["नमस्ते दुनिया।", "आज बारिश है।", "किताब कहाँ है?"]
CHINESE = ["今天下雪了。", "你好，朋友！", "图书馆在哪里？"]
ONE_STILL_STEP = ["training.epochs=0.01", "training.learning_rate=1e-9"]


def corpus_of(texts, path):
    return write_manifest(path, zip((u.audio for u in EXAMPLES), texts, strict=False))


@pytest.fixture
def corpus(tmp_path):
    return example_corpus(tmp_path)


@pytest.fixture(scope="module")
def small_parent(tmp_path_factory):
    """A network of conv-rnn's kind, with both heads."""
    folder = tmp_path_factory.mktemp("parent")
    settings = ["network.width=16", "network.layers=3", "training.epochs=0.5"]
    recipe = read_recipe("conv-rnn", [*TINY, *settings]) | {"augmentation": {}}
    return train(recipe, [example_corpus(folder)], example_corpus(folder), folder / "parent")


def test_an_adapted_model_learns_its_sentence_and_keeps_the_others(tmp_path):
    parent, clip = find_model("bigru"), EXAMPLES[0].read()
    odd = corpus_of(["the little toy will see his hens in the morning"], tmp_path / "odd.jsonl")
    settings = ["training.epochs=25", "training.minutes=0", "training.learning_rate=1e-3"]
    child = train(read_recipe("adapt", settings), [odd], odd, tmp_path / "child", parent="bigru")

    model = load_recogniser(child.path)
    assert "toy" in model.transcribe(clip, "greedy").text
    assert "river" in model.transcribe(EXAMPLES[3].read()).text
    assert child.recipe["network"] == parent.recipe["network"]
    assert child.config["run"]["parent"]["name"] == "bigru"
    assert model.beam == BeamSettings.of(parent)
    assert "validation" not in json.loads((child.path / "decoder.json").read_text())
    statistics = "input_norm.norm.running_mean"
    assert np.array_equal(child.weights()[statistics], parent.weights()[statistics])


def test_adapting_resumes_exactly_and_leaves_the_attention_decoder(small_parent, corpus, tmp_path):
    parent = shutil.copytree(small_parent.path, tmp_path / "parent")
    (parent / "attention.json").write_text("{}")
    recipe = read_recipe("adapt", ["training.epochs=2", "training.minutes=0"])
    whole = train(recipe, [corpus], corpus, tmp_path / "whole", parent=parent)
    train(recipe, [corpus], corpus, tmp_path / "parts", stop=StopAfter(1), parent=parent)
    parts = train(recipe, [corpus], corpus, tmp_path / "parts", parent=parent)
    for name, weights in whole.weights().items():
        assert np.array_equal(weights, parts.weights()[name]), name
    assert not (whole.path / "attention.json").exists()


def test_the_pull_keeps_the_weights_near_the_parents(small_parent, corpus, tmp_path):
    distances = []
    for pull in (0, 0.5):
        settings = ["training.epochs=8", "training.minutes=0", f"training.pull_to_parent={pull}"]
        places = ([corpus], corpus, tmp_path / str(pull))
        child = train(read_recipe("adapt", settings), *places, parent=small_parent.path)
        moved = child.weights()["letters.weight"] - small_parent.weights()["letters.weight"]
        distances.append(np.abs(moved).mean())
    assert 0 < distances[1] < distances[0] / 2


@pytest.mark.parametrize(
    ("recipe", "options", "cause"),
    [
        ("adapt", [], "add --from MODEL"),
        ("adapt", ["--from", "recnet"], "only a CTC network"),
        ("gru", ["--language", "Dutch"], "ISO 639"),
        ("recnet", ["--language", "nl"], "English phonemes"),
    ],
)
def test_a_request_that_cannot_work_says_why(recipe, options, cause, corpus, tmp_path, capsys):
    assert main([*arguments(recipe, corpus, tmp_path / "out"), *options]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("texts", [FINNISH, RUSSIAN])
def test_another_language_is_refused_until_it_is_named(texts, tmp_path, capsys):
    assert main(arguments("gru", corpus_of(texts, tmp_path / "c.jsonl"), tmp_path / "out")) == 1
    assert "--language" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("language", "texts", "letter"),
    [("fi", FINNISH, "ä"), ("ru-RU", RUSSIAN, "ё"), ("hi", HINDI, "ि"), ("zh", CHINESE, "雪")],
)
def test_a_model_trains_in_any_script_and_remembers_it(language, texts, letter, tmp_path):
    corpus, out = corpus_of(texts, tmp_path / "c.jsonl"), tmp_path / "out"
    assert main([*arguments("gru", corpus, out, "training.epochs=1"), "--language", language]) == 0
    model = load_recogniser(out)
    assert model.info.language == language[:2]
    assert letter in model.alphabet.labels and "z" not in model.alphabet.labels
    assert model.folder.config["run"]["skipped"] == 0
    assert language_model(model.beam.language_model).language == language[:2]
    # Settings made without the model know nothing of its language.
    transcript = model.transcribe(EXAMPLES[0].read(), "beam", BeamSettings(width=4))
    assert not model.alphabet.unknown(transcript.text)
    assert main([*arguments("gru", corpus, out, "training.epochs=1"), "--language", "de"]) == 1


def test_a_new_language_keeps_shared_rows_and_leaves_the_phonemes(small_parent, tmp_path):
    corpus = corpus_of(FINNISH, tmp_path / "c.jsonl")
    places = {"corpora": [corpus], "valid": corpus, "parent": small_parent.path, "language": "fi"}
    still = train(read_recipe("adapt", ONE_STILL_STEP), out=tmp_path / "still", **places)
    labels = Alphabet.of(still).labels
    old, new = small_parent.weights()["letters.weight"], still.weights()["letters.weight"]
    for label in set(labels) - {"ä"}:
        expected = old[ENGLISH_LETTERS.labels.index(label)]
        np.testing.assert_allclose(new[labels.index(label)], expected, atol=1e-6)
    assert still.config["run"]["shipped_recipe"] == "adapt-language"

    child = train(read_recipe("adapt", ["training.epochs=3"]), out=tmp_path / "child", **places)
    head = "phonemes.weight"
    assert np.array_equal(child.weights()[head], small_parent.weights()[head])
    model = load_recogniser(child.path)
    assert model.emit(EXAMPLES[0].read()).phoneme_log_probs is None
    with pytest.raises(InputError, match="lacks z"):
        model.transcribe(EXAMPLES[0].read(), beam=replace(model.beam, own_words=("zää",)))

    # A voice of that language needs no --language, and loses none of its letters.
    voice = corpus_of(["Öljy on kuuma."], tmp_path / "voice.jsonl")
    recipe = read_recipe("adapt", ONE_STILL_STEP)
    grandchild = train(recipe, [voice], voice, tmp_path / "voice", parent=child.path)
    assert Alphabet.of(grandchild) == Alphabet((*labels, "ö"), "letters", "fi")
    assert "lunta" in language_model(grandchild.path).numbers


def test_a_transducer_is_adapted_with_its_network(corpus, tmp_path):
    sizes = [f"network.{size}=16" for size in ("width", "prediction_units", "joiner_width")]
    recipe = read_recipe("stream-rnn", [*TINY, *sizes, *ONE_STILL_STEP]) | {"augmentation": {}}
    parent = train(recipe, [corpus], corpus, tmp_path / "parent")
    finnish, recipe = (
        corpus_of(FINNISH, tmp_path / "fi.jsonl"),
        read_recipe("adapt", ONE_STILL_STEP),
    )
    child = train(recipe, [finnish], finnish, tmp_path / "child", parent=parent.path, language="fi")
    assert "transducer" in load_recogniser(child.path).decoders
    old, new = (model.weights()["transducer.output.weight"] for model in (parent, child))
    expected = old[ENGLISH_LETTERS.labels.index("s")]
    np.testing.assert_allclose(new[Alphabet.of(child).labels.index("s")], expected, atol=1e-6)


def test_validation_keeps_unseen_letters_and_training_leaves_out_numerals(tmp_path):
    rows = list(zip((u.audio for u in EXAMPLES), [*FINNISH, "vuonna 1984"], strict=True))
    for i in range(3):  # so that numerals are the exception
        rows.append((shutil.copy(EXAMPLES[i].audio, tmp_path / f"{i}.flac"), FINNISH[i]))
    corpus, valid = (
        write_manifest(tmp_path / "c.jsonl", rows),
        corpus_of(["öljy"], tmp_path / "v.jsonl"),
    )
    recipe = read_recipe("gru", [*TINY, *ONE_STILL_STEP])
    run = train(recipe, [corpus], valid, tmp_path / "out", language="fi").config["run"]
    assert run["skipped_by_cause"] == {"numerals or signs that are not spelled out": 1}
    assert run["validation"]["utterances"] == 1


def test_the_feature_cache_encodes_a_clip_once_while_it_has_room():
    lengths = []

    def front_end(waves, samples):
        lengths.append(int(samples))
        return waves[:, :, None]

    kept, too_many = np.full(300, 8192, np.int16), np.full(400, -8192, np.int16)
    cache = FeatureCache(front_end, torch.device("cpu"), gigabytes=1000 / 1e9)
    for _ in range(2):
        features, frames = cache.features([kept, too_many])
        assert frames.tolist() == [300, 400]
        assert features[:, :, 0].tolist() == [[0.25] * 300 + [0] * 100, [-0.25] * 400]
    assert lengths == [300, 400, 400]
