"""What the lessons share: their layout, their questions and their choice of clip and network."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from asrcore.decoding.greedy import greedy_text
from asrcore.errors import InputError
from asrcore.language.normaliser import as_spoken
from asrcore.lessons.memory import plain_rnns
from asrcore.lessons.typed import MAX_LETTERS, read_text
from asrcore.recognition.results import Emissions
from asrcore.sound.audio import Recording
from asrcore.ui.lessons.contents import LESSONS
from asrcore.ui.shared import models
from asrcore.ui.shared.recording import (
    choose_recording,
    choose_window,
    current_recording,
    current_reference,
)
from asrcore.ui.shared.text import heading, show_error


def run_lesson(name: str, parts: Mapping[str, Callable[[], None]]) -> None:
    """Show a tab for each part, run the open one, and link to what comes next."""
    lesson = LESSONS[name]
    heading(lesson.title, lesson.lead)
    if lesson.citation:
        st.caption(lesson.citation)
    if len(parts) == 1:
        shown, area = 0, st.container()
    else:
        tabs = st.tabs(list(parts), key=f"{name}-part", on_change="rerun")
        shown = next(i for i, tab in enumerate(tabs) if tab.open)
        area = tabs[shown]
    with area:
        try:
            list(parts.values())[shown]()
        except InputError as error:
            show_error(error)

    arrow = ":material/arrow_forward:"
    if later := list(parts)[shown + 1 :]:
        turn = partial(st.session_state.update, {f"{name}-part": later[0]})
        st.button(f"Next: {later[0]}", icon=arrow, type="tertiary", on_click=turn)
    elif later := list(LESSONS)[list(LESSONS).index(name) + 1 :]:
        title = LESSONS[later[0]].title
        st.page_link(f"pages/lessons/{later[0]}.py", label=f"Next: {title}", icon=arrow)


def beside() -> tuple[DeltaGenerator, DeltaGenerator]:
    """Return a column for a picture, and one beside it for its equations."""
    picture, notes = st.columns([1.9, 1], gap="medium")
    return picture, notes


def equations(*lines: str) -> None:
    """Show lines of LaTeX, aligned at their `&`."""
    st.latex(r"\small\begin{aligned}" + r"\\[3pt]".join(lines) + r"\end{aligned}")


def finding(text: str) -> None:
    """State what the picture shows, in words worked out from the same numbers."""
    st.info(text, icon=":material/visibility:")


def questions(answers: Mapping[str, str]) -> None:
    st.markdown("**Think first, then open**")
    for question, answer in answers.items():
        st.expander(question, icon=":material/help:").markdown(answer)


def choose_clip() -> tuple[Recording, float]:
    """Return the visitor's recording, or part of a long one, and the second it starts at."""
    return choose_window(choose_recording(compact=True))


def choose_rnn(bidirectional: bool, label: str, key: str) -> str:
    names, default = plain_rnns(bidirectional), "bigru" if bidirectional else "gru"
    if not names:
        raise InputError(f"this lesson needs a trained network such as {default}")
    return models.choose_model(names, key, default, label)


class Emitted(NamedTuple):
    """A clip, and a CTC network's output for it."""

    model: str
    clip: Recording
    offset: float
    emissions: Emissions


def choose_and_emit() -> Emitted:
    """Choose a clip and a CTC network, and run the one through the other."""
    left, right = beside()
    with left:
        clip, offset = choose_clip()
    with right:
        name = models.choose_model(
            key="lesson-model", default="bigru", label_visibility="collapsed"
        )
    return Emitted(name, clip, offset, models.emissions(name, clip))


def ask_text(label: str, emitted: Emitted) -> str:
    """Ask for a text, starting with the reference or else with the network's hypothesis."""
    alphabet = emitted.emissions.alphabet
    reference = current_reference() if emitted.clip is current_recording() else ""
    hypothesis = greedy_text(emitted.emissions.log_probs, alphabet)
    start = as_spoken(reference, alphabet.language) or hypothesis
    return read_text(st.text_input(label, start[:MAX_LETTERS], max_chars=MAX_LETTERS), alphabet)


def choose_step(label: str, steps: int, start: int, hop: float, offset: float) -> int:
    """Show a slider in seconds, and return a step's number. It resets with each clip."""
    first, last, at = (round(offset + step * hop, 3) for step in (0, max(steps - 1, 1), start))
    seconds = st.slider(label, first, last, at, step=round(hop, 3), format="%.2f s")
    return max(min(round((seconds - offset) / hop), steps - 1), 0)
