from dataclasses import replace

import pytest
from planted import CORPUS, planted_scores

from asrcore.corpora.corpus import Corpus
from asrcore.evaluation import leaderboard
from asrcore.evaluation.scores import Output, Scores, System
from asrcore.evaluation.systems import describe, why_stale

LEADERBOARD = "pages/experiments/leaderboard.py"


@pytest.fixture
def own_results(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    planted_scores("mine").save(tmp_path / "scores")
    planted_scores("other", text="a").save(tmp_path / "scores")


def test_each_step_is_set_against_the_one_before(tmp_path, monkeypatch):
    monkeypatch.setattr(leaderboard, "SHIPPED_SCORES", tmp_path)
    for name in (leaderboard.TEST_CLEAN, leaderboard.COMMON_VOICE):
        for model, text in (("srnn", "a"), ("gru", "a b c"), ("bigru", "a b")):
            planted_scores(model, text=text, corpus=Corpus(name, CORPUS.utterances)).save(tmp_path)
    changes = ["", "-50.0 (-50.0 to -50.0)", "+25.0 (+25.0 to +25.0)"]
    assert list(leaderboard.steps()["test-clean change"]) == changes


def test_a_ranking_is_not_rounded_twice():
    outputs = {u.id: Output(u.id, "a", 5, 1, 1.0) for u in CORPUS.utterances}
    scores = Scores.of(System("m", "beam", "scratch", 7_854_854, 2, 30), CORPUS, outputs)
    assert f"{leaderboard.ranking([scores], {})['Parameters (M)'][0]:.1f}" == "7.9"


def test_shipped_scores_are_of_the_shipped_models():
    for corpus in leaderboard.CORPORA:
        for (model, decoder), scores in leaderboard.shipped_scores(corpus).items():
            if decoder != "beam":  # its fingerprint covers the language model too
                assert why_stale(scores.system) != "the model has changed", (model, decoder)
            assert not scores.warnings


def test_leaderboard_shows_saved_scores(run_page, own_results):
    page = run_page(LEADERBOARD, test_set="set")
    assert list(page.dataframe[0].value["WER %"]) == [25, 75]
    page = run_page(LEADERBOARD, test_set="set", tab="Head to head")
    assert any("points lower than other" in text.value for text in page.markdown)
    assert not run_page(LEADERBOARD, tab="What each step buys").error


def test_stale_scores_are_marked_and_still_shown(run_page, own_results, tmp_path):
    fresh = planted_scores("bigru")
    replace(fresh, system=describe("bigru", "greedy")).save(tmp_path / "scores")
    page = run_page(LEADERBOARD, test_set="set")
    stale = dict(page.dataframe[0].value[["Model", "Stale"]].to_numpy())
    assert stale == {"bigru": False, "mine": True, "other": True}
    assert "the decoding code has changed" in page.info[0].value


def test_shipped_noise_scores_are_drawn_with_their_size_and_never_ranked(run_page):
    [scored, *_] = leaderboard.sweeps().values()
    assert len({scores.test_key for scores in scored}) == 1
    assert not any(scored[0].test_key == b[0].test_key for b in leaderboard.boards()[0].values())
    page = run_page(LEADERBOARD, tab="Noise and settings")
    assert page.subheader[0].value == "WER against noise"
    assert any(text.value.startswith(f"{len(scored[0].table)} utterances") for text in page.caption)
