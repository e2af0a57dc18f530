import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asrcore.decoding.greedy import best_path, greedy_text, spell
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.language.error_rates import align, count_errors
from asrcore.language.normaliser import normalise

quick = settings(max_examples=100, deadline=None, derandomize=True)
words = st.lists(st.sampled_from(["a", "b", "cat", "dog"]), max_size=8)


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Mr. O’Neil, MRS. Smith-Jones!", "mister o'neil missus smith jones"),
        ("'Tis the girls' café; naïve Æsop", "tis the girls cafe naive aesop"),
        (
            "in 1984, the 1960s, the 21st",
            "in nineteen eighty four the nineteen sixties the twenty first",
        ),
        (
            "1,200 & 105 or 3.14%",
            "one thousand two hundred and one hundred five or three point one four percent",
        ),
        ("$1, £5.50 and 007", "one dollar five pounds fifty and zero zero seven"),
        ("soft\u00adhyphen\u00a0a_b ﬁn", "softhyphen a b fin"),
        ("Привет", "привет"),
        (" ...  ", ""),
    ],
)
def test_normalise(written, spoken):
    assert normalise(written) == spoken


@quick
@given(st.text(st.characters(max_codepoint=0x2FFF)))
def test_normalising_twice_changes_nothing(text):
    assert normalise(normalise(text)) == normalise(text)


@quick
@given(words.filter(bool), words)
def test_error_rates_equal_jiwers(said, heard):
    reference, hypothesis = " ".join(said), " ".join(heard)
    assert count_errors(said, heard).rate == pytest.approx(jiwer.wer(reference, hypothesis))
    assert count_errors(reference, hypothesis).rate == pytest.approx(
        jiwer.cer(reference, hypothesis)
    )


@quick
@given(words, words)
def test_an_alignment_holds_both_sides_in_order(said, heard):
    edits = align(said, heard)
    assert [edit.reference for edit in edits if edit.reference] == said
    assert [edit.hypothesis for edit in edits if edit.hypothesis] == heard
    assert all((edit.kind == "correct") == (edit.reference == edit.hypothesis) for edit in edits)


def test_greedy_decoding_finds_a_path_planted_in_noise():
    path = [ENGLISH_LETTERS.labels.index(label) for label in " _hhel_llo  _ _it''s_ "]
    log_probs = np.log(np.random.default_rng(0).uniform(0.001, 0.01, (len(path), 29)))
    log_probs[np.arange(len(path)), path] = np.log(0.9)
    assert greedy_text(log_probs, ENGLISH_LETTERS) == "hello it's"
    hello, its = spell(best_path(log_probs, ENGLISH_LETTERS.labels))
    assert (hello[:3], its[:3]) == (("hello", 2, 10), ("it's", 15, 20))
    assert its.confidence == pytest.approx(0.9**4)
