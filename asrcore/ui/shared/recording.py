"""The visitor's current recording. It is kept in their session only, and every page uses it."""

from dataclasses import dataclass, field
from functools import partial
from uuid import uuid4

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from asrcore.corpora.tables import MAX_CHARACTERS
from asrcore.errors import InputError
from asrcore.server.examples import Example, examples
from asrcore.server.uploads import Upload, read_recording
from asrcore.sound.audio import MAX_SECONDS, SAMPLE_RATE, Recording
from asrcore.sound.pauses import cut_at_pauses
from asrcore.sound.samples import clock
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.uploads import Inbox
from asrcore.ui.shared.visit import current_visit, wait_for
from asrcore.ui.shared.visitors import has_microphone, is_host

_READING = "Reading the file"


@dataclass
class _Current:
    recording: Recording
    reference: str = ""
    example: Example | None = None
    id: str = field(default_factory=lambda: uuid4().hex)  # in widget keys, so that they start anew


def set_recording(recording: Recording, reference: str = "") -> None:
    """Make this the recording on every page."""
    _replace(_Current(recording, reference))


def current_recording() -> Recording:
    return _current().recording


def current_reference() -> str:
    return _current().reference


def choose_recording(compact: bool = False) -> Recording:
    """Offer to record, upload or pick an example. `compact` folds the offer into one button."""
    with st.container(gap="xsmall"):  # notices come and go here, and must not move the charts
        place: DeltaGenerator
        if compact:
            row = st.container(horizontal=True, vertical_alignment="center")
            place = row.popover("Change the recording", icon=":material/mic:")
        else:
            row = place = st.container(gap="xsmall")
        sources = place.grid(3, min_column_width=230, key="asr-sources")
        with sources:
            _offer_microphone()
            _offer_upload()
        _finish_reading()
        current = _current()
        with sources:
            _offer_examples(current)
        row.caption(_summary(current))
        _show_notices(current.recording)
    return current.recording


def _summary(current: _Current) -> str:
    recording = current.recording
    origin = f" · {current.example.origin}" if current.example else ""
    return plain(f"{recording.name} · {_length(recording.duration)}{origin}")


def _show_notices(recording: Recording) -> None:
    if problem := st.session_state.pop("recording-problem", None):
        show_error(problem)
    name = plain(recording.name)  # a refused upload may stand just above, and is another file
    for notice in recording.notices:
        st.warning(f"{name}: {notice}.")


def choose_window(recording: Recording) -> tuple[Recording, float]:
    """Return a part short enough to draw, and the second at which it starts.

    A long recording is cut where the recognisers cut it, and gets a slider.
    """
    pieces = remember(recording, "pieces", lambda: cut_at_pauses(recording.samples))
    if len(pieces) == 1:
        return recording, 0.0
    number = st.select_slider(
        "Part of the recording to show",
        range(len(pieces)),
        format_func=lambda i: clock(pieces[i].start / SAMPLE_RATE),
        key=f"window-{_current().id}",
        persist_state="session",
    )
    piece = pieces[number]
    clip = remember(
        recording,
        ("window", number),
        lambda: Recording(recording.samples[piece].copy(), recording.name),
    )
    return clip, piece.start / SAMPLE_RATE


def reference_input() -> str:
    """Draw a box for the reference transcript, which stays with the recording, and return it."""
    current = _current()
    typed = st.text_input(
        "What was said",
        current.reference,
        max_chars=MAX_CHARACTERS,
        key=f"reference-{current.id}",
        placeholder="Type or paste what was said, to see the errors",
    )
    current.reference = typed or ""
    return current.reference


def _length(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{clock(seconds)} min"


def _current() -> _Current:
    if "recording" not in st.session_state:
        first = next(iter(examples(with_corpora=False).values()))
        st.session_state["recording"] = _from_example(first)
    current: _Current = st.session_state["recording"]
    return current


def _replace(current: _Current) -> None:
    """Change the recording, and stop the work on the old one and the reading of any other."""
    visit, old = current_visit(), current_recording()
    st.session_state["recording"] = current
    visit.drop_work_on(old)
    visit.drop(visit.job(_READING))


def _offer_microphone() -> None:
    inbox = Inbox.named("record")
    _start_reading(inbox, "Your recording")
    allowed = has_microphone()
    label = "Record" if allowed else "Record (browsers allow it only over HTTPS)"
    st.audio_input(label, key=inbox.key, disabled=not allowed)


def _offer_upload() -> None:
    inbox = Inbox.named("upload")
    _start_reading(inbox)
    st.file_uploader(
        "Upload",
        key=inbox.key,
        help=f"Any common audio or video file, up to {MAX_SECONDS // 3600} hours long. "
        "It is kept in memory only, and nobody else sees it.",
    )


def _start_reading(inbox: Inbox, name: str | None = None) -> None:
    def read(upload: Upload) -> Recording:
        return read_recording(upload.content, name or upload.name)

    visit = current_visit()
    try:
        for upload in inbox.take():
            visit.start(_READING, partial(read, upload))
    except InputError as error:
        st.session_state["recording-problem"] = str(error)


def _finish_reading() -> None:
    visit = current_visit()
    if job := visit.job(_READING):
        try:
            set_recording(wait_for(job))
        except InputError as error:
            st.session_state["recording-problem"] = str(error)
            visit.drop(job)


def _offer_examples(current: _Current) -> None:
    key = f"example-{current.id}"
    offered = examples(with_corpora=is_host())
    chosen = current.example.label if current.example else None
    st.selectbox(
        "Example",
        offered,
        index=list(offered).index(chosen) if chosen in offered else None,
        key=key,
        on_change=lambda: _take_example(offered.get(st.session_state[key])),
        placeholder="Pick a clip",
    )


def _take_example(example: Example | None) -> None:
    try:
        if example:
            _replace(_from_example(example))
    except InputError as error:
        st.session_state["recording-problem"] = str(error)


def _from_example(example: Example) -> _Current:
    return _Current(example.recording, example.utterance.text, example)
