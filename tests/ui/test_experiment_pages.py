import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.evaluation import leaderboard
from asrcore.evaluation.scores import Output, Scores, System
from asrcore.evaluation.systems import describe
from asrcore.figures.curves import curves
from asrcore.store import HISTORY_COLUMNS, ROOT, SHIPPED
from asrcore.studies import comparison, training_replay
from asrcore.studies.training_curves import all_curves, read_curves
from manual import documents

LEADERBOARD, TRAINING = "pages/experiments/leaderboard.py", "pages/experiments/training.py"
CORPUS = Corpus("set", [Utterance(str(i), Path(), "a b c d", str(i % 8)) for i in range(40)])


def planted_run(folder, losses, minutes_apart=1):
    folder.mkdir(parents=True)
    run = {"parameters": 1, "hours": 2.0, "epochs": len(losses)}
    config = {"format_version": 1, "recipe": {"task": {"kind": "ctc"}}, "run": run}
    (folder / "config.json").write_text(json.dumps(config))
    rows = [
        f"{i},{i},{2 * i},{60 * i * minutes_apart},{i},{split},{name},{loss}"
        for i, loss in enumerate(losses, 1)
        for split in ("train", "valid")
        for name in ("loss", "loss_squared", "cer")
    ]
    (folder / "history.csv").write_text("\n".join([",".join(HISTORY_COLUMNS), *rows]))
    return read_curves(folder)


def planted_scores(model, loss=1.0, text="a b c", decoder="greedy", corpus=CORPUS):
    outputs = {u.id: Output(u.id, text, 5, 1, loss) for u in corpus.utterances}
    return Scores.of(System(model, decoder, "scratch", 10**6, 2, 30), corpus, outputs)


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


def test_docs_hold_the_shipped_figures():
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text = path.read_text("utf-8")
        assert documents.fill(text) == text, f"{path.name}: run scripts/score_models.py"


def test_shipped_scores_are_of_the_shipped_models():
    for corpus in leaderboard.CORPORA:
        for (model, decoder), scores in leaderboard.shipped_scores(corpus).items():
            assert scores.system.fingerprint == describe(model, decoder).fingerprint, model
            assert not scores.warnings


@pytest.mark.skipif(not (SHIPPED / "bigru").exists(), reason="needs the shipped bigru")
def test_example_goes_from_noise_to_blank_to_spikes():
    phases = list(
        map(training_replay.phase, training_replay.snapshots(all_curves()[0]["bigru"]).values())
    )
    assert list(dict.fromkeys(phases)) == [
        training_replay.NOISE,
        training_replay.BLANK,
        training_replay.SPIKES,
    ]


@pytest.fixture
def own_results(tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    planted_run(tmp_path / "models/mine", [123, 45])
    (tmp_path / "models/broken").mkdir()
    (tmp_path / "models/broken/config.json").write_text("{")
    planted_scores("mine").save(tmp_path / "scores")
    planted_scores("other", text="a").save(tmp_path / "scores")


def test_leaderboard_shows_saved_scores(run_page, own_results):
    page = run_page(LEADERBOARD, **{"test-set": "set"})
    assert list(page.dataframe[0].value["WER %"]) == [25, 75]
    page = run_page(LEADERBOARD, **{"test-set": "set", "leaderboard-tab": "Head to head"})
    assert any("points lower than other" in text.value for text in page.markdown)
    assert not run_page(LEADERBOARD, **{"leaderboard-tab": "What each step buys"}).error


def test_training_overlays_a_users_run_and_names_a_damaged_one(run_page, own_results):
    page = run_page(TRAINING)
    assert "broken" in page.warning[0].value
    page.multiselect[0].set_value(["mine"]).run()
    assert list(page.dataframe[0].value.Run) == ["mine"]
    for tab in ("The paper, repeated", "Its recipe against ours", "Watch it learn"):
        assert not run_page(TRAINING, **{"training-tab": tab}).error


def test_the_shipped_recipes_race(run_page):
    race = run_page(TRAINING, **{"training-tab": "Its recipe against ours"}).dataframe[0].value
    assert list(race.Cell) == ["gru", "lstm"]
    assert race["Times sooner"].notna().all()


def test_every_shipped_run_has_its_own_colour():
    runs = [run for run in all_curves()[0].values() if run.folder.task == "ctc"]
    shipped = [run for run in runs if run.folder.path.parent == SHIPPED]
    assert len({trace.line.color for trace in curves(shipped, "loss").data}) == len(shipped)


def test_a_users_run_with_a_shipped_name_is_drawn_too(run_page, tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(tmp_path))
    planted_run(tmp_path / "models" / "paper-gru", [200, 100])
    page = run_page(TRAINING)
    page.multiselect[0].set_value(["paper-gru", "paper-gru (yours)"]).run()
    assert list(page.dataframe[0].value.Run) == ["paper-gru", "paper-gru (yours)"]


def test_own_test_set_in_a_browser(visit):
    from playwright.sync_api import expect

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.write(ROOT / "asrcore/examples/morning.flac", "class/**a**.flac")
        archive.writestr("class/list.csv", "File;Text\r\n**a**.flac;The little boy will see\r\n")
    page = visit("")
    page.get_by_role("link", name="Leaderboard").first.click()
    page.get_by_role("tab", name="Your own test set").click()
    expect(page.get_by_role("button", name="Score")).to_be_visible()
    uploads = (("set.zip", packed.getvalue()), ("mine.txt", b"**a** the little toy will see"))
    for place, (name, content) in enumerate(uploads):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        page.locator("input[type=file]").nth(place).set_input_files(file)
        expect(page.get_by_text(name)).to_be_visible()
    page.get_by_role("button", name="Score").click()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("20.0%")
    expect(page.locator("strong", has_text="**a**")).to_be_visible()
    expect(page.locator("audio")).to_be_attached()
