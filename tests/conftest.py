"""Fixtures for the pages: one app server and one Chromium for the whole test session."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from asrcore.sound.audio import read_audio, wav_bytes
from asrcore.store import CONFIG, ROOT

EXAMPLES = ROOT / "asrcore" / "examples"
PATIENCE_MS = 90_000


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


@pytest.fixture
def run_page(monkeypatch):
    """`run_page("pages/listen/transcribe.py")` runs a page of the app without a browser.

    Its visitor is the host, unless `host=False`. Other keywords start in the session state.
    """
    import streamlit as st
    from streamlit.testing.v1 import AppTest

    def run(path, host=True, **state):
        monkeypatch.setattr(type(st.context), "ip_address", None if host else "192.0.2.7")
        app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=PATIENCE_MS / 1000)
        for key, value in state.items():
            app.session_state[key] = value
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
            ],
        )
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def app_url(browser, asrcore_home):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["-m", "asrcore", "app", "--port", str(port), "--server.headless", "true"]
    server = subprocess.Popen([sys.executable, *command], cwd=asrcore_home)
    try:
        while not _listening(port):
            assert server.poll() is None, "the app did not start"
            time.sleep(0.1)
        yield f"http://localhost:{port}"
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def visit(browser, app_url):
    """`visit("compare")` opens a page as a new visitor, and returns playwright's `Page`."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    contexts = []

    def open_page(path="", **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1440, "height": 1200}} | options)
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"{app_url}/{path}")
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
