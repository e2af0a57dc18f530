"""Transcribe and Compare in real Chromium, with a file for a microphone."""

import re

import pytest
from conftest import EXAMPLES
from legibility import settle
from playwright.sync_api import expect

from asrcore.cli import main

PLOT = ".js-plotly-plot"
TRANSCRIPT = '[data-decoder="beam"]'

pytestmark = pytest.mark.usefixtures("tiny_models")


def upload(page, name, clip):
    file = {"name": name, "mimeType": "audio/flac", "buffer": (EXAMPLES / clip).read_bytes()}
    page.locator("input[type=file]").set_input_files(file)


def test_speaking_into_the_microphone_gives_its_words(visit):
    page = visit()
    page.get_by_role("button", name="Record", exact=True).click()
    timer = page.get_by_test_id("stAudioInputWaveformTimeCode")
    expect(timer).to_have_text(re.compile(r"00:(0[7-9]|[1-5]\d)"))  # the whole clip, and more
    page.get_by_role("button", name="Stop recording").click()
    expect(page.get_by_text("Your recording ·")).to_be_visible()
    page.wait_for_function(f"document.querySelector('{PLOT}')?.layout?.xaxis.range[1] > 6")
    expect(page.locator(PLOT)).to_contain_text("CTC posteriors")
    expect(page.locator(TRANSCRIPT)).to_have_count(1)
    expect(page.locator(TRANSCRIPT)).to_contain_text("listen")


def test_an_upload_downloads_as_the_command_gives_it_and_stays_with_its_visitor(visit, capsys):
    name = "*a* [b](c) <i> :smile: www.d.example.flac"
    page = visit()
    upload(page, name, "river.flac")
    caption = page.get_by_test_id("stCaptionContainer").filter(has_text="10.5 s")
    assert caption.inner_text().replace("\u2060", "") == f"{name} · 10.5 s"
    assert caption.locator("a, em, i").count() == 0
    page.wait_for_function(f"document.querySelector('{PLOT}')?.layout?.xaxis.range[1] > 10")
    for row in ("Waveform", "Spectrogram", "what the network reads", "CTC posteriors", "Best path"):
        expect(page.locator(PLOT)).to_contain_text(row)

    page.get_by_role("button", name="Download").first.click()
    with page.expect_download() as download:
        page.get_by_role("button", name="SRT").click()
    main(["transcribe", str(EXAMPLES / "river.flac"), "--format", "srt"])
    assert download.value.suggested_filename.startswith("a-b-c-i-smile-www-d-example-")
    assert download.value.path().read_text() == capsys.readouterr().out != ""

    page.keyboard.press("Escape")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".asr-columns")).to_be_visible()
    expect(caption).to_be_visible()
    expect(visit("compare").get_by_text("morning · 3.1 s")).to_be_visible()


def test_a_click_seeks_and_a_click_on_a_word_plays_that_word(visit):
    page = visit(viewport={"width": 1440, "height": 1700})
    page.locator(f"{PLOT} .textpoint").first.wait_for(state="attached")
    page.wait_for_function("document.querySelector('audio[src]').readyState > 0")
    area = page.locator(f"{PLOT} .nsewdrag").first.bounding_box()
    middle = area["x"] + area["width"] / 2
    page.mouse.click(middle, area["y"] + 10)
    playhead = page.locator(".asr-playhead")
    expect(playhead).to_be_visible()
    assert playhead.bounding_box()["x"] == pytest.approx(middle, abs=3)
    assert page.evaluate("document.querySelector('audio[src]').currentTime") == pytest.approx(
        3.1355 / 2, abs=0.02
    )

    word = page.locator(f"{PLOT} .barlayer .trace").last.locator(".point").nth(1).bounding_box()
    page.mouse.click(word["x"] + word["width"] / 2, word["y"] + word["height"] / 2)
    page.wait_for_function(
        "(a => a.paused && a.played.length)(document.querySelector('audio[src]'))"
    )
    start = page.evaluate("document.querySelector('audio[src]').played.start(0)")
    assert start == pytest.approx(3.1355 * (word["x"] - area["x"]) / area["width"], abs=0.02)
    assert not page.evaluate("document.querySelector('audio[src]').ended")
    assert playhead.bounding_box()["x"] >= word["x"] + word["width"] - 3


def test_a_slider_keeps_the_zoom(visit):
    page = visit("compare", viewport={"width": 1440, "height": 1700})
    shown = f"document.querySelector('{PLOT}')?.layout?.xaxis.range"
    page.locator(f"{PLOT} .textpoint").first.wait_for(state="attached")
    area = page.locator(f"{PLOT} .nsewdrag").first.bounding_box()
    page.mouse.move(area["x"] + 200, area["y"] + 20)
    page.mouse.down()
    page.mouse.move(area["x"] + 500, area["y"] + 20, steps=4)
    page.mouse.up()
    page.wait_for_function(f"{shown}[0] > 0")
    zoomed = page.evaluate(shown)
    old = page.evaluate_handle(f"document.querySelector('{PLOT}').data")
    page.get_by_role("slider", name="Noise").press("ArrowRight")
    page.wait_for_function(f"old => document.querySelector('{PLOT}').data !== old", arg=old)
    settle(page)
    assert page.evaluate(shown) == pytest.approx(zoomed)

    page.locator(f"{PLOT} .nsewdrag").first.dblclick(force=True)
    page.wait_for_function(f"{shown}[0] == 0")
