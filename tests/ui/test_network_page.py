"""The Network page, lesson 2's cell and lesson 8, without a browser and in Chromium."""

import json
import re

import numpy as np
import pytest
from conftest import EXAMPLES, follow_link
from playwright.sync_api import expect

from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio
from asrcore.ui.network.subjects import open_subject

PAGE, LESSON = "pages/listen/network.py", "pages/lessons/layers.py"
SPEECH = read_audio(EXAMPLES / "morning.flac")
AUDIO = "document.querySelector('.st-key-asr-player audio')"


def figure(app):
    return json.loads(app.get("plotly_chart")[0].proto.spec)


@pytest.mark.parametrize("model", ["tiny-lstm", "recnet", "elman-1", "pprnn-15"])
def test_every_layer_of_a_model_is_drawn_from_its_link(run_page, tiny_models, model):
    app, pictures = run_page(PAGE, model=model), set()
    layers = open_subject(model).blueprint.layers
    for name in layers:
        follow_link(app, "layer", name)
        assert not app.run().exception and not app.error and not app.toast
        pictures.add(json.dumps(figure(app)["data"]))
    assert len(pictures) == len(layers)


@pytest.mark.parametrize(
    "samples",
    [np.zeros(SAMPLE_RATE, np.float32), SPEECH.samples[8000:8100], np.tile(SPEECH.samples, 8)],
    ids=["silence", "a click", "long"],
)
def test_an_awkward_recording_is_drawn(run_page, samples):
    for model in ("conv-rnn", "pprnn-15"):
        app = run_page(PAGE, recording=Recording(samples), model=model)
        assert not app.error and figure(app)


def test_a_probe_is_never_fitted_on_the_clip_that_it_is_tested_on(run_page):
    def seconds_fitted(samples):
        captions = " ".join(
            it.value for it in run_page(LESSON, recording=Recording(samples)).caption
        )
        assert "model-labelled" in captions
        return int(re.search(r"learnt from (\d+) s", captions)[1])

    river = read_audio(EXAMPLES / "river.flac").samples
    assert seconds_fitted(river) < seconds_fitted(river[:48_000]) - 5


def test_a_click_or_a_key_chooses_a_layer_and_the_link_brings_it_back(visit):
    page = visit("network?model=conv-rnn", viewport={"width": 1280, "height": 720})
    explanation = page.locator(".st-key-network-layer")
    page.locator('[data-layer="blocks.1"]').click()
    page.locator('[data-layer="blocks.1.recurrent.forwards"]').click()
    expect(explanation).to_contain_text("Recurrent block 2 › LSTM, forwards")
    page.keyboard.press("ArrowDown")
    expect(explanation).to_contain_text("LSTM, backwards")
    expect(page).to_have_url(re.compile(r"layer=blocks\.1\.recurrent\.backwards"))
    expect(page.locator(".js-plotly-plot .hm").first).to_be_in_viewport(ratio=0.9)

    again = visit(page.url.rpartition("/")[2], viewport={"width": 1024, "height": 768})
    expect(again.locator(".js-plotly-plot .hm").first).to_be_in_viewport(ratio=0.9)
    chosen = again.locator('[data-layer][aria-current="true"]')
    expect(chosen).to_have_attribute("data-layer", "blocks.1.recurrent.backwards")
    expect(chosen).to_be_in_viewport()


def test_the_cell_follows_the_playhead_with_no_word_to_the_server(visit):
    page = visit("cells")
    page.locator(".js-plotly-plot").wait_for()
    page.wait_for_function(f"{AUDIO}.readyState > 0")
    page.evaluate("() => { WebSocket.prototype.send = () => (window.hasSent = true) }")
    curve = "document.querySelector('.js-plotly-plot')._fullData.find((it) => it.name == 'z').y"
    page.evaluate(f"{AUDIO}.currentTime = 1")
    for step in (33, 34, 35):
        expect(page.locator(".cell .clock")).to_contain_text(f"Step {step + 1} of")
        shown = float(page.locator('.cell [data-number="z"]').text_content())
        assert shown == pytest.approx(page.evaluate(f"{curve}[{step}]"), abs=0.006)
        page.get_by_role("button", name="Step ›").click()
    page.get_by_role("button", name="Play slowly").click()
    expect(page.locator(".cell .clock")).to_contain_text(re.compile(r"Step ([4-9]\d|1\d\d) of"))
    assert not page.evaluate("window.hasSent")
