"""The visitor's current recording. It lives in their session only, and follows them around."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from asrcore.corpora.tables import MAX_CHARACTERS
from asrcore.errors import InputError
from asrcore.sound.audio import MAX_SECONDS, SAMPLE_RATE, Recording, read_audio
from asrcore.sound.pauses import cut_at_pauses
from asrcore.ui.shared.examples import Example, examples
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.visitors import has_microphone


@dataclass
class _Current:
    recording: Recording
    reference: str = ""
    example: Example | None = None
    id: str = field(default_factory=lambda: uuid4().hex)  # in widget keys, so that they start anew


def set_recording(recording: Recording) -> None:
    """Make this the recording on every page."""
    st.session_state["recording"] = _Current(recording)


def current_recording() -> Recording:
    return _current().recording


def current_reference() -> str:
    return _current().reference


def choose_recording(compact: bool = False) -> Recording:
    """Offer to record, upload or pick an example. `compact` folds the offer into one button."""
    current = _current()
    recording = current.recording
    origin = f" · {current.example.origin}" if current.example else ""
    summary = plain(f"{recording.name} · {_length(recording.duration)}{origin}")
    with st.container(gap="xsmall"):  # notices come and go here, and must not move the charts
        if compact:
            with st.container(horizontal=True, vertical_alignment="center"):
                with st.popover("Change the recording", icon=":material/mic:"):
                    _sources(current)
                st.caption(summary)
        else:
            _sources(current)
            st.caption(summary)
        _show_notices(recording)
    return recording


def _show_notices(recording: Recording) -> None:
    if problem := st.session_state.pop("recording-problem", None):
        show_error(problem)
    name = plain(recording.name)  # a refused upload may stand just above, and is another file
    for notice in recording.notices:
        st.warning(f"{name}: {notice}.")


def choose_window(recording: Recording) -> tuple[Recording, float]:
    """A part short enough to draw, and the second at which it starts.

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
    """A box for the true words. They stay with the recording."""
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


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def _length(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{clock(seconds)} min"


def _current() -> _Current:
    if "recording" not in st.session_state:
        _use_example(next(iter(examples().values())))
    current: _Current = st.session_state["recording"]
    return current


def _sources(current: _Current) -> None:
    microphone, upload, example = (f"{way}-{current.id}" for way in ("record", "upload", "example"))
    offered = examples()
    chosen = current.example.label if current.example else None
    with st.grid(3, min_column_width=230, key="asr-sources"):
        secure = has_microphone()
        st.audio_input(
            "Record" if secure else "Record (browsers allow it only over HTTPS)",
            key=microphone,
            on_change=_take_file,
            args=(microphone,),
            disabled=not secure,
        )
        st.file_uploader(
            "Upload",
            key=upload,
            on_change=_take_file,
            args=(upload,),
            help=f"Any common audio or video file, up to {MAX_SECONDS // 3600} hours long. "
            "It is kept in memory only, and nobody else sees it.",
        )
        st.selectbox(
            "Example",
            offered,
            index=list(offered).index(chosen) if chosen in offered else None,
            key=example,
            on_change=lambda: _take_example(offered.get(st.session_state[example])),
            placeholder="Pick a clip",
        )


def _take_file(key: str) -> None:
    if file := st.session_state[key]:
        name = "Your recording" if key.startswith("record") else file.name
        try:
            set_recording(read_audio(file.getvalue(), name))
            _forget(file)
        except InputError as error:
            st.session_state["recording-problem"] = str(error)


def _forget(file: UploadedFile) -> None:
    """Streamlit would keep every upload until its visitor leaves."""
    context: Any = get_script_run_ctx()
    context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def _take_example(example: Example | None) -> None:
    try:
        if example:
            _use_example(example)
    except InputError as error:
        st.session_state["recording-problem"] = str(error)


def _use_example(example: Example) -> None:
    st.session_state["recording"] = _Current(example.recording, example.utterance.text, example)
