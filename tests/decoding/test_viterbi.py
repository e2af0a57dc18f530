from itertools import product

import numpy as np
import pytest

from asrcore.decoding.phoneme_runs import Run, phoneme_runs
from asrcore.decoding.viterbi import (
    count_transitions,
    split_states,
    transition_probabilities,
    viterbi,
)


def every_path(emissions, transitions, start):
    """Exhaustive search: the score of each path, from the best state to start in."""
    frames, states = emissions.shape
    return {
        path: (start + transitions[:, path[0]]).max()
        + transitions[path[:-1], path[1:]].sum()
        + emissions[range(frames), path].sum()
        for path in product(range(states), repeat=frames)
    }


def test_the_two_state_example_of_the_talk():
    emissions, transitions = np.log([[0.1, 0.9], [0.9, 0.1]]), np.log([[0.8, 0.2], [0.2, 0.8]])
    start = np.array([0, -np.inf])
    scores = every_path(emissions, transitions, start)
    assert np.exp(list(scores.values())) == pytest.approx([0.0576, 0.0016, 0.0324, 0.0144])

    path, score = viterbi(emissions, transitions, start)
    assert path.tolist() == [0, 0]  # although the first frame alone says /b/
    assert np.exp(score) == pytest.approx(0.0576)


def test_viterbi_equals_exhaustive_search_ties_included():
    rng, ties = np.random.default_rng(0), 0
    for _ in range(200):
        frames, states = rng.integers(1, 5), rng.integers(1, 4)
        # Small whole numbers add up exactly, so many paths tie.
        emissions, transitions, start = (
            -rng.integers(0, 3, shape).astype(float)
            for shape in ((frames, states), (states, states), states)
        )
        transitions[(rng.random((states, states)) < 0.2) & ~np.eye(states, dtype=bool)] = -np.inf
        scores = every_path(emissions, transitions, start)
        winners = [path for path in scores if scores[path] == max(scores.values())]
        ties += len(winners) > 1

        path, score = viterbi(emissions, transitions, start)
        assert tuple(path) == min(winners, key=lambda winner: winner[::-1])
        assert score == scores[winners[0]]
    assert ties > 40


def test_a_long_planted_path_is_found_in_noise():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 40, 500).repeat(10)
    emissions = 3 * np.eye(40)[truth] + rng.normal(size=(len(truth), 40)) - 700
    transitions = transition_probabilities(count_transitions([truth], 40))
    path, _ = viterbi(3 * emissions, np.log(transitions), np.zeros(40))
    assert (path == truth).mean() > 0.95 > 0.85 > (emissions.argmax(1) == truth).mean()


def test_transitions_are_counted_within_paths_and_not_across_unlabelled_frames():
    counts = count_transitions([np.array([0, 0, 1, -100, 0]), np.array([1, 1])], 2)
    assert counts.tolist() == [[1, 1], [0, 1]]
    assert transition_probabilities(counts, 3)[0] == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize("states", [1, 2, 3])
def test_split_phones_keep_their_mean_durations_and_successors_but_are_never_shorter(states):
    phones = np.array([[0.9, 0.07, 0.03], [0.05, 0.8, 0.15], [0.2, 0.05, 0.75]])
    split = split_states(phones, states)
    assert split.sum(axis=1) == pytest.approx(1)
    for phone, row in enumerate(phones):
        own = slice(phone * states, (phone + 1) * states)
        visits = np.linalg.inv(np.eye(states) - split[own, own])[0]  # of an absorbing chain
        assert visits.sum() == pytest.approx(1 / (1 - row[phone]))
        successors = np.delete((visits @ split[own])[::states], phone)
        assert successors == pytest.approx(np.delete(row, phone) / (1 - row[phone]))

    flicker = np.random.default_rng(0).normal(size=(300, 3)).repeat(states, axis=1) * 20
    with np.errstate(divide="ignore"):
        path, _ = viterbi(flicker, np.log(split), np.zeros(len(split)))
    assert min(run.end - run.start for run in phoneme_runs(path // states)[1:-1]) == states


def test_runs_merge_repeats_and_drop_silence():
    runs = phoneme_runs(np.array([0, 5, 5, 0, 5, 7]))
    assert runs == [Run(5, 1, 3), Run(5, 4, 5), Run(7, 5, 6)]
    assert phoneme_runs(np.array([], int)) == []
