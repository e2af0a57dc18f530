import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asrcore.decoding.greedy import best_path, greedy_text, spell
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.language.error_rates import ErrorCounts, align, count_errors

quick = settings(max_examples=100, deadline=None, derandomize=True)
words = st.lists(st.sampled_from(["a", "b", "cat", "dog"]), max_size=8)


@quick
@given(words.filter(bool), words)
def test_error_rates_equal_jiwers(reference, hypothesis):
    texts = " ".join(reference), " ".join(hypothesis)
    assert count_errors(reference, hypothesis).rate == pytest.approx(jiwer.wer(*texts))
    assert count_errors(*texts).rate == pytest.approx(jiwer.cer(*texts))


@quick
@given(words, words)
def test_an_alignment_holds_both_sides_in_order_and_agrees_with_the_counts(reference, hypothesis):
    edits = align(reference, hypothesis)
    assert [edit.reference for edit in edits if edit.reference] == reference
    assert [edit.hypothesis for edit in edits if edit.hypothesis] == hypothesis
    assert all((edit.kind == "correct") == (edit.reference == edit.hypothesis) for edit in edits)
    assert ErrorCounts.of(edits) == count_errors(reference, hypothesis)


def test_greedy_decoding_finds_a_path_planted_in_noise():
    path = [ENGLISH_LETTERS.labels.index(label) for label in " _hhel_llo  _ _it''s_ "]
    log_probs = np.log(np.random.default_rng(0).uniform(0.001, 0.01, (len(path), 29)))
    log_probs[np.arange(len(path)), path] = np.log(0.9)
    assert greedy_text(log_probs, ENGLISH_LETTERS) == "hello it's"
    hello, its = spell(best_path(log_probs, ENGLISH_LETTERS.labels))
    assert (hello[:3], its[:3]) == (("hello", 2, 10), ("it's", 15, 20))
    assert its.confidence == pytest.approx(0.9**4)
