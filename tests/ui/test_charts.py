"""Figures in a browser: their downloads, a tap, and staying in sight of their controls."""

import csv
import io
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from legibility import resize, settle
from playwright.sync_api import expect

from asrcore.sound.audio import Recording
from asrcore.ui.shared.file_names import clip_name, file_stem

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
PLOT, SCROLLER = ".js-plotly-plot", ".asr-chart-scroller"
WORD_PLACES = """(svg) => [...svg.querySelectorAll(".textpoint text")].map((text) => {
    const box = text.getBoundingClientRect(), origin = svg.getBoundingClientRect();
    return [box.left - origin.left, box.top - origin.top, box.width];
})"""


def save(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.mark.parametrize(("scheme", "background"), [("light", 255), ("dark", 21)])
def test_a_scrolled_figure_downloads_whole_and_as_arranged(visit, scheme, background):
    page = visit("compare?example=river&models=bigru&noise=20", color_scheme=scheme, **PHONE)
    settle(page)
    page.locator(SCROLLER).evaluate("scroller => scroller.scrollLeft = 400")
    drawn = page.locator(PLOT).bounding_box()
    assert drawn["width"] > 1000

    name, png = save(page, page.get_by_role("button", name="PNG"))
    assert name == "compare-river-20-dB-SNR-posteriors.png"
    with av.open(io.BytesIO(png)) as container:
        green = next(container.decode()).to_ndarray(format="rgb24")[..., 1].astype(int)
    assert green.shape == (3 * (drawn["height"] + 16), 3 * (drawn["width"] + 16))
    assert green[0, 0] == green[-1, -1] == background
    time_ticks = np.abs(green[-160:-100, -600:] - background)
    assert time_ticks.max() > 150, "the last seconds are labelled, in a colour that stands out"

    name, svg = save(page, page.get_by_role("button", name="SVG"))
    assert name == "compare-river-20-dB-SNR-posteriors.svg"
    assert "Time (s)" in ElementTree.fromstring(svg).itertext()
    on_the_page = np.array(page.locator(".main-svg").first.evaluate(WORD_PLACES))
    viewer = page.context.new_page()
    viewer.set_content(svg.decode())
    viewer.evaluate("document.fonts.ready")
    in_the_file = np.array(viewer.locator("svg").evaluate(WORD_PLACES))
    assert len(on_the_page) > 20
    assert in_the_file - [8, 8, 0] == pytest.approx(on_the_page, abs=2)


def test_downloads_name_the_test_set_and_the_systems(visit):
    page = visit("leaderboard?test-set=test-clean")
    settle(page)
    names = [save(page, button)[0] for button in page.get_by_role("button", name="SVG").all()]
    assert names == [
        f"leaderboard-ranking-test-clean-WER-against-{x}.svg" for x in ("speed", "size")
    ]
    name, content = save(page, page.get_by_role("button", name="CSV").first)
    assert name == "test-clean-ranking-scratch.csv"
    assert {row["Test set"] for row in rows(content)} == {"test-clean"}

    page.get_by_role("tab", name="Head to head").click()
    expect(page.get_by_text("System 1")).to_be_visible()
    settle(page)
    name, content = save(page, page.get_by_role("button", name="CSV"))
    assert name == "test-clean-bigru-greedy-against-bilstm-greedy.csv"
    assert list(rows(content)[0]) == [
        "Test set",
        "Utterance",
        "Words",
        "Errors 1: bigru (greedy)",
        "Errors 2: bilstm (greedy)",
    ]


def test_a_name_is_safe_on_any_system_and_keeps_its_letters():
    assert file_stem("../a\\b:c?", "0.3 s", "हिंदी") == "a-b-c-0.3-s-हिंदी"
    assert len(file_stem("語" * 200).encode()) <= 150
    assert clip_name(Recording(np.zeros(1, "f4"), "week 1.2.m4a"), 61.4) == "week 1.2 from 61 s"


def test_on_a_phone_a_tap_gives_a_value_and_a_slider_keeps_the_scroll(visit):
    page = visit("compare?example=river&models=bigru", **PHONE)
    settle(page)
    page.locator(SCROLLER).scroll_into_view_if_needed()
    page.locator(SCROLLER).evaluate("scroller => scroller.scrollLeft = 400")
    for row, unit in enumerate(("dB", "%")):
        area = page.locator(f"{PLOT} .nsewdrag").nth(row).bounding_box()
        page.touchscreen.tap(200, area["y"] + area["height"] / 2)
        expect(page.locator(".hoverlayer")).to_contain_text(unit, timeout=5000)

    scrolled = page.locator(SCROLLER).evaluate("scroller => scroller.scrollLeft")
    old = page.evaluate_handle(f"document.querySelector('{PLOT}').data")
    page.get_by_role("slider", name="Noise").press("ArrowRight")
    page.wait_for_function(f"old => document.querySelector('{PLOT}').data !== old", arg=old)
    settle(page)
    assert page.locator(SCROLLER).evaluate("scroller => scroller.scrollLeft") == scrolled > 0


def test_on_a_phone_the_figure_follows_the_cut(visit):
    page = visit("directions?example=river", **PHONE)
    for key in ("End", "Home"):
        settle(page)
        old = page.evaluate_handle(f"document.querySelector('{PLOT}').data")
        page.get_by_role("slider").first.press(key)
        page.wait_for_function(f"old => document.querySelector('{PLOT}').data !== old", arg=old)
        settle(page)
        assert 12 < page.locator(f"{PLOT} .shapelayer path").first.bounding_box()["x"] < 378


@pytest.mark.parametrize(
    ("path", "slider"),
    [
        ("?model=bigru", "Language weight"),
        ("compare?models=gru", "Noise"),
        ("phonemes", "Self-loop weight"),
        ("words", "S_e threshold"),
        ("training", "Smoothing"),
    ],
)
def test_a_control_is_on_the_screen_with_the_foot_of_its_figure(visit, path, slider):
    page = visit(path)
    foot = page.locator(".asr-chart-tools").first
    for size in ("laptop", "phone"):
        resize(page, size)
        settle(page)
        foot.evaluate("foot => foot.scrollIntoView({ block: 'end' })")
        expect(foot).to_be_in_viewport()
        assert page.get_by_role("slider", name=slider).bounding_box()["y"] > 60  # under the header
        assert page.locator(".st-key-asr-control-bar").bounding_box()["height"] < 170
