"""What the lessons share: their layout, their questions and their choice of clip and network."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH
from asrcore.lessons.memory import plain_rnns
from asrcore.recognition.models import model_info
from asrcore.recognition.results import Emissions
from asrcore.server.window import Window
from asrcore.ui.lessons.contents import LESSONS
from asrcore.ui.lessons.reading import READING
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import Scope, chosen, set_choice
from asrcore.ui.shared.recording import (
    choose_recording,
    choose_window,
)
from asrcore.ui.shared.text import heading, show_error


def run_lesson(name: str, parts: Mapping[str, Callable[[], None]]) -> None:
    """Show a tab for each part, run the open one, and link to what comes next."""
    lesson = LESSONS[name]
    _link_to_each_lesson(name)
    heading(lesson.title, lesson.lead)
    if len(parts) == 1:
        ((shown, show),) = parts.items()
        try:
            show()
        except InputError as error:
            show_error(error)
    else:
        shown = controls.tabs(Scope(name), parts)

    if lesson.citation:
        st.caption(lesson.citation)
    with st.expander("Further reading", icon=":material/menu_book:"):
        for authors, year, title, venue in READING[name]:
            st.markdown(f"{authors} ({year}). *{title}*. {venue}.")
    arrow = ":material/arrow_forward:"
    if later := list(parts)[list(parts).index(shown) + 1 :]:
        turn = partial(set_choice, "tab", later[0], Scope(name))
        st.button(f"Next: {later[0]}", icon=arrow, type="tertiary", on_click=turn)
    elif later := list(LESSONS)[list(LESSONS).index(name) + 1 :]:
        title = LESSONS[later[0]].title
        st.page_link(f"pages/lessons/{later[0]}.py", label=f"Next: {title}", icon=arrow)


def _link_to_each_lesson(current: str) -> None:
    """Draw the lessons' numbers, since the sidebar has no room for their titles."""
    st.sidebar.caption("Go to lesson")
    with st.sidebar.grid(6, min_column_width=30, key="asr-lessons", gap=None):
        for number, (name, lesson) in enumerate(LESSONS.items(), 1):
            label = f"**{number}**" if name == current else str(number)
            st.page_link(f"pages/lessons/{name}.py", label=label, icon="", help=lesson.title)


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


def choose_clip() -> Window:
    """Return the visitor's recording, or part of a long one."""
    return choose_window(choose_recording(compact=True))


def choose_rnn(bidirectional: bool, label: str, key: str = "model") -> str:
    names, default = plain_rnns(bidirectional), "bigru" if bidirectional else "gru"
    if not names:
        raise InputError(f"this lesson needs a trained network such as {default}")
    return models.choose_model(names, key, default, label, scope=Scope(f"like {default}"))


class Emitted(NamedTuple):
    """A clip, and a CTC network's output for it."""

    model: str
    window: Window
    emissions: Emissions


def _first_model() -> str:
    """Return a small network, unless the visitor works with a model of another language."""
    in_use = chosen("model")
    is_foreign = in_use in models.ready_models("ctc") and model_info(in_use).language != ENGLISH
    return str(in_use) if is_foreign else "bigru"


def choose_and_emit() -> Emitted:
    """Choose a clip and a CTC network, and run the one through the other."""
    left, right = beside()
    with left:
        window = choose_clip()
    with right:
        name = models.choose_model(
            default=_first_model(), scope=Scope("lessons"), label_visibility="collapsed"
        )
    return Emitted(name, window, models.emissions(name, window.clip))
