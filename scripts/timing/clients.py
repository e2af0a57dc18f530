"""Visitors that speak Streamlit's protocol directly. Browsers would take the server's cores."""

import json
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from re import sub
from typing import Any
from uuid import uuid4

import numpy as np
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from asrcore.sound.audio import SAMPLE_RATE, Samples, to_pcm

_MICROPHONE_RATE = 48_000  # what most devices give
_LONGEST_MESSAGE_SECONDS = 2  # as in link.js
_PATIENCE_SECONDS = 300


def open_link(url: str) -> ClientConnection:
    address = f"{url.replace('http', 'ws')}/_stcore/stream"
    return connect(address, max_size=None, proxy=None, ping_interval=None, open_timeout=60)


class Student:
    """A visitor who starts on Transcribe."""

    def __init__(self, url: str, link: ClientConnection) -> None:
        self.url, self.link, self.http = url, link, requests.Session()
        self.http.trust_env = False  # no proxy stands between us and our own server
        self.http.get(f"{url}/_stcore/health")
        self.pages: dict[str, str] = {}  # the sidebar's titles, with their hashes
        self.session = self.page = self.uploader = self.transcript = ""
        self.failed = False  # whether the last run showed an exception
        self.wire: Any = None  # the delta that holds Live's latest reply
        self.run()

    def open(self, title: str) -> None:
        self.page = self.pages[title]
        self.run()

    def upload(self, clip: bytes) -> None:
        request = {"request_id": "1", "file_names": ["clip.wav"], "session_id": self.session}
        self._request(file_urls_request=request)
        urls = next(self._messages("file_urls_response")).file_urls_response.file_urls[0]
        token = {"X-Xsrftoken": str(self.http.cookies["_streamlit_xsrf"])}
        sent = self.http.put(self.url + urls.upload_url, files={"clip.wav": clip}, headers=token)
        sent.raise_for_status()
        file = {"name": "clip.wav", "size": len(clip), "file_id": urls.file_id, "file_urls": urls}
        self.run({"id": self.uploader, "file_uploader_state_value": {"uploaded_file_info": [file]}})

    def run(self, *widgets: dict[str, Any], fragment: str = "") -> None:
        """Rerun the page or one fragment with these widgets' states, and wait for the end."""
        self.uploader, self.transcript, self.failed = "", "", False
        state = {"widget_states": {"widgets": widgets}, "fragment_id": fragment}
        self._request(rerun_script=state | {"page_script_hash": self.page})
        for message in self._messages("new_session", "navigation", "delta", "script_finished"):
            if not message.HasField("script_finished"):
                self._note(message)
            elif message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return

    def _note(self, message: Any) -> None:
        self.session = message.new_session.initialize.session_id or self.session
        self.page = message.navigation.page_script_hash or self.page
        for page in message.navigation.app_pages:
            if page.url_pathname != "transcribe":  # that one only leads to the front page
                self.pages[page.page_name] = page.page_script_hash
        element = message.delta.new_element
        self.failed |= element.HasField("exception")
        if element.file_uploader.label == "Upload":  # others take corpora and texts
            self.uploader = element.file_uploader.id
        if element.bidi_component.component_name == "live-wire":
            self.wire = message.delta
        if 'data-decoder="' in element.html.body and not self.transcript:  # the best is first
            self.transcript = unescape(sub("<.*?>", "", element.html.body.split("</p>")[1]))

    def _request(self, **request: Any) -> None:
        self.link.send(BackMsg(**request).SerializeToString())

    def _messages(self, *kinds: str) -> Iterator[Any]:
        while True:
            message = ForwardMsg.FromString(self.link.recv(_PATIENCE_SECONDS, decode=False))
            if message.WhichOneof("type") in kinds:
                yield message


@dataclass
class Delays:
    """What a speaker waited for, in seconds."""

    drawings: list[float] = field(default_factory=list)  # sound to screen, as the page measures it
    lines: list[float] = field(default_factory=list)  # from a line's end to its final text


def speak(student: Student, speech: Samples) -> Delays:
    """Send speech to the open Live page in real time, by the rules of link.js."""
    times = np.arange(0, len(speech), SAMPLE_RATE / _MICROPHONE_RATE)
    pcm = to_pcm(np.interp(times, np.arange(len(speech)), speech).astype(np.float32))
    delays, reply = Delays(), _reply(student)
    message = {"take": uuid4().hex, "rate": _MICROPHONE_RATE, "number": 0}
    position, settled, shown, began = 0, 0, 0.0, time.perf_counter()
    while position < len(pcm):
        due = began + position / _MICROPHONE_RATE + reply.get("pace", 0.05)
        time.sleep(max(due - time.perf_counter(), 0))
        captured = round((time.perf_counter() - began) * _MICROPHONE_RATE)
        end = min(captured, position + _LONGEST_MESSAGE_SECONDS * _MICROPHONE_RATE)
        message |= {"position": position, "settled": settled, "last": end >= len(pcm)}
        message |= {"number": end, "pcm": b64encode(pcm[position:end].tobytes()).decode()}
        wire = {"id": student.wire.new_element.bidi_component.id}
        wire["json_value"] = json.dumps({"sound": message})
        student.run(wire, fragment=student.wire.fragment_id)

        reply, now = _reply(student), time.perf_counter() - began
        if student.failed or "error" in reply:
            raise SystemExit(f"Live failed: {reply.get('error')}")
        position = reply["received"]
        if not message["last"] and (until := _shown_until(reply)) > shown:
            delays.drawings.append(now - shown)
            shown = until
        for line in reply["lines"]:
            if line["at"] == settled and "words" in line:
                delays.lines.append(now - line["end"])
                settled += 1
    return delays


def _reply(student: Student) -> dict[str, Any]:
    component = student.wire.new_element.bidi_component
    return dict(json.loads(component.json or component.mixed.json))


def _shown_until(reply: dict[str, Any]) -> float:
    """Return the seconds of sound that the slowest live row has reached."""
    if not reply["pieces"]:
        return 0
    ends = []
    for row in reply["rows"]:
        if "hop" in row:
            piece = reply["pieces"][-1][row["track"]]
            frames = piece["at"] + len(b64decode(piece["bytes"])) // row.get("cells", 1)
            ends.append(frames * row["hop"])
    return float(min(ends))
