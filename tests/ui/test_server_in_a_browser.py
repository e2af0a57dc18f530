"""Uploads, long work and the end of a visit, in real Chromium."""

import sys

import numpy as np
import pytest
from conftest import EXAMPLES, serve
from playwright.sync_api import expect

from asrcore.sound.audio import SAMPLE_RATE, read_audio, wav_bytes
from asrcore.store import ROOT

RIVER = read_audio(EXAMPLES / "river.flac").samples


def upload(page, name, content):
    file = {"name": name, "mimeType": "audio/wav", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def speech(seconds):
    return wav_bytes(np.resize(RIVER, seconds * SAMPLE_RATE))


def choose_model(page, name):
    page.get_by_role("combobox", name="Model").fill(f"{name}:")
    page.get_by_role("option").first.click()
    expect(page.get_by_text(f"{name} reads")).to_be_visible()


def test_a_click_during_a_long_pass_breaks_nothing(visit):
    page = visit()
    choose_model(page, "lstm")
    upload(page, "talk.wav", speech(180))
    page.get_by_role("slider", name="Part of the recording").press("ArrowRight")
    expect(page.get_by_text("timed on this passage")).to_be_visible()
    expect(page.get_by_text("talk.wav · 3")).to_be_visible()
    assert page.get_by_test_id("stException").count() == 0


def test_the_upload_button_is_there_after_a_refused_file(visit):
    page = visit()
    upload(page, "notes.wav", b"plain text")
    expect(page.get_by_text("not an audio file")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        page.get_by_test_id("stFileUploaderDropzone").get_by_text("Upload", exact=True).click()
    chooser.value.set_files(EXAMPLES / "river.flac")
    expect(page.get_by_text("river.flac · 10.5 s")).to_be_visible()


@pytest.mark.skipif(sys.platform != "linux", reason="counts the bytes that a process writes")
def test_a_large_upload_is_never_spooled_to_disk(visit, app_server):
    page = visit()
    before = app_server.io_counters().write_chars
    upload(page, "large.wav", speech(3) + bytes(12_000_000))
    expect(page.get_by_text("large.wav · 3.0 s")).to_be_visible()
    assert app_server.io_counters().write_chars - before < 6_000_000


def test_a_full_server_refuses_clearly_until_a_closed_tab_is_freed(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("ASRCORE_MEMORY_GB", "0.01")  # 8 MB for uploads and recordings
    monkeypatch.setenv("STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL", "1")
    with serve(tmp_path, "streamlit", "run", str(ROOT / "app.py")) as server:
        first = visit(url=server.url)
        second = visit("mfccs", url=server.url)
        second.get_by_role("button", name="Change the recording").click()
        choose_model(first, "lstm")
        upload(first, "first.wav", speech(60))
        expect(first.get_by_text("timed on this passage")).to_be_visible()
        for name, content in (("long.wav", speech(60)), ("large.wav", bytes(9_000_000))):
            upload(second, name, content)
            expect(second.get_by_text(f"{name}: the server's memory has no room")).to_be_visible()

        first.close()
        for attempt in range(20):
            second.wait_for_timeout(1000)
            upload(second, f"try{attempt}.wav", speech(60))
            answer = second.locator("p", has_text=f"try{attempt}.wav")
            if "no room" not in answer.inner_text():
                return
        pytest.fail("the closed tab's recording was never freed")


def test_a_request_to_another_host_is_noticed(visit, app_url, other_hosts):
    page = visit("start")
    elsewhere = app_url.replace("localhost", "127.0.0.1")  # our own server by another name
    with page.expect_request("**/image.png"):
        page.evaluate(
            f"""document.querySelector("link[rel*=icon]").href = "{elsewhere}/icon.png";
            new Image().src = "{elsewhere}/image.png" """
        )
    page.evaluate("noteAddress('')")  # answered after the icon's own note
    assert other_hosts == {f"{elsewhere}/icon.png", f"{elsewhere}/image.png"}
    other_hosts.clear()
