"""Nothing typed or chosen is lost, and a link opens what its sender saw."""

import ast
import shutil
from urllib.parse import parse_qsl, urlsplit

import pytest
from conftest import EXAMPLES, follow_link, labelled
from legibility import settle
from playwright.sync_api import expect

from asrcore.errors import InputError
from asrcore.recognition.models import default_model
from asrcore.server.examples import SHARED_FOLDER, shared_clips
from asrcore.sound.audio import read_audio
from asrcore.store import ROOT
from asrcore.ui.shared.text import plain

TRANSCRIBE, COMPARE, START = (
    f"pages/{name}.py" for name in ("listen/transcribe", "listen/compare", "guide/start")
)
PRIVATE = read_audio(EXAMPLES / "letters.flac")
WIDGETS = {
    *("selectbox", "multiselect", "radio", "pills", "segmented_control", "toggle", "checkbox"),
    *("slider", "select_slider", "number_input", "text_input", "text_area", "tabs"),
}


def address(app):
    return app.session_state["choices"].address


def test_every_control_is_drawn_by_the_module_that_keeps_it():
    drawn = []
    for path in (*ROOT.glob("pages/*/*.py"), *ROOT.glob("asrcore/ui/*/*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            called = node.func if isinstance(node, ast.Call) else None
            is_widget = isinstance(called, ast.Attribute) and called.attr in WIDGETS
            if is_widget and ast.unparse(called.value) != "controls":
                drawn.append(path.name)
    # Picking an example is an action, and the recording is what is kept.
    assert set(drawn) == {"controls.py", "stepper.py", "recording.py"}


def test_choices_outlast_another_model_and_page_and_untouched_ones_follow_the_model(run_page):
    app = run_page(TRANSCRIBE, model="gru")
    labelled(app.select_slider, "Beam width").set_value(2).run()
    weights = set()
    for model in ("srnn", "conv-rnn"):
        app.selectbox("model").set_value(model).run()
        app.switch_page(START).run()
        app.switch_page(TRANSCRIBE).run()
        assert labelled(app.select_slider, "Beam width").value == 2
        assert address(app) == {"model": model, "beam-width": "2"}
        weights.add(labelled(app.slider, "Language weight").value)
    assert len(weights) == 2


def test_one_reference_serves_every_page_and_stays_out_of_a_private_recordings_address(run_page):
    app = run_page(TRANSCRIBE, recording=PRIVATE, model="gru", models=["gru"])
    labelled(app.text_input, "What was said").set_value("write to their house").run()
    labelled(app.text_input, "Your own words and names").set_value("Delft").run()
    assert address(app) == {"model": "gru", "example": "private"}
    follow_link(app, "tab", "Words that sound alike")
    for page in ("lessons/errors", "listen/compare", "delft/phonemes", "delft/words"):
        app.switch_page(f"pages/{page}.py").run()
        assert labelled(app.text_input, "What was said").value == "write to their house"
        assert not {"write", "house"} & {*" ".join(address(app).values()).replace("-", " ").split()}


@pytest.mark.parametrize(
    ("page", "link"),
    [
        ("listen/transcribe", {"model": "gru"}),
        ("lessons/errors", {"tab": "Words that sound alike"}),
        ("lessons/ctc", {"tab": "The lattice"}),
        ("delft/phonemes", {}),
        ("delft/words", {}),
    ],
)
def test_with_nothing_typed_a_page_says_whose_transcript_it_uses(run_page, page, link):
    app = run_page(f"pages/{page}.py", recording=PRIVATE, **link)
    whose = f"**{plain(default_model())}**'s transcript"
    assert any(whose in caption.value for caption in app.caption)


def test_a_link_that_asks_for_the_impossible_says_so_and_shows_the_rest(run_page):
    app = run_page(COMPARE, models=["gru", "nobody"], noise=10, reverberation="nan", example="x")
    assert len(app.toast) == 3 and not app.error
    assert address(app) == {"noise": "10"}


def test_the_teachers_clips_reach_visitors_with_or_without_a_transcript(
    run_page, tmp_path, monkeypatch
):
    with pytest.raises(InputError, match="no recordings"):
        shared_clips(tmp_path)
    for name in ("river", "letters"):
        shutil.copy(EXAMPLES / f"{name}.flac", tmp_path)
    (tmp_path / "river.txt").write_text("when the rain had stopped")
    shutil.copy(EXAMPLES / "morning.flac", tmp_path)
    (tmp_path / "grades.csv").write_text("name,grade\nA,7\n")
    (tmp_path / "failed.wav").touch()
    monkeypatch.setenv(SHARED_FOLDER, str(tmp_path))
    texts = [clip.utterance.text for clip in shared_clips(tmp_path).clips]
    assert texts == ["", "", "when the rain had stopped"]
    app = run_page(TRANSCRIBE, host=False, model="gru", example="class/river")
    assert labelled(app.text_input, "What was said").value == "when the rain had stopped"
    assert address(app)["example"] == "class/river"


def test_the_address_of_a_page_opens_the_same_page_for_another_visitor(visit):
    page = visit("ctc?example=river&model=srnn")
    page.get_by_role("tab", name="The beam").click()
    page.wait_for_url("**tab=the-beam**")
    pages_behind = page.evaluate("history.length")
    page.get_by_role("slider", name="Beam width").press("ArrowLeft")
    page.wait_for_url("**width=4**")
    link = urlsplit(page.url)
    wanted = {"tab": "the-beam", "model": "srnn", "width": "4", "example": "river"}
    assert dict(parse_qsl(link.query)) == wanted
    assert page.evaluate("history.length") == pages_behind

    other = visit(f"ctc?{link.query}")
    expect(other.get_by_text("river · 10.5 s")).to_be_visible()
    finding = page.get_by_test_id("stAlert").text_content()
    expect(other.get_by_test_id("stAlert")).to_have_text(finding)
    expect(other.get_by_role("slider", name="Beam width")).to_have_value("4")

    other.get_by_role("link", name="Start here").click()
    other.get_by_role("heading", name="Start here").wait_for()
    other.go_back()
    expect(other.get_by_role("slider", name="Beam width")).to_have_value("4")


def test_a_reload_says_that_it_lost_the_recording(visit):
    page = visit("transcribe?model=gru")
    expect(page.get_by_text("gru reads MFCCs")).to_be_visible()
    page.locator("input[type=file]").set_input_files(EXAMPLES / "letters.flac")
    page.wait_for_url("**example=private**")
    assert "letters" not in page.url
    page.reload()
    expect(page.get_by_text("Recordings are never saved")).to_be_visible()
    expect(page.get_by_text("gru reads MFCCs")).to_be_visible()


def test_text_is_kept_when_a_link_is_clicked_without_enter(visit):
    page = visit("?model=gru&models=gru")
    for number, name in enumerate(["Compare", "Transcribe"] * 4):
        page.get_by_role("textbox", name="What was said").fill(f"try {number}")
        page.get_by_role("link", name=name).click()
        page.get_by_role("heading", name=name, exact=True).wait_for()
        page.locator('[data-test-script-state="notRunning"]').wait_for()
        box = page.get_by_role("textbox", name="What was said")
        expect(box).to_have_value(f"try {number}", timeout=20_000)


def test_text_is_kept_when_back_is_pressed_without_enter(visit):
    page = visit("?model=gru&models=gru")
    page.get_by_role("link", name="Compare").click()
    page.get_by_role("heading", name="Compare").wait_for()
    settle(page)
    page.get_by_role("textbox", name="What was said").fill("not yet sent")
    page.keyboard.press("End")  # a browser lets a page delay Back only after a real key or click
    page.evaluate("history.back()")
    page.get_by_role("heading", name="Transcribe").wait_for()
    settle(page)
    expect(page.get_by_role("textbox", name="What was said")).to_have_value("not yet sent")


def test_no_text_is_in_the_address_beside_a_private_recording(run_page):
    app = run_page("pages/lessons/errors.py", recording=PRIVATE)
    labelled(app.text_input, "A reference").set_value("my secret").run()
    assert address(app) == {"example": "private"}


def test_a_link_says_that_it_lacks_a_private_text(run_page):
    app = run_page(TRANSCRIBE, model="gru")
    labelled(app.text_input, "Your own words and names").set_value("Delft").run()
    assert "Delft" not in str(address(app))
    assert "typed text" in run_page(TRANSCRIBE, **address(app)).toast[0].value


def test_a_text_over_its_limit_is_kept_and_refused_aloud(run_page):
    app = run_page("pages/lessons/ctc.py")
    assert not app.text_input[0].proto.max_chars
    app.text_input[0].set_value("a" * 41).run()
    assert "41 characters" in app.error[0].value and app.text_input[0].value == "a" * 41


def test_a_stand_in_reference_is_not_scored_against_itself(run_page):
    best = default_model()
    app = run_page(COMPARE, recording=PRIVATE, models=[best, "srnn"], decoder="all")
    rates = app.dataframe[0].value["wer"]
    assert rates.isna()[0] and rates.iloc[-1] > 0
