"""What was said: one reference for the current recording, which every page shows and uses."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from asrcore.corpora.tables import MAX_CHARACTERS
from asrcore.recognition.models import default_model
from asrcore.recognition.results import Transcript
from asrcore.server.window import ScoredReference, Window
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import chosen
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.recording import about_recording, about_window, known_text
from asrcore.ui.shared.text import plain

_PLACEHOLDER = "Type or paste what was said, to see the errors"
_MOST_CHARACTERS_ON_SCREEN = 2000  # a page draws at most 20 s


class Reference(NamedTuple):
    text: str
    model: str | None = None  # the one that wrote it, if no person did

    @property
    def source(self) -> str:
        """Where the text comes from, in Markdown, to end a sentence."""
        if not self.model:
            return "what was said."
        return (
            f"**{plain(self.model)}**'s transcript, which may itself be wrong. "
            "Type what was said to replace it."
        )

    @property
    def note(self) -> str:
        """A sentence in Markdown on what errors are counted against."""
        if not self.text.strip():
            return "The best model wrote no words. Type what was said, to count the errors."
        return f"Errors are counted against {self.source}"

    def to_score(self, transcript: Transcript) -> str:
        """Return the text to score a transcript against, or "" if it would be its own judge."""
        is_itself = (transcript.model, transcript.text) == (self.model, self.text)
        return "" if is_itself else self.text.strip()


def ask_whole_reference() -> str:
    """Draw the box for the whole recording's reference, and return its text."""
    return controls.text(
        "said",
        "What was said",
        known_text(),
        scope=about_recording(),
        max_chars=MAX_CHARACTERS,
        placeholder=_PLACEHOLDER,
    )


def ask_reference(window: Window) -> Reference:
    """Ask what the part on the screen says. With no answer, the best model's transcript stands in.

    The page must then say so, with the reference's `source`.
    """
    if window.is_whole:
        typed = ask_whole_reference()
    else:
        label, start = "What was said in this part", _share_of_the_whole(window)
        scope = about_window(window)
        typed = controls.text("said-here", label, start, scope=scope, placeholder=_PLACEHOLDER)
    if len(typed) > _MOST_CHARACTERS_ON_SCREEN:
        most = f"{_MOST_CHARACTERS_ON_SCREEN:,}"
        st.warning(f"Type only what this clip says: at most {most} characters.")
        typed = ""
    return Reference(typed) if typed.strip() else stand_in(window)


def known_reference(window: Window) -> Reference:
    """Return the reference of the part on the screen, without drawing its box."""
    if window.is_whole:
        typed = chosen("said", known_text(), about_recording())
    else:
        typed = chosen("said-here", _share_of_the_whole(window), about_window(window))
    is_usable = typed.strip() and len(typed) <= _MOST_CHARACTERS_ON_SCREEN
    return Reference(typed) if is_usable else stand_in(window)


def stand_in(window: Window) -> Reference:
    """Return the best model's transcript of the part on the screen."""
    name = default_model()
    return Reference(models.transcript(name, window.clip).text, name)


def _share_of_the_whole(window: Window) -> str:
    """Return the words of the whole recording's reference that fall in this part."""
    whole = chosen("said", known_text(), about_recording())
    if not whole.strip():
        return ""
    transcript = models.transcript(default_model(), window.recording)
    score = partial(ScoredReference.of, whole, transcript)
    return remember(window.recording, (transcript, whole), score).text_in(window)
