"""Record or upload a minute of one voice. This writes to the disk, so it is for the host."""

from dataclasses import dataclass, field
from pathlib import PurePath

import streamlit as st

from asrcore.corpora.account import Account
from asrcore.corpora.names import is_recording
from asrcore.errors import InputError
from asrcore.server.own_test_set import HeldUploads
from asrcore.server.uploads import read_recording
from asrcore.sound.audio import Recording, wav_bytes
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import PRIVATE, chosen, forget_choice, set_choice
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.text import big_text, plain, show_error
from asrcore.ui.shared.uploads import Inbox
from asrcore.workbench import voice
from asrcore.workbench.phrases import Phrase
from asrcore.workbench.voice import PROMPTS

_READ, _UPLOAD = "Read aloud", "Upload"
_MOST_CHARACTERS = 20 * voice.MOST_SECONDS


@dataclass
class _Unsaved:
    """What this visit has gathered. It is in memory only, until adapting starts."""

    readings: dict[int, Phrase] = field(default_factory=dict)  # by the position of the prompt
    files: HeldUploads = field(default_factory=HeldUploads)
    # What was read from `files`: a corpus, or recordings that still need their text.
    corpus: tuple[list[Phrase], Account] | None = None
    recordings: list[Recording] = field(default_factory=list)

    def remove_files(self) -> None:
        self.files.clear()
        self.corpus, self.recordings = None, []


def gather_sentences(parent: str) -> list[Phrase]:
    """Draw the recorder or the uploader, and return the sentences that it has so far."""
    unsaved: _Unsaved = st.session_state.setdefault("voice-unsaved", _Unsaved())
    source = controls.one_of(
        "voice-source",
        "Source",
        (_READ, _UPLOAD),
        label_visibility="collapsed",
        widget=controls.buttons,
    )
    if source == _READ:
        return _record(unsaved)
    try:
        return [part for reading in _upload(unsaved) for part in _sentences_of(reading, parent)]
    except InputError as error:
        show_error(error)
        return []


def forget_unsaved() -> None:
    st.session_state.pop("voice-unsaved", None)
    forget_choice("voice-prompt")


def _record(unsaved: _Unsaved) -> list[Phrase]:
    inbox, problem = Inbox.named("voice-recorder"), None
    prompt = chosen("voice-prompt", 0)
    try:
        for upload in inbox.take():
            reading = Phrase(PROMPTS[prompt], read_recording(upload.content, "Recording"))
            reading.check()
            unsaved.readings[prompt] = reading
            unread = (i for i in range(len(PROMPTS)) if i not in unsaved.readings)
            set_choice("voice-prompt", next(unread, prompt))
    except InputError as error:
        problem = error

    prompt = controls.one_of(
        "voice-prompt",
        "Sentence",
        range(len(PROMPTS)),
        format_func=lambda i: f"{i + 1}",
        required=True,
        widget=st.pills,
        scope=PRIVATE,
        help="Choose one to hear it, or to record it again.",
    )
    big_text(PROMPTS[prompt])
    with st.grid(2, min_column_width=240):
        st.audio_input("Record this sentence", key=inbox.key, label_visibility="collapsed")
        if earlier := unsaved.readings.get(prompt):
            st.audio(wav_bytes(earlier.recording.samples))
    if problem:
        show_error(problem)
    done = len(unsaved.readings)
    advice = "That is all of them." if done == len(PROMPTS) else "Record, read it aloud, and stop."
    st.progress(done / len(PROMPTS), f"{done} of {len(PROMPTS)} recorded. {advice}")
    return [unsaved.readings[i] for i in sorted(unsaved.readings)]


def _upload(unsaved: _Unsaved) -> list[Phrase]:
    inbox, problem = Inbox.named("voice-files"), None
    try:
        if arrived := inbox.take():
            unsaved.files.add(arrived)
            _read_files(unsaved)
    except InputError as error:
        problem = error
    st.file_uploader(
        "One recording of a minute or so, or many with their transcripts",
        accept_multiple_files=True,
        key=inbox.key,
        help="Transcripts are a CSV or TSV table with columns `file` and `text`, or a .txt file "
        "for each recording. A zip may hold both.",
    )
    if unsaved.files.by_name:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(unsaved.files.summary()))
            st.button("Remove", on_click=unsaved.remove_files, size="small")
    if problem:
        raise problem
    if unsaved.corpus:
        sentences, account = unsaved.corpus
        show = st.warning if account.left_out else st.caption
        show("  \n".join(map(plain, account.lines())))
        return sentences
    return _ask_for_texts(unsaved.recordings)


def _read_files(unsaved: _Unsaved) -> None:
    unsaved.corpus, unsaved.recordings = None, []
    files = {name: upload.content for name, upload in unsaved.files.by_name.items()}
    if all(is_recording(PurePath(name)) for name in files):
        unsaved.recordings = [read_recording(content, name) for name, content in files.items()]
    else:
        unsaved.corpus = voice.uploaded_sentences(files)


def _ask_for_texts(recordings: list[Recording]) -> list[Phrase]:
    if sum(recording.duration for recording in recordings) > voice.MOST_SECONDS:
        raise InputError(f"upload at most {voice.MOST_SECONDS // 60} minutes of speech")
    readings = []
    for recording in recordings:
        text = controls.text(
            f"voice-text-{recording.name}",
            f"What is said in {plain(recording.name)}",
            max_chars=_MOST_CHARACTERS,
            height="content",
            widget=st.text_area,
        )
        readings.append(Phrase(text, recording))
    with st.expander("A text to read, if you have none"):
        st.code("\n".join(PROMPTS), None, wrap_lines=True)
    typed = [reading for reading in readings if reading.text.strip()]
    for reading in typed:
        try:
            reading.check(voice.MOST_SECONDS)
        except InputError as error:
            raise InputError(f"{reading.recording.name}: {error}") from error
    return typed


def _sentences_of(reading: Phrase, parent: str) -> list[Phrase]:
    if not voice.needs_cutting(reading):
        return [reading]
    emissions = models.emissions(parent, reading.recording)
    key = ("sentences", reading.text, models.version(parent))
    return remember(reading.recording, key, lambda: voice.cut_into_sentences(reading, emissions))
