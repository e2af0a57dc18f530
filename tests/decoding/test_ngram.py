"""The Kneser-Ney model, its file, and `asrcore lm`."""

import numpy as np
import pytest

from asrcore.cli import main
from asrcore.decoding.ngram.kneser_ney import estimate
from asrcore.errors import InputError
from asrcore.language.sentences import number_words
from asrcore.recognition.word_search.language_model import FILE, LanguageModel, language_model
from asrcore.recognition.word_search.language_model_training import build_language_model

WORDS = 30
UNIFORM = np.full(WORDS, 1 / WORDS)


def markov_text(seed, length):
    """Each word depends on the two before it."""
    likely = np.random.default_rng(0).integers(0, WORDS - 2, (WORDS, WORDS, 2))
    rng, text = np.random.default_rng(seed), [0, 2]
    for coin, noise in zip(rng.integers(0, 5, length), rng.zipf(1.5, length), strict=True):
        word = likely[text[-2], text[-1], coin % 2] if coin else noise % (WORDS - 2)
        text.append(word if word or text[-1] else 2)
    return np.array([*text, 3, 0], np.int32)


def sentences(*lines):
    words, text = number_words(lines)
    return " ".join(words[i] or "|" for i in text)


def test_a_bigram_small_enough_to_check_by_eye():
    # "a b" twice and "b a" once, with a = 1 and b = 2. So little text has D = 0.5, 1, 1.5.
    model = estimate(np.array([0, 1, 2, 0, 1, 2, 0, 2, 1, 0], np.int32), np.full(4, 1 / 4), order=2)
    unigram = (2 - 1) / 6 + 3 / 6 / 4  # each word follows two different words
    assert np.exp(model.unigrams) == pytest.approx([unigram] * 3 + [3 / 6 / 4])
    twice = (2 - 1) / 3 + (1 + 0.5) / 3 * unigram
    assert np.exp(model.sentence(np.array([1, 2]))) == pytest.approx([twice] * 3)
    assert np.exp(model.sentence(np.array([3]))) == pytest.approx([0.5 * 0.125, unigram])


@pytest.mark.parametrize("limit", [None, 700, 40])
@pytest.mark.parametrize("order", [2, 3, 5])
def test_every_history_sums_to_one(order, limit):
    model = estimate(markov_text(1, 2000), UNIFORM, order, limit, background_weight=0.2)
    histories = np.arange(sum(model.sizes[:-1]) + 1)
    log_probs, _ = model.step(histories.repeat(WORDS), np.tile(np.arange(WORDS), len(histories)))
    assert np.exp(log_probs).reshape(-1, WORDS).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert limit is None or sum(model.sizes[1:]) <= limit


def test_pruning_keeps_what_predicts_unseen_text():
    text, unseen = markov_text(1, 30_000), markov_text(2, 3000)[1:-1]
    bigram, whole = estimate(text, UNIFORM, 2), estimate(text, UNIFORM, 3)
    pruned = estimate(text, UNIFORM, 3, sum(whole.sizes[1:]) // 2)
    bigram, whole, pruned = (-m.sentence(unseen).mean() for m in (bigram, whole, pruned))
    assert whole < bigram - 0.5 and pruned < whole + 0.05


def test_a_saved_model_is_the_same_but_for_rounding(tmp_path):
    model = build_language_model(["the cat sat", "the dog sat down"], order=4, everyday=False)
    model.save(tmp_path)
    loaded, text = LanguageModel.load(tmp_path), ["the", "cat", "sat", "down", "zorblatt"]
    assert loaded.words == model.words and (loaded.ngram.keys == model.ngram.keys).all()
    assert loaded.word_log_probs(text) == pytest.approx(model.word_log_probs(text), abs=0.17)

    (tmp_path / FILE).write_bytes((tmp_path / FILE).read_bytes()[:-9])
    with pytest.raises(InputError, match="missing or damaged"):
        LanguageModel.load(tmp_path)


@pytest.mark.parametrize("own_words", [(), ("zorblatt",)])
def test_a_model_is_read_once_and_again_when_it_is_rebuilt(tmp_path, own_words):
    build_language_model(["the cat sat"], everyday=False).save(tmp_path)
    first = language_model(tmp_path, own_words)
    assert language_model(tmp_path, own_words) is first
    build_language_model(["a dog lay down"], everyday=False).save(tmp_path)
    assert set(language_model(tmp_path, own_words).words[2:]) == {
        "a",
        "dog",
        "lay",
        "down",
        *own_words,
    }


def test_text_is_cut_into_sentences_however_its_lines_are_laid_out():
    wrapped = [
        "Yes. Mr. Brown came home\r\n",
        "at 10 o’clock. He slept.\r\n",
        "\r\n",
        "Next day.\r\n",
    ]
    assert (
        sentences(*wrapped) == "| yes mister brown came home at ten o'clock | he slept | next day |"
    )
    assert sentences("ONE LINE", "AND MORE") == "| one line | and more |"


def test_the_model_learns_amounts_as_they_are_said_and_no_tags():
    line = "[door slams] Mr. Brown raised $5 million by 10:00 a.m. on the day <unk>. He slept."
    assert sentences(line) == (
        "| mister brown raised five million dollars by ten a m on the day | he slept |"
    )


def test_the_command_adds_everyday_words_to_those_of_the_text(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("Zorblatt trains a BiLSTM.", encoding="utf-8-sig")
    assert main(["lm", str(tmp_path / "notes.txt"), "--out", str(tmp_path / "lm")]) == 0
    assert "3-grams" in capsys.readouterr().out
    assert {"zorblatt", "bilstm", "website"} <= set(LanguageModel.load(tmp_path / "lm").words)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "no English words"), ("привет".encode(), "--language"), (b"caf\xe9", "not UTF-8")],
)
def test_the_command_names_what_is_wrong_with_a_text(tmp_path, capsys, content, cause):
    (tmp_path / "notes.txt").write_bytes(content)
    assert main(["lm", str(tmp_path / "notes.txt"), "--out", str(tmp_path / "lm")]) == 1
    assert cause in capsys.readouterr().err
