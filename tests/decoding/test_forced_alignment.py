from itertools import groupby, product

import numpy as np
import pytest

from asrcore.decoding.forced_alignment import force_align


def collapse(path):
    return [unit for unit, _ in groupby(path) if unit]


@pytest.mark.parametrize("seed", range(40))
def test_alignment_is_the_best_of_all_paths_that_spell_the_target(seed):
    rng = np.random.default_rng(seed)
    steps = rng.integers(1, 7)
    log_probs = -rng.integers(0, 3, (steps, 3)).astype(np.float32)  # whole numbers make ties
    target = rng.integers(1, 3, rng.integers(0, 5)).tolist()
    scores = [
        log_probs[range(steps), path].sum()
        for path in product(range(3), repeat=steps)
        if collapse(path) == target
    ]

    alignment = force_align(log_probs, target)

    if not scores:
        assert alignment is None
    else:
        assert collapse(alignment.path) == target
        assert alignment.log_prob == max(scores) == log_probs[range(steps), alignment.path].sum()


def test_a_planted_path_is_found_with_its_spans():
    path = [0, 0, 2, 2, 0, 2, 1, 1, 1, 0]
    log_probs = np.log(np.eye(3)[path] * 0.7 + 0.1).astype(np.float32)
    assert force_align(log_probs, [2, 2, 1]).spans() == [(2, 4), (5, 6), (6, 9)]


def test_a_long_target_keeps_its_place_in_the_lattice():
    target = [1, 2] * 150
    assert force_align(np.zeros((300, 3), np.float32), target).path.tolist() == target
