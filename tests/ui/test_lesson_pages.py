"""Every part of every lesson, on the example and on awkward recordings."""

import re
import shutil
from dataclasses import replace
from urllib.parse import parse_qsl

import jiwer
import legibility
import numpy as np
import pytest
from conftest import follow_link, labelled
from live_models import random_model

from asrcore.language.normaliser import normalise
from asrcore.lessons.directions import cut_future
from asrcore.recognition.models import default_model, load_recogniser, model_info
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio
from asrcore.store import ROOT
from asrcore.studies.works import PAPER, TALK
from asrcore.ui.lessons.contents import LESSONS
from asrcore.ui.lessons.reading import READING

SPEECH = read_audio(ROOT / "asrcore" / "examples" / "morning.flac")
AWKWARD = {
    "silence": np.zeros(SAMPLE_RATE, np.float32),
    "a click": SPEECH.samples[8000:8100],
    "long": np.tile(SPEECH.samples, 8),
}
NO_SPEECH = {
    "errors": "no word here sounds like another",
    "language": "no words",
    "transducer": "say",
    "attention": "no English speech",
}
REFUSALS = {
    "silence": NO_SPEECH,
    "a click": NO_SPEECH | {"directions": "too short to cut"},
    "long": {},
}


@pytest.fixture(scope="module", autouse=True)
def tiny_transducer(asrcore_home):
    small = [f"network.{key}=16" for key in ("width", "units", "prediction_units", "joiner_width")]
    folder = random_model(asrcore_home / "models" / "tiny-transducer", "stream-rnn", *small)
    yield
    shutil.rmtree(folder.path)


def skip_without_whisper(name):
    if name == "attention" and model_info("whisper-rnn").missing():
        pytest.skip("needs Whisper's weights")


def each_part(run_page, name, **state):
    """The app with each tab open in turn."""
    app = run_page(f"pages/lessons/{name}.py", **state)
    for number, label in enumerate([tab.label for tab in app.tabs] or [""]):
        if number:
            follow_link(app, "tab", label)
            assert not app.run().exception
        yield app


@pytest.mark.parametrize("name", LESSONS)
def test_every_part_has_a_picture_and_a_question_and_its_sliders_reach_their_ends(run_page, name):
    skip_without_whisper(name)
    assert READING[name]
    pictures = []
    for app in each_part(run_page, name):
        assert len(app.expander) > 1 and not app.error  # a question, and the reading
        for end in ("min", "max"):
            for slider in app.slider:
                slider.set_value(getattr(slider, end))
            assert not app.run().exception
            assert not app.error
            if app.slider or end == "min":
                pictures.append(tuple(chart.proto.spec for chart in app.get("plotly_chart")))
    assert all(pictures) and len(set(pictures)) == len(pictures)


@pytest.mark.parametrize("name", [name for name in LESSONS if name != "prediction"])
@pytest.mark.parametrize("kind", AWKWARD)
def test_an_awkward_recording_is_drawn_unless_a_part_has_its_reason(run_page, kind, name):
    skip_without_whisper(name)
    refusals = []
    for app in each_part(run_page, name, recording=Recording(AWKWARD[kind])):
        refusals += [error.value for error in app.error]
        assert app.error or (app.get("plotly_chart") and app.expander)
    assert bool(refusals) == (name in REFUSALS[kind])
    assert all(REFUSALS[kind][name] in refusal for refusal in refusals)


def test_only_two_directions_feel_the_cut():
    changes = {}
    for name in ("gru", "bigru"):
        model = load_recogniser(name, "cpu")
        whole = model.emit(SPEECH)
        changes[name] = max(cut_future(model, SPEECH, whole, t).change.max() for t in (0.3, 1, 1.7))
    assert changes["gru"] < 1e-4 and changes["bigru"] > 0.1


def finding(app):
    return " ".join(box.value for box in app.info).replace("\\", "")


def test_with_nothing_typed_lesson_7_counts_errors_against_the_best_model(run_page):
    clip = read_audio(ROOT / "asrcore" / "examples" / "letters.flac")
    reference = normalise(load_recogniser(default_model(), "cpu").transcribe(clip).text)
    small = load_recogniser("gru", "cpu")
    app = run_page(
        "pages/lessons/errors.py", recording=clip, tab="Words that sound alike", model="gru"
    )
    for weight in (0.0, 0.7, 3.0):
        app.slider[0].set_value(weight).run()
        beam = replace(small.beam, language_weight=weight)
        hypothesis = normalise(small.transcribe(clip, "beam", beam).text)
        assert labelled(app.metric, "WER").value == f"{jiwer.wer(reference, hypothesis):.1%}"
        leader = re.search(r"\*\*(.+?)\*\* leads", finding(app))[1]
        agrees = "The whole decoder writes it too" in finding(app)
        assert leader in hypothesis.split() if agrees else "But the whole decoder" in finding(app)


def test_lesson_3_judges_the_cut_by_what_was_said(run_page):
    app = run_page("pages/lessons/directions.py")
    errors = []
    for said in ("The little boy will see his friends in the morning", "quick quick " * 3):
        labelled(app.text_input, "What was said").set_value(said).run()
        errors.append(int(re.search(r"with (\d+) letter error", finding(app))[1]))
    assert errors[0] < errors[1] and "the reference has “quick" in finding(app)
    labelled(app.text_input, "What was said").set_value("too long " * 100).run()
    assert "more letters than fit" in app.error[0].value and "same posteriors" in finding(app)


@pytest.mark.parametrize(
    ("page", "link", "told"),
    [
        ("viterbi", {"frames": 3, "heard": 3}, "2 paths tie for best, at 0.0104"),
        ("viterbi", {"frames": 3, "tab": "Forward-backward"}, "which differs from Viterbi"),
        ("viterbi", {"stay_a": 0.5, "b1": 0.5}, "2 paths tie for best"),
        ("ctc", {"tab": "Best path, best text", "chance": 0.5}, "The best paths tie"),
    ],
)
def test_a_tie_is_told(run_page, page, link, told):
    assert told in finding(run_page(f"pages/lessons/{page}.py", **link))


def test_a_threshold_that_was_set_for_other_words_does_not_hide_cat_and_dog(run_page):
    app = run_page("pages/lessons/prediction.py", threshold=0.65)
    app.text_input[0].set_value("cat dog").run()
    assert "Word starts missed: 0. False cuts: 0." in finding(app)


def test_a_student_finds_an_s_and_keeps_it_through_a_change_of_window(run_page):
    app = run_page("pages/lessons/mfccs.py")
    labelled(app.button, "Next “s”").click().run()
    for window in (10, 100):
        follow_link(app, "window", window)
        assert "hears **S**" in finding(app.run())


def test_every_quick_click_steps_a_slider_until_its_end(visit):
    page = visit("language")
    for arrow in "←←←←←→→→→→→←":  # from word 3, and the first stops it
        page.get_by_role("button", name=arrow).click()
    page.wait_for_url("**word=6**")
    legibility.settle(page)
    assert page.get_by_role("slider", name="Word").input_value() == "6"


def test_the_start_page_and_the_contents_link_to_every_other_page(run_page):
    links = [*run_page("pages/guide/start.py").get("page_link")]
    links += run_page("pages/guide/lessons.py").get("page_link")
    assert len(links) == len(list((ROOT / "pages").glob("*/*.py"))) - 1


@pytest.mark.parametrize("page", sorted(ROOT.glob("pages/*/*.py")), ids=lambda page: page.stem)
def test_a_page_that_speaks_of_a_work_cites_it(run_page, page):
    source = page.read_text(encoding="utf-8").lower()
    named = [work for word, work in (("paper", PAPER), ("talk", TALK)) if f"the {word}" in source]
    if named:
        captions = " ".join(c.value for c in run_page(str(page.relative_to(ROOT))).caption)
        assert all(work in captions for work in named)


def test_a_student_collapses_a_path_and_goes_on_to_the_next_part(visit):
    from playwright.sync_api import expect

    page = visit("ctc")
    page.get_by_role("textbox", name="A path").fill("hel_lo")
    page.keyboard.press("Enter")
    expect(page.get_by_text("spells “hello”. Paths of this length that do: 1.")).to_be_visible()
    page.get_by_role("button", name="Next: The lattice").click()
    page.get_by_role("button", name="Next: Best path, best text").click()
    expect(page.get_by_text("spells nothing, but “a” is the likeliest text")).to_be_visible()
    assert page.locator(".katex").count() and not page.locator(".katex-error").count()


@pytest.mark.parametrize(
    ("path", "lowest"),
    [
        ("mfccs?", "Spectrogram"),
        ("directions?", "bigru: cut off"),
        ("ctc?tab=the-lattice&", "Both, γ"),
        ("ctc?tab=the-beam&", "step "),
        ("viterbi?tab=real-frames&", "Recnet"),
    ],
)
def test_a_long_clip_is_legible_and_a_tap_moves_a_picture_that_is_in_sight(visit, path, lowest):
    from playwright.sync_api import expect

    page = visit(f"{path}example=river", has_touch=True)
    slider, forward = page.get_by_test_id("stSlider").first, page.get_by_role("button", name="→")
    picture = page.locator(".js-plotly-plot", has_text=lowest)
    for size, (_, height) in legibility.SIZES.items():
        assert legibility.faults_at_each_size(page, [size]) == []
        top, box = slider.bounding_box()["y"], picture.bounding_box()
        assert box["y"] + box["height"] - top <= height - 60, size  # the app's header takes 60
    before = slider.inner_text()
    forward.tap()
    expect(slider).not_to_have_text(before, use_inner_text=True)


def test_a_phone_is_told_that_a_wide_picture_scrolls(visit):
    page = visit("phonemes", viewport={"width": 390, "height": 800})
    page.locator(".js-plotly-plot").wait_for()
    wide = "document.querySelector('.st-key-asr-wide-player-chart')"
    hint = f"getComputedStyle({wide}, '::before').content"
    page.wait_for_function(f"{hint}.includes('sideways')")
    page.set_viewport_size({"width": 1440, "height": 800})
    page.wait_for_function(f"{hint} == 'none'")


GUIDE = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("link", sorted(set(re.findall(r"8501/(\w*\?[^)]*)\)", GUIDE))))
def test_each_link_of_the_guide_is_taken_whole(run_page, link):
    name, _, query = link.partition("?")
    skip_without_whisper("attention" if "whisper-rnn" in link else name)
    asked = {key: value.split(",") for key, value in parse_qsl(query)}
    (page,) = ROOT.glob(f"pages/*/{name or 'transcribe'}.py")
    app = run_page(str(page.relative_to(ROOT)), **asked)
    assert not app.toast and not app.error and not app.session_state["choices"].link


def test_on_a_phone_the_sidebar_leads_to_a_lesson_and_then_gives_way(visit):
    from playwright.sync_api import expect

    page = visit("ctc", viewport={"width": 390, "height": 800}, has_touch=True)
    page.get_by_test_id("stExpandSidebarButton").tap()
    page.get_by_role("link", name="7", exact=True).first.tap()
    page.get_by_role("heading", name="7. Errors").wait_for()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
