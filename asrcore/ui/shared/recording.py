"""The visitor's current recording. It is kept in their session only, and every page uses it."""

from dataclasses import dataclass, field
from functools import partial
from uuid import uuid4

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from asrcore.errors import InputError
from asrcore.server.examples import Example, examples
from asrcore.server.uploads import Upload, read_recording
from asrcore.server.window import Window
from asrcore.sound.audio import MAX_SECONDS, SAMPLE_RATE, Recording
from asrcore.sound.pauses import cut_at_pauses
from asrcore.sound.samples import clock
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import PRIVATE_RECORDING, Scope, choices
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.uploads import Inbox
from asrcore.ui.shared.visit import current_visit, wait_for
from asrcore.ui.shared.visitors import has_microphone, is_host

_READING = "Reading the file"
_NOT_KEPT = (
    "This address was made with somebody's own recording. Recordings are never saved or sent "
    "along, so a link, a reload or a restart of the server opens an example instead."
)


@dataclass
class _Current:
    recording: Recording
    text: str = ""  # the reference that came with it
    example: Example | None = None
    scope: Scope = field(default_factory=lambda: Scope(uuid4().hex, shareable=False))
    replaces_private: bool = False  # it stands in for a recording that the address speaks of


def set_recording(recording: Recording, reference: str = "") -> None:
    """Make this the recording on every page."""
    _replace(_Current(recording, reference))


def current_recording() -> Recording:
    return _current().recording


def known_text() -> str:
    """Return the transcript that came with the recording, if any."""
    return _current().text


def about_recording() -> Scope:
    """Return the scope of choices about this recording. Only an example's go into the address."""
    return _current().scope


def about_window(window: Window) -> Scope:
    """Return the scope of choices about the part of the recording that is on the screen."""
    scope = about_recording()
    return scope._replace(name=f"{scope.name} from {window.start}")


def open_linked_example() -> None:
    """Take the example that the visit's first address names."""
    kept = choices()
    name = kept.link.pop("example", None)
    if name == PRIVATE_RECORDING:
        _current().replaces_private = True
    elif name is not None:
        if example := examples(with_corpora=False).get(name):
            _take_example(example)
        else:
            kept.refused.append(f"example = {name}")
            kept.link.pop("said", None)  # it is about the other clip


def note_recording_in_address() -> None:
    """Name the example in the address. Of a private recording, say only that there is one."""
    current = _current()
    if not (current.example and current.example.shared):
        choices().address["example"] = PRIVATE_RECORDING
    elif current.example != _first_example():
        choices().address["example"] = current.example.name


def choose_recording(compact: bool = False) -> Recording:
    """Offer to record, upload or pick an example. `compact` folds the offer into one button."""
    with st.container(gap="xsmall"):  # notices come and go here, and must not move the charts
        place: DeltaGenerator
        if compact:
            row = st.container(horizontal=True, vertical_alignment="center")
            place = row.popover("Change the recording", icon=":material/mic:")
        else:
            row = place = st.container(gap="xsmall")
        sources = place.grid(3, min_column_width=220, key="asr-sources")
        with sources:
            _offer_microphone()
            _offer_upload()
        _finish_reading()
        current = _current()
        with sources:
            _offer_examples(current)
        row.caption(_summary(current))
        if current.replaces_private:
            st.info(_NOT_KEPT, icon=":material/history:")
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


def choose_window(recording: Recording) -> Window:
    """Return a part short enough to draw.

    A long recording is cut where the recognisers cut it, and gets a slider.
    """
    pieces = remember(recording, "pieces", lambda: cut_at_pauses(recording.samples))
    if len(pieces) == 1:
        return Window(recording, recording, 0.0)
    number = controls.one_of(
        "part",
        "Part of the recording to show",
        range(len(pieces)),
        format_func=lambda i: clock(pieces[i].start / SAMPLE_RATE),
        widget=st.select_slider,
        scope=about_recording(),
    )
    piece = pieces[number]
    clip = remember(
        recording,
        ("window", number),
        lambda: Recording(recording.samples[piece].copy(), recording.name),
    )
    return Window(recording, clip, piece.start / SAMPLE_RATE)


def _length(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{clock(seconds)} min"


def _current() -> _Current:
    if "recording" not in st.session_state:
        st.session_state["recording"] = _from_example(_first_example())
    current: _Current = st.session_state["recording"]
    return current


def _first_example() -> Example:
    return next(iter(examples(with_corpora=False).values()))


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
    key = f"example-{current.scope.name}"
    offered = examples(with_corpora=is_host())
    chosen = current.example.name if current.example else None
    st.selectbox(
        "Example",
        offered,
        index=list(offered).index(chosen) if chosen in offered else None,
        format_func=lambda name: offered[name].label,
        key=key,
        on_change=lambda: _take_example(offered.get(st.session_state[key]), picker=key),
        placeholder="Pick a clip",
    )


def _take_example(example: Example | None, picker: str = "") -> None:
    try:
        if example:
            _replace(_from_example(example))
    except InputError as error:
        st.session_state["recording-problem"] = str(error)
        if picker:  # it goes back to the clip that is still on the screen
            still = _current().example
            st.session_state[picker] = still.name if still else None


def _from_example(example: Example) -> _Current:
    scope = Scope(f"example {example.name}", example.shared)
    return _Current(example.recording, example.utterance.text, example, scope)
