"""Time every page, tab and slider in Chromium, which shares the machine with the server."""

import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator

from asrcore.corpora.examples import example_clips
from asrcore.ui.lessons.contents import LESSONS
from timing.server import app, chromium
from timing.speech import Speech

Row = dict[str, Any]
OWN_RECORDING = ("Compare", "Transcribe")  # the pages on which an upload is timed


class Visitor:
    """A browser tab, with a stopwatch and a count of the data that it is sent."""

    def __init__(self, browser: Browser) -> None:
        self.page = browser.new_page(viewport={"width": 1440, "height": 1000})
        self.page.set_default_timeout(900_000)
        self.page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
        self.bytes = 0
        self.page.on("websocket", lambda link: link.on("framereceived", self._count_frame))
        self.page.on("response", self._count_sound)

    def drawn(self) -> Row:
        reading = self.page.wait_for_function("stopwatch.read()", polling=100).json_value()
        if self.page.get_by_test_id("stException").count():
            raise SystemExit(f"{self.page.url} failed")
        return dict(reading)

    def timed(self, act: Callable[[], object]) -> Row:
        self.bytes = 0
        self.page.evaluate("stopwatch.arm()")
        act()
        return {
            "seconds": round(self.drawn()["seconds"], 2),
            "megabytes": round(self.bytes / 1e6, 2),
        }

    def open(self, title: str) -> Row:
        link = self.links.get_by_text(title, exact=True)
        if not link.count():  # a lesson, which the sidebar does not list
            self.open("Lessons")
            link = self.page.get_by_role("link").get_by_text(title, exact=True)
        return self.timed(link.click)

    def upload(self, path: Path) -> Row:
        return self.timed(lambda: self.page.locator("input[type=file]").set_input_files(path))

    def nudge(self, slider: Locator) -> Row:
        slider.focus()
        at_top = slider.evaluate("slider => +slider.value >= +slider.max")
        return self.timed(lambda: slider.press("ArrowLeft" if at_top else "ArrowRight"))

    @property
    def links(self) -> Locator:
        return self.page.get_by_test_id("stSidebarNavLink")

    def _count_frame(self, payload: bytes | str) -> None:
        self.bytes += len(payload)

    def _count_sound(self, response: Any) -> None:
        if "/media/" in response.url:
            self.bytes += int(response.headers.get("content-length", 0))


def time_pages(speeches: Mapping[str, Speech]) -> Iterator[Row]:
    with chromium() as browser:
        visitor, began = Visitor(browser), time.time()
        with app() as (url, _):
            visitor.page.goto(url)
            seconds = visitor.drawn()["at"] / 1000 - began
            yield {"page": "Transcribe", "what": "start", "seconds": round(seconds, 2)}
            titles = [text.splitlines()[-1] for text in visitor.links.all_inner_texts()]
            titles += [lesson.title for lesson in LESSONS.values()]
            for title in titles:  # the first visitor of each page also waits for its models
                yield {"page": title, "what": "first visit"} | visitor.open(title)
            for length, speech in speeches.items():
                for row in _with_a_recording(visitor, titles, speech.recording):
                    yield row | {"speech": length}


def _with_a_recording(visitor: Visitor, titles: list[str], recording: Path) -> Iterator[Row]:
    for title in OWN_RECORDING:
        visitor.open("Compare")
        visitor.upload(example_clips()[0].audio)  # or the browser would have the charts already
        visitor.open(title)
        yield {"page": title, "what": "upload"} | visitor.upload(recording)
    for title in titles:
        yield {"page": title, "what": "switch"} | visitor.open(title)
        yield from _sliders(visitor, title)
        tablists = visitor.page.get_by_role("tablist").all()
        for tab in [tab for tabs in tablists for tab in tabs.get_by_role("tab").all()[1:]]:
            row = {"page": title, "what": "tab", "name": tab.inner_text()}
            yield row | visitor.timed(tab.click)
            yield from _sliders(visitor, title)


def _sliders(visitor: Visitor, title: str) -> Iterator[Row]:
    for slider in visitor.page.get_by_role("slider").all():
        name = slider.get_attribute("aria-label")
        yield {"page": title, "what": "slider", "name": name} | visitor.nudge(slider)
