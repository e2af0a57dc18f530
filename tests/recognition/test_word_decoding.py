"""From posteriors to words, with a language model tiny enough to check by eye."""

import json
from dataclasses import replace

import numpy as np
import pytest

from asrcore.decoding.beam import self_loops
from asrcore.errors import InputError
from asrcore.language.alphabet import CTC_PHONEMES, ENGLISH_LETTERS, ENGLISH_PHONES, FRAME_PHONES
from asrcore.language.lexicon import pronounce
from asrcore.recognition.beam_settings import FILE, FRAME_SETTINGS, BeamSettings, read_own_words
from asrcore.recognition.word_search.confidence import calibrate, confidences
from asrcore.recognition.word_search.language_model_training import build_language_model
from asrcore.recognition.word_search.search import decode_words
from asrcore.store import ModelFolder
from asrcore.training.recipe import read_recipe

TEXT = ["the knight rode home", "a dark night", "we met the colonel", "we met them"] * 5
HOP, STEPS = 0.03, 20  # every planted word takes this many steps


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("language")
    build_language_model(TEXT, everyday=False).save(folder)
    return BeamSettings(language_model=folder)


def plant(path, labels, clarity=9.0):
    logits = clarity * np.eye(len(labels), dtype=np.float32)[[labels.index(s) for s in path]]
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def spikes(words, labels):
    spread = [[s for symbol in word for s in (symbol, "_")] for word in words]
    return plant([s for w in spread for s in (*w, *"_" * (STEPS - len(w) - 1), " ")][:-1], labels)


def decode(spelled, settings, sounded=None):
    phonemes = sounded and spikes(pronounce(sounded), CTC_PHONEMES)
    return decode_words(
        spikes(spelled.split(), ENGLISH_LETTERS.labels),
        ENGLISH_LETTERS,
        HOP,
        settings,
        phonemes,
    )


def text(result):
    return " ".join(word.word for word in result[0])


def test_the_lexicon_mends_spelling_and_words_keep_their_times(settings):
    words, _ = decode("the knigt rode home", settings)
    assert [word.word for word in words] == ["the", "knight", "rode", "home"]
    assert [word.start for word in words] == pytest.approx([0, 0.6, 1.2, 1.8])
    assert words[0].end == pytest.approx(5 * HOP)
    assert words[1].confidence < words[3].confidence


def test_context_settles_words_that_sound_alike(settings):
    no_letters = replace(settings, letter_share=0)
    assert text(decode("the nite rode home", no_letters, "the night rode home")).startswith(
        "the kn"
    )
    assert text(decode("a dark nite", no_letters, "a dark knight")) == "a dark night"


def test_phonemes_find_a_word_that_the_letters_spelled_by_ear(settings):
    assert text(decode("we met the kernel", settings)) == "we met the kernel"
    assert text(decode("we met the kolonl", settings, "we met the kernel")) == "we met the colonel"


@pytest.mark.parametrize("sounded", [None, "we met zorblatt"])
def test_unknown_words_are_spelled_and_own_words_are_preferred(settings, sounded):
    assert text(decode("we met zorblat", settings, sounded)) == "we met zorblat"
    own = replace(settings, own_words=read_own_words("Zörblatt, colonel"))
    assert text(decode("we met zorblat", own, sounded)) == "we met zorblatt"


@pytest.mark.parametrize("sounded", [None, "a dark night"])
def test_the_n_best_differ_and_their_scores_add_up(settings, sounded):
    settings = replace(settings, n_best=3, margin=40, unknown_penalty=0)
    words, best = decode("a dark night", settings, sounded)
    assert best[0].text == "a dark night" and len({one.text for one in best}) == 3
    assert best[0].acoustic == pytest.approx(0, abs=0.5)
    assert [one.score for one in best] == sorted((one.score for one in best), reverse=True)
    assert best[0].score == pytest.approx(
        best[0].acoustic + settings.language_weight * best[0].language + len(words)
    )


def crowd(log_probs, kept):
    """Squeeze posteriors into fewer steps. Labels that land in one step share its probability."""
    starts = np.arange(kept) * len(log_probs) // kept
    mixed = np.logaddexp.reduceat(log_probs, starts)
    return mixed - np.logaddexp.reduce(mixed, axis=1, keepdims=True)


@pytest.mark.parametrize("steps", [12, 15, 17, 20])
@pytest.mark.parametrize("heads", [1, 2])
def test_speech_with_more_letters_than_steps_keeps_its_words(settings, heads, steps):
    letters = crowd(plant(TEXT[0], ENGLISH_LETTERS.labels), steps)
    sounds = [phoneme for word in pronounce(TEXT[0]) for phoneme in (*word, " ")][:-1]
    phonemes = crowd(plant(np.repeat(sounds, 20), CTC_PHONEMES), steps) if heads == 2 else None
    result = decode_words(letters, ENGLISH_LETTERS, 0.04, replace(settings, n_best=5), phonemes)
    assert text(result) == TEXT[0]
    assert all(-100 < one.acoustic < 0 for one in result[1])


def test_a_long_recording_is_decoded_in_passages(settings):
    sentence = spikes(TEXT[0].split(), ENGLISH_LETTERS.labels)
    log_probs = np.tile(
        np.concatenate([sentence, plant(" " + "_" * 40, ENGLISH_LETTERS.labels)]), (30, 1)
    )
    reported = []
    result = decode_words(log_probs, ENGLISH_LETTERS, HOP, settings, progress=reported.append)
    assert text(result) == " ".join([TEXT[0]] * 30)
    assert result[0][-4].start == pytest.approx(29 * 120 * HOP)
    assert len(reported) > 2 and reported == sorted(reported) and reported[-1] == 1


def test_passages_are_cut_between_words_even_where_a_word_is_the_quietest_place(settings):
    path = "the knight rode home we met the col" + "_" * 40 + "onel "
    log_probs = plant(path * 40, ENGLISH_LETTERS.labels)
    result = decode_words(log_probs, ENGLISH_LETTERS, HOP, replace(settings, n_best=1))
    assert len(result[1]) > 2
    assert text(result).split() == path.replace("_", "").split() * 40


def test_frame_posteriors_become_words(settings):
    path = ["SIL"] * 9 + [p for word in pronounce(TEXT[2]) for p in word for _ in range(5)]
    topology = self_loops(np.log(0.8 * np.eye(40) + 0.005))
    settings = replace(FRAME_SETTINGS, language_model=settings.language_model)
    result = decode_words(
        plant(path, FRAME_PHONES, 5), ENGLISH_PHONES, 0.01, settings, None, topology
    )
    assert text(result) == TEXT[2]
    assert (result[0][0].start, result[0][0].end) == pytest.approx((0.09, 0.19))


def test_phonemes_without_pauses_or_spaces_lose_no_word_between_passages(settings):
    words = "we met the colonel the knight rode home"
    path = [step for word in pronounce(words) for phone in word for step in (phone, "SIL")]
    log_probs = plant(path * 60, FRAME_PHONES)
    result = decode_words(log_probs, ENGLISH_PHONES, 0.04, replace(settings, n_best=1))
    assert len(result[1]) > 2
    assert text(result).replace("the night", "the knight").split() == words.split() * 60


@pytest.mark.parametrize("width", [1, 8])
@pytest.mark.parametrize("seed", range(10))
def test_any_posteriors_give_orderly_words(settings, seed, width):
    rng = np.random.default_rng(seed)
    steps = int(rng.integers(0, 40))
    letters, phonemes = (
        np.log(rng.dirichlet(np.full(n, 0.05), steps) + 1e-30, dtype=np.float32) for n in (29, 41)
    )
    settings = replace(
        settings, width=width, n_best=2, early=0.05, late=0.1, language_weight=seed % 3
    )
    for second in (None, phonemes):
        words, best = decode_words(letters, ENGLISH_LETTERS, HOP, settings, second)
        assert all(-np.inf < one.acoustic <= 0 for one in best)
        times = [0, *(t for word in words for t in (word.start, word.end)), steps * HOP + 1e-6]
        assert times == sorted(times)
        assert all(word.word and 0 <= word.confidence <= 1 for word in words)


def test_calibration_recovers_the_weights_behind_the_data():
    rng = np.random.default_rng(0)
    features, truth = rng.normal(size=(20_000, 8)), rng.normal(size=8)
    right = rng.random(len(features)) < confidences(features, truth)
    assert calibrate(features, right) == pytest.approx(truth, abs=0.1)


@pytest.mark.parametrize("typed", ["привет", "a" * 41, "word " * 200_000])
def test_unusable_own_words_are_refused(typed):
    with pytest.raises(InputError, match="own words"):
        BeamSettings(own_words=read_own_words(typed))


def test_settings_come_from_the_models_folder(tmp_path):
    config = {"format_version": 1, "recipe": read_recipe("gru"), "run": {}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert BeamSettings.of(ModelFolder(tmp_path)) == BeamSettings()
    (tmp_path / FILE).write_text('{"settings": {"word_bonus": 2.5}}')
    assert BeamSettings.of(ModelFolder(tmp_path)) == BeamSettings(word_bonus=2.5)
    for damaged in ("{", '{"settings": {"width": 0}}', '{"settings": {"calibration": [1]}}'):
        (tmp_path / FILE).write_text(damaged)
        with pytest.raises(InputError, match="damaged"):
            BeamSettings.of(ModelFolder(tmp_path))
