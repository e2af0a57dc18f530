"""The main job in Firefox, driven by Marionette, since Playwright needs a build of its own."""

import os
import shutil
import socket

import pytest
from conftest import EXAMPLES, PATIENCE_MS
from legibility import FIND_FAULTS, SETTLE

from asrcore.cli import main

marionette = pytest.importorskip("marionette_driver")

PLOT = "document.querySelector('.js-plotly-plot')"
AUDIO = "document.querySelector('audio[src]')"


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def until(self, condition):
        patience = marionette.Wait(self.driver, PATIENCE_MS / 1000, interval=0.2)
        return patience.until(lambda _: condition())

    def wait_for(self, expression):
        self.until(lambda: self.value(f"Boolean({expression})"))

    def click(self, label):
        path = f"//button[contains(., '{label}') or @aria-label='{label}']"
        self.until(lambda: self.driver.find_elements("xpath", path))[0].click()

    def save(self, label):
        self.click(label)
        pattern = f"*.{label.lower()}"
        found = self.until(lambda: [f for f in self.downloads.glob(pattern) if f.stat().st_size])
        return found[0].read_bytes()


@pytest.fixture
def firefox(tmp_path):
    """Firefox, whose microphone gives a tone, and which can reach nothing but this machine."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("this test needs Firefox")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    downloads = tmp_path / "downloads"
    downloads.mkdir()
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.viewableInternally.enabledTypes": "",
        "media.navigator.streams.fake": True,
        "media.navigator.permission.disabled": True,
        "network.proxy.type": 0,
        "network.dns.disabled": True,
    }
    driver = marionette.marionette.Marionette(
        bin=program,
        port=port,
        headless=True,
        prefs=preferences,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        driver.start_session()
        driver.timeout.script = PATIENCE_MS / 1000
        driver.set_window_rect(width=1280, height=800)
        yield Firefox(driver, downloads)
    finally:
        driver.instance.close(clean=True)


def test_upload_read_seek_download_and_record(firefox, app_url, capsys):
    driver, clip = firefox.driver, str(EXAMPLES / "river.flac")
    driver.navigate(f"{app_url.replace('localhost', '127.0.0.1')}/?model=bigru")
    firefox.wait_for(PLOT)
    driver.find_element("css selector", "input[type=file]").send_keys(clip)
    firefox.wait_for(f"{PLOT}.layout.xaxis.range[1] > 10 && {AUDIO}?.duration > 10")
    assert firefox.value(f"({SETTLE})()")
    assert "river" in driver.find_element("css selector", "[data-decoder=beam]").text
    assert "CTC posteriors" in firefox.value(f"{PLOT}.textContent")
    assert firefox.value(f"({FIND_FAULTS})()") == []

    firefox.value(f"{PLOT}.querySelector('.nsewdrag').scrollIntoView({{ block: 'center' }})")
    driver.find_element("css selector", ".nsewdrag").click()  # in its middle
    firefox.wait_for("!document.querySelector('.asr-playhead').hidden")
    assert firefox.value(f"{AUDIO}.currentTime / {AUDIO}.duration") == pytest.approx(0.5, abs=0.01)

    assert firefox.save("PNG").startswith(b"\x89PNG")
    firefox.value(f"{PLOT}.closest('[data-testid=stMain]').scrollTo(0, 0)")
    firefox.click("Download")
    capsys.readouterr()
    main(["transcribe", clip, "--model", "bigru", "--format", "srt"])
    assert firefox.save("SRT").decode() == capsys.readouterr().out
    firefox.click("Download")  # closes it
    assert b"CTC posteriors" in firefox.save("SVG")

    firefox.click("Record")
    timer = "document.querySelector('[data-testid=stAudioInputWaveformTimeCode]').textContent"
    firefox.wait_for(f"{timer} > '00:01'")
    firefox.click("Stop recording")
    firefox.wait_for("document.body.textContent.includes('Your recording ·')")
    assert firefox.value(f"({SETTLE})()")
    assert not driver.find_elements("css selector", "[data-testid=stException]")
