"""Measure the Live page in Chromium: sound-to-screen delay, memory, and whether sound is lost.

    python scripts/live_delay.py --minutes 10

Chromium plays a recording into its microphone over and over. The delay of a drawing is the age of
the oldest sound that the slowest live row shows in it for the first time, counted from the audio
thread's own clock, plus the input latency that the browser reports.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from playwright.sync_api import Page

from asrcore.sound.audio import SAMPLE_RATE, read_audio, wav_bytes
from asrcore.store import ROOT
from saving import LIVE_DELAY, save_json
from timing.server import app, chromium

LISTEN = """
window.delays = [];
addEventListener("asr-live-drawn", (event) => delays.push(event.detail.delay));
addEventListener("asr-live-finished", (event) => (window.finished = event.detail));
"""
HEADER = "minute  drawings  median ms  95% ms  worst ms  server MB  server CPU  page MB  heap MB"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--audio", nargs="+", type=Path, help="default: the example clips")
    parser.add_argument("--out", type=Path, default=LIVE_DELAY)
    args = parser.parse_args(arguments)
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
            report = measure(page, server, args.minutes)
            page.close()
    save_json(args.out, report)
    return 1 if report["samples_lost"] else 0


def measure(page: Page, server: psutil.Process, minutes: float) -> dict[str, Any]:
    """Listen for this long, printing a line each minute, and return a summary."""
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
    began = time.monotonic()
    every_delay, server_bytes, page_bytes = [], [], []
    server.cpu_percent()
    for minute in [*np.arange(1, minutes), minutes]:
        page.wait_for_timeout(1000 * max(began + 60 * minute - time.monotonic(), 0))
        delays = page.evaluate("delays.splice(0)")
        every_delay += delays
        median, high, worst = np.percentile(delays or [np.nan], [50, 95, 100])
        devtools.send("HeapProfiler.collectGarbage")
        heap = devtools.send("Runtime.getHeapUsage")["usedSize"]
        server_bytes.append(server.memory_info().rss)
        page_bytes.append(renderer_bytes())
        print(
            f"{minute:6g}{len(delays):10}{median:11.0f}{high:8.0f}{worst:10.0f}"
            f"{server_bytes[-1] / 1e6:11.0f}{server.cpu_percent():11.0f}%"
            f"{page_bytes[-1] / 1e6:9.0f}{heap / 1e6:9.1f}",
            flush=True,
        )

    elapsed = time.monotonic() - began
    page.locator(".live button").click()
    link = page.wait_for_function("window.finished").json_value()
    print(f"captured {link['captured'] / link['rate']:.1f} s of {elapsed:.1f} s")
    median, high = np.percentile(every_delay, [50, 95])
    return {
        "minutes": minutes,
        "cores": psutil.cpu_count(),
        "median_ms": round(median),
        "percentile_95_ms": round(high),
        "samples_lost": link["captured"] - link["received"],
        "server_gigabytes": [server_bytes[0] / 1e9, server_bytes[-1] / 1e9],
        "page_megabytes": [round(page_bytes[0] / 1e6), round(page_bytes[-1] / 1e6)],
    }


def renderer_bytes() -> int:
    sizes = [0]
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "--type=renderer" in " ".join(process.cmdline()):
                sizes.append(process.memory_info().rss)
    return max(sizes)


if __name__ == "__main__":
    sys.exit(main())
