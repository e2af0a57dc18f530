"""Fixtures for the pages: one app server and one Chromium for the whole test session."""

import json
import os
import shutil
import socket
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from asrcore.sound.audio import read_audio, wav_bytes
from asrcore.store import CONFIG, ROOT

EXAMPLES = ROOT / "asrcore" / "examples"
PATIENCE_MS = 90_000
# Playwright does not report the browser's own request for the tab's icon, so the page tells of it.
WATCH_THE_ICON = """new MutationObserver(() => {
    for (const link of document.querySelectorAll("link[rel*=icon]")) noteAddress(link.href);
}).observe(document, { subtree: true, attributeFilter: ["href"] })"""


@pytest.fixture(scope="session", autouse=True)
def asrcore_home(tmp_path_factory):
    """Tests never see or touch the user's own models and corpora."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASRCORE_HOME", str(home))
        yield home


@pytest.fixture(scope="module")
def tiny_models(asrcore_home):
    """Two of the user's own models, which write random letters at any speech."""
    from live_models import random_model

    names = ("tiny-gru", "tiny-lstm")
    for name in names:
        folder = asrcore_home / "models" / name
        config = random_model(folder, name.removeprefix("tiny-"), "network.units=16").config
        (folder / CONFIG).write_text(json.dumps(config | {"run": {"parameters": 10_000}}))
        (folder / "decoder.json").write_text('{"settings": {"width": 8, "word_bonus": 8}}')
    yield names
    for name in names:
        shutil.rmtree(asrcore_home / "models" / name)


def follow_link(app, key, value):
    """Choose for a control as a link would, such as a tab by its title. The next run shows it."""
    from asrcore.ui.shared.controls import link_name

    values = value if isinstance(value, list) else [value]
    app.session_state["choices"].link[key] = ",".join(map(link_name, values))


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


@pytest.fixture
def run_page(monkeypatch):
    """`run_page("pages/listen/transcribe.py")` runs a page of the app without a browser.

    Its visitor is the host, unless `host=False`. Other keywords are its link's choices.
    """
    import streamlit as st
    from streamlit.testing.v1 import AppTest

    from asrcore.ui.shared import charts
    from asrcore.ui.shared.choices import Choices
    from asrcore.ui.shared.recording import _Current

    # A page run puts app.py in place of __main__, which a spawned process would then run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])

    # AppTest cannot look into our component, so `app.get("plotly_chart")` finds the figures.
    monkeypatch.setattr(charts, "draw_figure", lambda it, key, **_: st.plotly_chart(it, key=key))

    def run(path, /, host=True, recording=None, **link):
        monkeypatch.setattr(type(st.context), "ip_address", None if host else "192.0.2.7")
        app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=PATIENCE_MS / 1000)
        app.session_state["choices"] = Choices({})
        for key, value in link.items():
            follow_link(app, key.replace("_", "-"), value)
        if recording:
            app.session_state["recording"] = _Current(recording)
        app.switch_page(path).run()
        assert not app.exception
        return app

    return run


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """Chromium, whose microphone plays the second example clip over and over."""
    from playwright.sync_api import sync_playwright

    microphone = tmp_path_factory.mktemp("browser") / "microphone.wav"
    microphone.write_bytes(wav_bytes(read_audio(EXAMPLES / "listening.flac").samples))
    with sync_playwright() as playwright:
        names = ("chromium", "google-chrome", "chromium-browser")
        found = [*map(shutil.which, names), playwright.chromium.executable_path]
        program = next((path for path in found if path and Path(path).exists()), None)
        if program is None:
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            give_up("browser tests need Chromium: install it, or run `playwright install chromium`")
        chromium = playwright.chromium.launch(
            executable_path=program,
            args=[
                "--use-fake-ui-for-media-stream",
                "--use-fake-device-for-media-stream",
                f"--use-file-for-fake-audio-capture={microphone}",
                "--autoplay-policy=no-user-gesture-required",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
            ],
        )
        yield chromium
        chromium.close()


@contextmanager
def serve(folder, *command):
    """Start the app on a free port of localhost. Yield its process, whose `url` is set."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {"STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_HEADLESS": "true"}
    server = psutil.Popen([sys.executable, "-m", *command], cwd=folder, env=os.environ | settings)
    server.url = f"http://localhost:{port}"
    try:
        while not _listening(port):
            assert server.poll() is None, "the app did not start"
            time.sleep(0.1)
        yield server
    finally:
        server.kill()
        server.wait()


@pytest.fixture(scope="session")
def app_server(browser, asrcore_home):
    with serve(asrcore_home, "asrcore", "app") as server:
        yield server


@pytest.fixture(scope="session")
def app_url(app_server):
    return app_server.url


@pytest.fixture
def other_hosts():
    """The addresses at other hosts that pages have asked for. A test fails if any are left."""
    addresses = set()
    yield addresses
    assert not addresses, "a page asked another host for something"


@pytest.fixture
def visit(browser, request, other_hosts):
    """`visit("compare")` opens a page as a new visitor, and returns playwright's `Page`.

    The visitor comes to the shared server, unless `url` names another.
    """
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    contexts = []

    def open_page(path="", url=None, **options):
        url = url or request.getfixturevalue("app_url")

        def note_address(address):
            if urlsplit(address).netloc not in ("", urlsplit(url).netloc):  # data: has no host
                other_hosts.add(address)

        context = browser.new_context(**{"viewport": {"width": 1440, "height": 1200}} | options)
        contexts.append(context)
        context.on("request", lambda sent: note_address(sent.url))
        context.expose_function("noteAddress", note_address)
        context.add_init_script(WATCH_THE_ICON)
        page = context.new_page()
        page.on("websocket", lambda link: note_address(link.url))
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"{url}/{path}")
        page.locator("h1").wait_for()
        page.locator('[data-test-script-state="notRunning"]').wait_for()
        assert page.get_by_test_id("stException").count() == 0
        return page

    yield open_page
    for context in contexts:
        context.close()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
