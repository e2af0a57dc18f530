"""Controls with which several lessons change their input: another text, or added noise."""

import streamlit as st

from asrcore.language.alphabet import ENGLISH_LETTERS, Alphabet
from asrcore.language.normaliser import as_spoken
from asrcore.lessons.typed import MAX_LETTERS, read_text
from asrcore.server.window import Window
from asrcore.sound.audio import Recording
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.degraded import choose_snr, degraded
from asrcore.ui.shared.recording import about_window
from asrcore.ui.shared.reference import known_reference
from asrcore.ui.shared.text import plain


def ask_any_text(window: Window, alphabet: Alphabet = ENGLISH_LETTERS) -> str:
    """Ask for a text to try. It starts as the reference, which a change here leaves alone."""
    reference = known_reference(window)
    start = as_spoken(reference.text, alphabet.language)[:MAX_LETTERS]
    scope = about_window(window)
    typed = controls.text("text", "Any text", start, scope=scope, max_chars=MAX_LETTERS)
    if reference.model and typed == start:
        st.caption(f"This is **{plain(reference.model)}**'s transcript, which may itself be wrong.")
    return read_text(typed, alphabet)


def choose_noise(clip: Recording) -> Recording:
    """Draw a slider for pink noise, and return the clip with that noise."""
    return degraded(clip, choose_snr([20, 10, 5, 0, -5, -10, -20], Scope("lessons")))
