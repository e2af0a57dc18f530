"""Measure the Live page in Chromium: sound-to-screen delay, memory, and whether sound is lost.

    python scripts/live_delay.py --minutes 10

Chromium plays a recording into its microphone over and over. The delay of a drawing is the age of
the oldest sound that the slowest live row shows in it for the first time, counted from the audio
thread's own clock, plus the input latency that the browser reports.
"""

import argparse
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from playwright.sync_api import Page

from asrcore.sound.audio import SAMPLE_RATE, read_audio, wav_bytes
from asrcore.store import ROOT
from timing.server import app, chromium

LISTEN = """
window.delays = [];
addEventListener("asr-live-drawn", (event) => delays.push(event.detail.delay));
addEventListener("asr-live-finished", (event) => (window.finished = event.detail));
"""
HEADER = "minute  drawings  median ms  95% ms  worst ms  server MB  server CPU  page MB  heap MB"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--audio", nargs="+", type=Path, help="default: the example clips")
    args = parser.parse_args()
    clips = args.audio or sorted((ROOT / "asrcore" / "examples").glob("*.flac"))
    with TemporaryDirectory() as scratch:
        microphone, pause = Path(scratch) / "microphone.wav", np.zeros(SAMPLE_RATE, np.float32)
        parts = [part for clip in clips for part in (read_audio(clip).samples, pause)]
        microphone.write_bytes(wav_bytes(np.concatenate(parts)))
        flags = (
            "--use-fake-ui-for-media-stream",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={microphone}",
        )
        with app() as (url, server), chromium(*flags) as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 1000})
            page.set_default_timeout(180_000)
            page.add_init_script(LISTEN)
            page.goto(f"{url}/live")
            return measure(page, server, args.minutes)


def measure(page: Page, server: psutil.Process, minutes: float) -> int:
    page.get_by_text("Why the last rows wait").wait_for()
    chosen = (
        page.get_by_test_id("stSelectbox")
        .locator("input")
        .evaluate_all("boxes => boxes.map((box) => box.value.split(':')[0])")
    )
    print(f"models: {', '.join(chosen)}; {psutil.cpu_count()} cores\n{HEADER}")
    devtools = page.context.new_cdp_session(page)
    page.get_by_role("button", name="Start listening").click()
    page.locator('.live[data-state="listening"]').wait_for()
    began, everything = time.monotonic(), []
    server.cpu_percent()
    for minute in [*np.arange(1, minutes), minutes]:
        page.wait_for_timeout(1000 * max(began + 60 * minute - time.monotonic(), 0))
        everything += (delays := page.evaluate("delays.splice(0)"))
        median, high, worst = np.percentile(delays or [np.nan], [50, 95, 100])
        devtools.send("HeapProfiler.collectGarbage")
        heap = devtools.send("Runtime.getHeapUsage")["usedSize"]
        print(
            f"{minute:6g}{len(delays):10}{median:11.0f}{high:8.0f}{worst:10.0f}"
            f"{server.memory_info().rss / 1e6:11.0f}{server.cpu_percent():11.0f}%"
            f"{renderer_bytes() / 1e6:9.0f}{heap / 1e6:9.1f}",
            flush=True,
        )

    elapsed = time.monotonic() - began
    page.locator(".live button").click()
    link = page.wait_for_function("window.finished").json_value()
    lost = link["captured"] - link["received"]
    median, high = np.percentile(everything, [50, 95])
    print(f"all: median {median:.0f} ms, 95% within {high:.0f} ms")
    print(
        f"captured {link['captured'] / link['rate']:.1f} s of {elapsed:.1f} s; {lost} samples lost"
    )
    lines = page.locator(".lines p").evaluate_all("ps => ps.map((p) => p.firstChild?.data ?? '')")
    print(f"{len(lines)} lines; the last: {lines[-3:]}")
    return int(lost != 0)


def renderer_bytes() -> int:
    sizes = [0]
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "--type=renderer" in " ".join(process.cmdline()):
                sizes.append(process.memory_info().rss)
    return max(sizes)


if __name__ == "__main__":
    sys.exit(main())
