"""Time a class on one server: on Transcribe, on mixed pages, and with some speaking to Live.

The mixed pages are all those in the sidebar, so a page that is added to app.py is timed too.
"""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import count
from typing import Any

import numpy as np
import psutil

from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import SAMPLE_RATE, Recording, Samples, read_audio, wav_bytes
from timing.clients import Student, open_link, speak
from timing.server import app

Row = dict[str, Any]

VISITORS, CLIP_SECONDS = 30, 5
# For each round, the seconds within which all start: the last is a class that clicks on a signal.
ROUNDS = (10, 10, 10, 0)
SPEAKERS, SPEECH_SECONDS = 6, 60
_PAUSE_SECONDS = 1  # between a speaker's sentences


class Classroom:
    """Students on one server, with a clip each. They pass the clips on after each round."""

    def __init__(self, students: Sequence[Student], recordings: Sequence[Recording]) -> None:
        self.students, self.recordings = students, recordings
        self.clips = [wav_bytes(r.samples[: CLIP_SECONDS * SAMPLE_RATE]) for r in recordings]
        model = load_recogniser()
        self.transcripts = [model.transcribe(read_audio(clip)).text for clip in self.clips]
        self.all_pages = list(students[0].pages)
        self._rounds = count()

    def round(self, students: Sequence[Student], pages: Sequence[str], spread: float) -> Row:
        """Have each open one of the pages, and upload a new clip if that page takes one."""
        turn = next(self._rounds)

        def work(seat: int) -> tuple[float, bool]:
            student, title = students[seat], pages[(seat + turn) % len(pages)]
            clip = (seat + turn) % len(self.clips)
            time.sleep(spread * seat / len(students))
            began = time.perf_counter()
            if student.page != student.pages[title]:
                student.open(title)
            if student.uploader:
                student.upload(self.clips[clip])
            is_right = title != "Transcribe" or student.transcript == self.transcripts[clip]
            return time.perf_counter() - began, is_right and not student.failed

        with ThreadPoolExecutor(len(students)) as pool:
            waits, right = zip(*pool.map(work, range(len(students))), strict=True)
        return {
            "pages": pages[0] if len(pages) == 1 else "mixed",
            "within_seconds": spread,
            "visitors": len(students),
            "right": sum(right),
            "median_seconds": round(float(np.median(waits)), 2),
            "slowest_seconds": round(max(waits), 2),
        }

    def live(self, speakers: int, others: int, seconds: float) -> Row:
        """Have some speak to Live at once, while others go through the mixed pages."""
        speaking, browsing = self.students[:speakers], self.students[speakers:][:others]
        for student in speaking:
            student.open("Live")
        speeches = [self._speech(seat, seconds) for seat in range(speakers)]
        rounds = []
        with ThreadPoolExecutor(speakers) as pool:
            takes = [pool.submit(speak, *pair) for pair in zip(speaking, speeches, strict=True)]
            while browsing and wait(takes, timeout=0).not_done:
                rounds.append(self.round(browsing, self.all_pages, ROUNDS[0]))
        drawings = [delay for take in takes for delay in take.result().drawings]
        lines = [delay for take in takes for delay in take.result().lines]
        median, high, worst = np.percentile(drawings, [50, 95, 100]).round(2).tolist()
        row: Row = {"speakers": speakers, "others": len(browsing), "median_delay": median}
        row |= {"high_delay": high, "worst_delay": worst}
        row["line_delay"] = round(float(np.median(lines)), 2)
        if rounds:
            row["slowest_seconds"] = max(done["slowest_seconds"] for done in rounds)
        return row

    def _speech(self, seat: int, seconds: float) -> Samples:
        """Return sentences with pauses between them. Each seat gets other sentences."""
        pause = np.zeros(_PAUSE_SECONDS * SAMPLE_RATE, np.float32)
        sentences = self.recordings[seat::SPEAKERS]
        joined = np.concatenate([part for said in sentences for part in (said.samples, pause)])
        return np.resize(joined, round(seconds * SAMPLE_RATE))


def time_class(
    recordings: Sequence[Recording],
    rounds: Sequence[float] = ROUNDS,
    speech_seconds: float = SPEECH_SECONDS,
) -> Iterator[Row]:
    """Yield a row for each round and each trial of Live, with a visitor for each recording."""
    with app() as (url, server), ExitStack() as links:
        students = [Student(url, links.enter_context(open_link(url))) for _ in recordings]
        room = Classroom(students, recordings)
        for pages in (["Transcribe"], room.all_pages):
            for spread in rounds:
                before = _cpu_seconds(server)
                yield room.round(students, pages, spread) | _costs(server, before)
        for others in (0, len(students) - SPEAKERS):
            before = _cpu_seconds(server)
            yield room.live(SPEAKERS, others, speech_seconds) | _costs(server, before)


def _processes(server: psutil.Process) -> list[psutil.Process]:
    return [server, *server.children(recursive=True)]


def _cpu_seconds(server: psutil.Process) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in _processes(server)))


def _costs(server: psutil.Process, cpu_seconds_before: float) -> Row:
    memory = sum(process.memory_info().rss for process in _processes(server))
    return {
        "cpu_seconds": round(_cpu_seconds(server) - cpu_seconds_before, 1),
        "server_megabytes": round(memory / 1e6),
    }
