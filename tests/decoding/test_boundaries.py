import numpy as np
import pytest

from asrcore.decoding.boundaries import inside_word, write_spaces
from asrcore.language.alphabet import ENGLISH_LETTERS

LABELS = ENGLISH_LETTERS.labels


def path_of(text):
    return np.array([LABELS.index(symbol) for symbol in text])


@pytest.mark.parametrize(
    ("pieces", "joined"),
    [
        (["_al_l___", "__we_"], "_al_l__ __we_"),
        (["__al_l", "we_"], "_al_l we_"),  # letters in the steps on both sides of the cut
        (["_a_ __", "_we"], "_a_ ___we"),  # a space is there already
        (["_a___", " we"], "_a___ we"),
        (["_a___", "____", "_we"], "_a__ _____we"),  # one space for a silence of two cuts
        (["____", "_we__", "___"], "_____we_____"),  # none before the first word or after the last
    ],
)
def test_one_space_parts_the_words_at_a_cut_and_no_letter_is_lost(pieces, joined):
    path = path_of("".join(pieces))
    log_probs = np.log(np.eye(len(LABELS))[path] * 0.971 + 0.001)
    write_spaces(log_probs, path, LABELS, np.cumsum([len(p) for p in pieces[:-1]]).tolist())
    assert "".join(LABELS[label] for label in log_probs.argmax(axis=1)) == joined
    assert np.exp(log_probs).sum(axis=1) == pytest.approx(1)


def test_a_cut_splits_a_word_only_between_two_of_its_letters():
    assert inside_word(path_of("_a_b_ _c_"), LABELS).nonzero()[0].tolist() == [2, 3]
    assert inside_word(np.array([0, 2, 1, 0]), ("SIL", "A", "B")).nonzero()[0].tolist() == [1, 2]
