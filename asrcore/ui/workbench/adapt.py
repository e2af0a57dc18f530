"""Adapt a model to the host's voice, and show what that gained and what it cost."""

from pathlib import Path

import streamlit as st

from asrcore.errors import InputError
from asrcore.recognition.models import model_info
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import PRIVATE, set_choice
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.visitors import is_host
from asrcore.ui.workbench.before_and_after import show_before_and_after
from asrcore.ui.workbench.phrases import offer_to_delete
from asrcore.ui.workbench.runs import show_command, show_state
from asrcore.ui.workbench.voice import forget_unsaved, gather_sentences
from asrcore.workbench.phrases import HELD_OUT, LEARNT, VOICE, PhraseSet, phrase_sets
from asrcore.workbench.runs import OwnRun, free_name, new_folder, own_runs
from asrcore.workbench.voice import FEWEST, HELD_OUT_EVERY, adapt_arguments, save_voice

_USUAL_PARENT = "conv-rnn"
_NEW_VOICE = "A new recording"


def show_adapting() -> None:
    st.write(
        "A trained network goes on learning from a minute of one voice. It gets better at that "
        "voice, and a little worse at all others."
    )
    if not is_host():
        st.info("Only the teacher's machine trains. At home, use this page or the command:")
        places = map(Path, ("MY_SPEECH", "HELD_OUT_SPEECH", "my-voice"))
        show_command(adapt_arguments(_USUAL_PARENT, *places))
        return

    saved = {found.path.name: found for found in phrase_sets(VOICE)}
    with st.grid(2, min_column_width=240):
        english = [name for name in models.ready_models("ctc") if model_info(name).language == "en"]
        parent = models.choose_model(english, "voice-parent", _USUAL_PARENT, "Start from")
        chosen = None
        if saved:
            name = controls.one_of("voice", "Voice", [*saved, _NEW_VOICE], scope=PRIVATE)
            chosen = saved.get(name)
    if chosen:
        _show_saved(chosen, parent)
    else:
        _offer_new(parent)


def _offer_new(parent: str) -> None:
    sentences = gather_sentences(parent)
    seconds = sum(sentence.recording.duration for sentence in sentences)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Adapt", type="primary", disabled=len(sentences) < FEWEST):
            saved = save_voice(sentences)
            forget_unsaved()
            set_choice("voice", saved.path.name)
            _start(saved, parent)
        so_far = f"{seconds:.0f} s of speech so far. " if sentences else ""
        st.caption(
            f"{so_far}It needs at least {FEWEST} sentences, and holds one in {HELD_OUT_EVERY} out "
            "for the test. Nothing is written to disk until you press Adapt."
        )


def _show_saved(saved: PhraseSet, parent: str) -> None:
    runs = (run for run in own_runs() if saved.used_by(run))
    run = next((run for run in runs if run.parent == parent), None)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not run and st.button(f"Adapt {plain(parent)} to this voice", type="primary"):
            _start(saved, parent)
        st.caption(plain(saved.summary()))
        offer_to_delete(saved)
    if not run:
        return
    st.subheader(plain(run.name), anchor=False)
    busy = run.busy
    st.fragment(_watch, run_every=1 if busy else None)(run, busy)
    if run.state == "finished":
        show_before_and_after(run, saved)
    st.caption("The same in a terminal:")
    show_command(run.job.arguments)


def _watch(run: OwnRun, was_busy: bool) -> None:
    if run.busy != was_busy:
        st.rerun()
    try:
        show_state(run)
    except InputError as error:
        show_error(error)


def _start(saved: PhraseSet, parent: str) -> None:
    folder = new_folder(free_name("my-voice"))
    arguments = adapt_arguments(parent, saved.path / LEARNT, saved.path / HELD_OUT, folder)
    OwnRun(folder).start(arguments)
    st.rerun()
