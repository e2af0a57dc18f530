"""Record, save and choose a few phrases. This writes to the disk, so it is for the host."""

import streamlit as st

from asrcore.errors import InputError
from asrcore.server.uploads import read_recording
from asrcore.sound.audio import Recording, wav_bytes
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.uploads import Inbox
from asrcore.workbench import phrases
from asrcore.workbench.design import Material
from asrcore.workbench.phrases import Phrase, PhraseSet, example_phrases, phrase_sets, save_phrases


def choose_phrases() -> Material | None:
    saved = {found.path.name: found for found in phrase_sets()}
    chosen = None
    if saved:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = controls.one_of(
                "phrases",
                "Saved phrases",
                saved,
                width=260,
                scope=_sheet(),
            )
            chosen = saved[name]
            offer_to_delete(chosen)
        st.caption(plain(chosen.summary()))
    with st.expander("Record other phrases", bool(_unsaved())) if saved else st.container():
        _record_phrases()
    return chosen.material if chosen else None


def offer_to_delete(saved: PhraseSet) -> None:
    with st.popover("Delete them", icon=":material/delete:"):
        st.write("The recordings go for good. Models that learnt from them stay.")
        if st.button("Delete the recordings", type="primary"):
            saved.delete()
            st.rerun()


def _sheet() -> Scope:
    """Return the scope of the phrases' controls. Saving starts a new one, which clears them."""
    return Scope(f"sheet {st.session_state.setdefault('phrase-sheet', 0)}", shareable=False)


def _unsaved() -> dict[str, Recording]:
    """Return the recordings by label."""
    return st.session_state.setdefault("phrase-recordings", {})


def _record_phrases() -> None:
    st.caption(
        "Read each phrase aloud, or type your own. The last one is held out: the network never "
        "learns from it. Nothing is written to disk until you save."
    )
    count = controls.number(
        "phrase-count",
        "Phrases",
        phrases.FEWEST,
        phrases.MOST,
        len(phrases.PROMPTS),
        width=150,
        widget=st.number_input,
    )
    *prompts, held_out = phrases.PROMPTS
    prompts = (prompts + [""] * count)[: count - 1]
    recorded = [_phrase(f"Phrase {n}", prompt) for n, prompt in enumerate(prompts, 1)]
    recorded.append(_phrase("Held out", held_out))
    ready = [phrase for phrase in recorded if phrase]
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Save the phrases", icon=":material/save:", disabled=len(ready) < count):
            _save(ready)
        if st.button("No microphone? Save the example clips", type="tertiary"):
            _save(example_phrases())


def _save(ready: list[Phrase]) -> None:
    save_phrases(ready)
    _unsaved().clear()
    st.session_state["phrase-sheet"] += 1
    st.rerun()


def _phrase(label: str, prompt: str) -> Phrase | None:
    """Draw one phrase's text and recorder, and return the phrase once it is usable."""
    unsaved = _unsaved()
    inbox, problem = Inbox.named(f"phrase-{label}-sound"), None
    try:
        for upload in inbox.take():
            unsaved[label] = read_recording(upload.content, "the recording")
    except InputError as error:
        problem = error
    with st.grid(2, min_column_width=240):
        text = controls.text(label, label, prompt, scope=_sheet(), max_chars=300)
        with st.container():
            st.audio_input(f"Record: {label}", key=inbox.key, label_visibility="hidden")
            if label in unsaved:
                st.caption("Recorded. Recording again replaces it.")
                st.audio(wav_bytes(unsaved[label].samples))
    try:
        if problem:
            raise problem
        if label not in unsaved:
            return None
        phrase = Phrase(text, unsaved[label])
        phrase.check()
    except InputError as error:
        show_error(f"{label}: {error}")
        return None
    return phrase
