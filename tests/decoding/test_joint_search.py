"""The CTC prefix score against exhaustive search, and the joint search with a looping decoder."""

from functools import reduce
from itertools import groupby, product

import numpy as np
import pytest

from asrcore.decoding.attention import ctc_prefix
from asrcore.decoding.attention.ctc_prefix import ANY, ANY_OR_NONE, PrefixScorer, trace_back
from asrcore.decoding.attention.search import Prediction, joint_search
from asrcore.language.alphabet import ENGLISH_LETTERS, Alphabet
from asrcore.recognition.attention.spelling import spellings_of


def spikes(path):
    rows = np.eye(len(ENGLISH_LETTERS))[[ENGLISH_LETTERS.labels.index(label) for label in path]]
    return np.log(rows + 1e-6)


def scorer_of(path):
    return PrefixScorer(spikes(path), ENGLISH_LETTERS)


@pytest.mark.parametrize("seed", range(10))
def test_without_forgiveness_the_score_is_that_of_the_best_ctc_path(seed, monkeypatch):
    monkeypatch.setattr(ctc_prefix, "MOST_COST", 1e3)
    monkeypatch.setattr(ctc_prefix, "_REPEAT_COST", 1e3)
    alphabet = Alphabet(("_", "a", "b", "c"))
    log_probs = np.log(np.random.default_rng(seed).dirichlet(np.ones(4), size=6))
    relative = log_probs - log_probs.max(axis=1, keepdims=True)
    best = -np.inf
    for path in product(range(4), repeat=6):
        # The scorer also lets a letter show again after a blank.
        letters = [label for label, _ in groupby(filter(None, path))]
        if letters == [1, 2, 3]:
            best = max(best, relative[range(6), path].sum())
    scorer = PrefixScorer(log_probs, alphabet)
    assert scorer.extend(scorer.empty, "abc").whole == pytest.approx(best)


def test_a_beginning_is_free_and_every_letter_left_over_or_invented_costs():
    scorer = scorer_of("_c_a_t_ _s_a_w_")
    cat = scorer.extend(scorer.empty, " cat")
    assert (cat.so_far, cat.reached) == (0, 6)
    assert cat.whole == pytest.approx(-4 * ctc_prefix.MOST_COST)
    assert scorer.extend(cat, " saw").whole == 0
    assert scorer.extend(cat, " saw on").whole == pytest.approx(-3 * ctc_prefix.MOST_COST)


def test_a_text_with_more_letters_than_steps_still_fits():
    scorer = scorer_of("ct")
    steps, costs = trace_back(scorer.extend(scorer.empty, "cat"))
    assert (steps[0], steps[-1]) == (0, 1)
    assert costs.sum() == pytest.approx(ctc_prefix.MOST_COST)


def test_a_number_takes_only_so_many_letters():
    scorer = scorer_of("t_e_n_ _c_a_t_s")
    number = scorer.extend(scorer.empty, 2 * ANY + 2 * ANY_OR_NONE)
    assert scorer.extend(number, " cats").whole > -3 > number.whole


class Parrot:
    """Says its sentence for ever, and is sure of it."""

    words = (" the", " cat", " sat")

    def __init__(self, end):
        self.end = end

    def predict(self, hypotheses):
        return [Prediction({len(h.tokens) % 3: -0.01}, self.end(len(h.tokens))) for h in hypotheses]

    def spellings(self, token):
        return spellings_of(self.words[token])


@pytest.mark.parametrize("repeats", [1, 2])
@pytest.mark.parametrize("end", [lambda n: -8, lambda n: -0.1], ids=["never", "at once"])
def test_the_text_is_as_long_as_the_sound_whenever_the_decoder_would_stop(repeats, end):
    scorer = scorer_of("_".join(" ".join(["the cat sat"] * repeats)))
    assert joint_search(Parrot(end), scorer, most_tokens=50).tokens == (0, 1, 2) * repeats


@pytest.mark.parametrize(
    ("spoken", "right", "wrong"),
    [
        ("five two seven", [" 5", "27"], [" 5", "27", " 5", "27"]),
        ("five two seven", [" 5", "27"], [" 52"]),
        ("five hundred and eighty seven", [" 5", "87"], [" 58", "77"]),
        ("seventy nine fifty nine", [" 79", "59"], [" 79", "59", "59"]),
        ("twenty two twenty six", [" 22", "26"], [" 20", "-", "26"]),
        ("one hundred", [" 100"], [" 100", " 100"]),
        ("two thousand and five", [" 2005"], [" 2009"]),
        ("four twelve", [" 41", "2"], [" 41"]),
        ("the third", [" the", " 3", "rd"], [" the", " 4", "th"]),
        ("nine dollars", [" $", "9"], [" $", "5"]),
        ("ten percent", [" 10", "%"], [" 10"]),
        ("three point oh six", [" 3", ".", "06"], [" 3", ".", "07"]),
    ],
)
def test_digits_fit_the_sound_of_their_own_number_only(spoken, right, wrong):
    scorer = scorer_of("_".join(spoken))

    def fit(tokens):
        parts = [part for token in tokens for part in spellings_of(token)]
        return reduce(scorer.extend_by_best, parts, scorer.empty).whole

    assert fit(right) == 0
    assert fit(wrong) <= -2 * ctc_prefix.MOST_COST
