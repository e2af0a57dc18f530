import numpy as np
import pytest
from planted import planted_run, planted_scores

from asrcore.studies import comparison
from asrcore.studies.comparison import FAILS, HOLDS, UNSETTLED


def verdicts(folder, losses, second_seed):
    runs = {
        name: planted_run(folder / name, [300, 200, 150, loss]) for name, loss in losses.items()
    }
    runs["srnn-seed-2"] = planted_run(folder / "again", [second_seed])
    scores = {name: planted_scores(name, loss) for name, loss in losses.items()}
    return [c.verdict for c in comparison.Experiment(runs, scores).conclusions()]


@pytest.mark.parametrize("spread", [0, 0.5, 1.5, 3, 6, 9, 20, 400])
def test_the_papers_own_figures_never_contradict_it(spread, tmp_path):
    published = {name: row.valid_loss for name, row in comparison.PUBLISHED.items()}
    found = verdicts(tmp_path, published, published["srnn"] + spread)[:5]
    # By how much each claim holds in its Table 1. The second direction's are against 8%.
    margins = [9.92, 332.4, 2.16, 2.87, 7.32]
    assert found == [HOLDS if margin > spread else UNSETTLED for margin in margins]


def test_no_ranking_is_claimed_inside_the_seed_spread(tmp_path):
    losses = {"srnn": 90, "lstm": 70, "gru": 71, "bisrnn": 75, "bilstm": 50, "bigru": 51}
    assert verdicts(tmp_path / "a", losses, 92) == [UNSETTLED, FAILS, HOLDS, FAILS, HOLDS, HOLDS]
    assert verdicts(tmp_path / "b", losses, 90.5)[0] == FAILS


def test_too_close_to_call_is_no_proof_of_no_gain(tmp_path):
    losses = {"srnn": 90, "lstm": 70, "gru": 71, "bisrnn": 89, "bilstm": 600, "bigru": 51}
    found = verdicts(tmp_path, losses, 92)
    assert (found[1], found[3]) == (UNSETTLED, UNSETTLED)  # one LSTM learnt, and one did not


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
