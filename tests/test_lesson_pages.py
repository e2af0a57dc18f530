"""Every part of every lesson, on the example and on awkward recordings."""

import json

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from asrcore.lessons.directions import cut_future
from asrcore.networks.build import build_front_end, build_network
from asrcore.recognition.language import SHIPPED_LANGUAGE_MODEL
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio
from asrcore.store import CONFIG, FORMAT_VERSION, ROOT, WEIGHTS
from asrcore.training.recipe import read_recipe
from asrcore.ui.contents import LESSONS
from asrcore.ui.recording import _Current

SPEECH = read_audio(ROOT / "asrcore" / "examples" / "morning.flac")
AWKWARD = {
    "silence": np.zeros(SAMPLE_RATE, np.float32),
    "a click": SPEECH.samples[8000:8100],
    "long": np.tile(SPEECH.samples, 8),
}


@pytest.fixture(scope="module")
def small_models(tmp_path_factory):
    """Untrained networks. A shipped model of the same name is found first."""
    home = tmp_path_factory.mktemp("lessons")
    torch.manual_seed(0)
    for name in ("gru", "bigru", "recnet"):
        recipe = read_recipe(name, ["network.units=16"] * (name != "recnet"))
        network = build_network(recipe["network"], inputs=build_front_end(recipe["features"]).width)
        (folder := home / "models" / name).mkdir(parents=True)
        save_file(network.state_dict(), folder / WEIGHTS)
        config = {"format_version": FORMAT_VERSION, "recipe": recipe, "run": {}}
        (folder / CONFIG).write_text(json.dumps(config))
    return home


@pytest.fixture(autouse=True)
def with_small_models(small_models, monkeypatch):
    monkeypatch.setenv("ASRCORE_HOME", str(small_models))


def each_part(run_page, name, **state):
    """The app with each tab open in turn, and a function that runs it again on that tab."""
    app = run_page(f"pages/lessons/{name}.py", **state)
    for number, label in enumerate([tab.label for tab in app.tabs] or [""]):

        def run(label=label):
            app.session_state[f"{name}-part"] = label
            assert not app.run().exception

        if number:
            run()
        yield app, run


@pytest.mark.parametrize("name", LESSONS)
def test_every_part_has_a_picture_and_a_question_and_its_sliders_reach_their_ends(run_page, name):
    if name == "errors" and not SHIPPED_LANGUAGE_MODEL.exists():
        pytest.skip("needs the language model")
    pictures = []
    for app, run in each_part(run_page, name):
        assert app.expander and not app.error
        for end in ("min", "max"):
            for slider in app.slider:
                slider.set_value(getattr(slider, end))
            run()
            assert not app.error
            if app.slider or end == "min":
                pictures.append(tuple(chart.proto.spec for chart in app.get("plotly_chart")))
    assert all(pictures) and len(set(pictures)) == len(pictures)


@pytest.mark.parametrize("kind", AWKWARD)
def test_no_recording_breaks_a_lesson(run_page, kind):
    recording = _Current(Recording(AWKWARD[kind]))
    for name in LESSONS.keys() - {"prediction"}:
        for app, _ in each_part(run_page, name, recording=recording):
            assert app.get("plotly_chart") or app.error


def test_only_two_directions_feel_the_cut():
    changes = {}
    for name in ("gru", "bigru"):
        model = load_recogniser(name, "cpu")
        whole = model.emit(SPEECH)
        changes[name] = max(cut_future(model, SPEECH, whole, t).change.max() for t in (0.3, 1, 1.7))
    assert changes["gru"] < 1e-4 < changes["bigru"]


def test_the_start_page_links_to_every_other_page(run_page):
    links = run_page("pages/guide/start.py").get("page_link")
    assert len(links) == len(list((ROOT / "pages").glob("*/*.py"))) - 1


def test_a_student_collapses_a_path_and_goes_on_to_the_next_part(visit):
    from playwright.sync_api import expect

    page = visit("ctc")
    page.get_by_role("textbox", name="A path").fill("hel_lo")
    page.keyboard.press("Enter")
    expect(page.get_by_text("spells “hello”. Paths of this length that do: 1.")).to_be_visible()
    page.get_by_role("tab", name="Best path, best text").click()
    expect(page.get_by_text("spells nothing, but “a” is the likeliest text")).to_be_visible()
    assert page.locator(".katex").count() and not page.locator(".katex-error").count()
