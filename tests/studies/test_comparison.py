import numpy as np
from planted import planted_run, planted_scores

from asrcore.studies import comparison


def verdicts(folder, losses, second_seed):
    runs = {
        name: planted_run(folder / name, [300, 200, 150, loss]) for name, loss in losses.items()
    }
    runs["srnn-seed-2"] = planted_run(folder / "again", [second_seed])
    scores = {name: planted_scores(name, loss) for name, loss in losses.items()}
    return [c.verdict for c in comparison.Experiment(runs, scores).conclusions()]


def test_the_papers_own_figures_bear_its_conclusions_out(tmp_path):
    published = {name: row[2] for name, row in comparison.PUBLISHED.items()}
    assert verdicts(tmp_path, published, 104.336 + 6)[:5] == [comparison.HOLDS] * 5


def test_no_ranking_is_claimed_inside_the_seed_spread(tmp_path):
    losses = {"srnn": 90, "lstm": 70, "gru": 71, "bisrnn": 75, "bilstm": 50, "bigru": 51}
    holds, fails = comparison.HOLDS, comparison.FAILS
    assert verdicts(tmp_path / "a", losses, 92) == [
        comparison.UNSETTLED,
        fails,
        holds,
        fails,
        holds,
        holds,
    ]
    assert verdicts(tmp_path / "b", losses, 90.5)[0] == fails


def test_recipes_race_to_the_same_loss(tmp_path):
    runs = {
        "paper-gru": planted_run(tmp_path / "a", [400, 300, 200, 210], minutes_apart=10),
        "ours-gru-cpu": planted_run(tmp_path / "b", [250, 190, 100], minutes_apart=2),
        "paper-lstm": planted_run(tmp_path / "c", [50]),
        "ours-lstm-cpu": planted_run(tmp_path / "d", [90]),
    }
    gru, lstm = comparison.recipe_race(runs).to_dict("records")
    assert (gru["Loss reached"], gru["Times sooner"], gru["Times less speech"]) == (200, 7.5, 1.5)
    assert np.isnan(lstm["Times sooner"])
