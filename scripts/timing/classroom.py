"""Time a class on one server, by clients that speak Streamlit's protocol without a browser."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from html import unescape
from re import sub
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import SAMPLE_RATE, Recording, read_audio, wav_bytes
from timing.server import app

VISITORS, CLIP_SECONDS = 30, 5
# For each round, the seconds within which all send: the last is a class that clicks on a signal.
ROUNDS = (10,) * 7 + (0,)


class Student:
    """A visitor who has the Transcribe page open."""

    def __init__(self, url: str, link: ClientConnection) -> None:
        self.url, self.link, self.http = url, link, requests.Session()
        self.http.trust_env = False  # no proxy stands between us and our own server
        self.http.get(f"{url}/_stcore/health")
        self.session = self.uploader = self.transcript = ""
        self._run({})

    def send(self, clip: bytes, after: float) -> float:
        """Upload a clip after a wait, and return the seconds until the page has come back."""
        time.sleep(after)
        began = time.perf_counter()
        request = {"request_id": "1", "file_names": ["clip.wav"], "session_id": self.session}
        self._request(file_urls_request=request)
        urls = next(self._messages("file_urls_response")).file_urls_response.file_urls[0]
        token = {"X-Xsrftoken": str(self.http.cookies["_streamlit_xsrf"])}
        sent = self.http.put(self.url + urls.upload_url, files={"clip.wav": clip}, headers=token)
        sent.raise_for_status()
        file = {"name": "clip.wav", "size": len(clip), "file_id": urls.file_id, "file_urls": urls}
        state = {"id": self.uploader, "file_uploader_state_value": {"uploaded_file_info": [file]}}
        self._run({"widget_states": {"widgets": [state]}})
        return time.perf_counter() - began

    def _request(self, **request: Any) -> None:
        self.link.send(BackMsg(**request).SerializeToString())

    def _run(self, state: dict[str, Any]) -> None:
        self._request(rerun_script=state)
        for message in self._messages("new_session", "delta", "script_finished"):
            if message.HasField("script_finished"):
                return
            element = message.delta.new_element
            self.session = message.new_session.initialize.session_id or self.session
            self.uploader = element.file_uploader.id or self.uploader
            if 'data-decoder="' in element.html.body:
                self.transcript = unescape(sub("<.*?>", "", element.html.body.split("</p>")[1]))

    def _messages(self, *kinds: str) -> Iterator[Any]:
        messages = (ForwardMsg.FromString(data) for data in self.link)
        return (message for message in messages if message.WhichOneof("type") in kinds)


def time_class(recordings: Sequence[Recording]) -> Iterator[dict[str, Any]]:
    clips = [wav_bytes(r.samples[: CLIP_SECONDS * SAMPLE_RATE]) for r in recordings]
    model = load_recogniser()
    expected = [model.transcribe(read_audio(clip)).text for clip in clips]
    with app() as (url, server), ExitStack() as links, ThreadPoolExecutor(len(clips)) as pool:
        address = f"{url.replace('http', 'ws')}/_stcore/stream"
        options: dict[str, Any] = {"max_size": None, "proxy": None, "ping_interval": None}
        students = [Student(url, links.enter_context(connect(address, **options))) for _ in clips]
        for turn, spread in enumerate(ROUNDS):
            order = [(i + turn) % len(clips) for i in range(len(clips))]  # a new clip each round
            delays = [spread * i / len(clips) for i in range(len(clips))]
            waits = sorted(pool.map(Student.send, students, [clips[i] for i in order], delays))
            right = [s.transcript == expected[i] for s, i in zip(students, order, strict=True)]
            yield {
                "within_seconds": spread,
                "visitors": len(students),
                "right": sum(right),
                "median_seconds": round(waits[len(waits) // 2], 2),
                "slowest_seconds": round(waits[-1], 2),
                "server_megabytes": round(server.memory_info().rss / 1e6),
            }
