import numpy as np
import pytest

from asrcore.decoding.steps import parts_to_search, text_log_probs


def test_certain_repeats_are_skipped_and_only_long_contested_steps_are_split():
    blank, letter, contested = [0.9999, 0.0001], [0.0001, 0.9999], [0.4, 0.6]
    log_probs = np.log([blank, blank, letter, letter, contested, letter, contested[::-1]])
    assert parts_to_search(log_probs, 0.04).tolist() == [1, 0, 1, 0, 2, 1, 1]
    assert parts_to_search(log_probs, 0.02).tolist() == [1, 0, 1, 0, 1, 1, 1]


def test_short_steps_that_hold_every_text_give_ctcs_own_probabilities():
    log_probs = np.log([[0.6, 0.4], [0.6, 0.4]])
    assert np.exp(text_log_probs(log_probs, 0.02, [[], [1]])) == pytest.approx([0.36, 0.64])


@pytest.mark.parametrize("hop", [0.02, 0.04])
def test_a_text_with_too_few_steps_beats_the_one_that_drops_its_symbols(hop):
    log_probs = np.log([[0.01, 0.33, 0.33, 0.33]])
    whole, nothing, doubled = text_log_probs(log_probs, hop, [[1, 2, 3], [], [1, 1, 1, 1]])
    assert -np.inf < nothing < min(whole, doubled) and whole < 0
