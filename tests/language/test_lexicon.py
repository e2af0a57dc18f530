from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asrcore.language.alphabet import PHONES
from asrcore.language.dictionary import (
    PRONUNCIATIONS_FILE,
    is_known,
    known_words,
    read_lines,
    word_frequencies,
)
from asrcore.language.error_rates import ErrorCounts, count_errors
from asrcore.language.g2p import sound_out
from asrcore.language.g2p_training import learn_rules
from asrcore.language.lexicon import pronounce, pronunciations


def test_the_dictionary_gives_every_pronunciation_and_the_usual_one_first():
    assert pronunciations("the") == [("DH", "AH"), ("DH", "IY")]
    assert pronounce("Mr. 2!") == [("M", "IH", "S", "T", "ER"), ("T", "UW")]


def test_the_shipped_word_lists_are_those_of_pocketsphinx():
    sphinx = pytest.importorskip("pocketsphinx")
    folder = Path(sphinx.get_model_path("en-us"))
    original = (folder / "cmudict-en-us.dict").read_text(encoding="utf-8").splitlines()
    assert read_lines(PRONUNCIATIONS_FILE) == original
    model = sphinx.NGramModel.readfile(str(folder / "en-us.lm.bin"))
    for word in ("the", "website", "zebra"):
        expected = sphinx.LogMath().exp(model.prob([word]))
        assert word_frequencies()[word] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("quilter's", "K W IH L T ER Z"),
        ("giraffed", "JH ER AE F T"),
        ("quartzs", "K W AO R T S IH Z"),
        ("zorbing", "Z AO R B IH NG"),
    ],
)
def test_an_unknown_word_is_guessed(word, phones):
    assert not is_known(word)
    assert pronunciations(word) == [tuple(phones.split())]


@settings(derandomize=True, deadline=None)
@given(st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=20))
def test_any_spelling_has_a_sound(word):
    assert all(phones and set(phones) <= set(PHONES) for phones in pronunciations(word))


def test_another_script_has_no_sound():
    assert pronounce("你好") == [()]


def test_rules_learnt_from_some_words_carry_over_to_others():
    words = known_words()
    rules = learn_rules({word: pronunciations(word)[0] for word in words[::40]})
    errors = (count_errors(pronunciations(w)[0], sound_out(w, rules)) for w in words[20::400])
    assert sum(errors, ErrorCounts()).rate < 0.2
