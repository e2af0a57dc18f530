import io
import zipfile

import pytest
from planted import planted_run

from asrcore.figures.curves import curves
from asrcore.store import ROOT, SHIPPED
from asrcore.studies import training_replay
from asrcore.studies.training_curves import all_curves

TRAINING = "pages/experiments/training.py"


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


def test_training_overlays_a_users_run_and_names_a_damaged_one(run_page, own_results):
    page = run_page(TRAINING)
    assert "broken" in page.warning[0].value
    page.multiselect[0].set_value(["mine"]).run()
    assert list(page.dataframe[0].value.Run) == ["mine"]
    for tab in ("The paper, repeated", "Its recipe against ours", "Watch it learn"):
        assert not run_page(TRAINING, tab=tab).error


def test_the_shipped_recipes_race(run_page):
    race = run_page(TRAINING, tab="Its recipe against ours").dataframe[0].value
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
