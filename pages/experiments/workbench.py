"""Workbench: adapt a network to a voice, or design one and watch it learn from nothing."""

from pathlib import Path

import streamlit as st

from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import Scope, choices, forget_choice, set_choice
from asrcore.ui.shared.text import heading
from asrcore.ui.shared.visitors import is_host
from asrcore.ui.workbench.adapt import show_adapting
from asrcore.ui.workbench.corpora import choose_corpora
from asrcore.ui.workbench.design import choose_design
from asrcore.ui.workbench.phrases import choose_phrases
from asrcore.ui.workbench.runs import show_command, show_runs
from asrcore.workbench.design import Material, train_arguments
from asrcore.workbench.runs import OwnRun, free_name, new_folder, own_runs

ADAPT, NEW, RUNS = "Adapt to my voice", "Train from nothing", "Runs"
PAGE = Scope("workbench")
SOURCES = {"phrases": "A few phrases of my own", "bigru": "A corpus"}


def new_run() -> None:
    st.subheader("1. The speech", anchor=False)
    recipe = controls.one_of(
        "learn-from",
        "Learn from",
        SOURCES,
        format_func=SOURCES.__getitem__,
        horizontal=True,
        widget=st.radio,
    )
    material = None
    if is_host():
        material = choose_phrases() if recipe == "phrases" else choose_corpora()
    else:
        st.info("Only the teacher's machine trains. Design a network, and run its command at home.")

    st.subheader("2. The network", anchor=False)
    design = choose_design(recipe)

    st.subheader("3. Train", anchor=False)
    name = free_name(f"my-{'bi' * design.bidirectional}{design.cell}")
    if not (is_host() and material):
        stand_in = Material(recipe, Path("TRAINING_SPEECH"), Path("VALIDATION_SPEECH"))
        st.caption("Choose the speech first." if is_host() else "In a terminal:")
        show_command(train_arguments(design, stand_in, Path(name)))
        return
    row = st.container(horizontal=True, vertical_alignment="bottom")
    typed = controls.text(
        "run-name",
        "Name",
        placeholder=name,
        max_chars=40,
        width=260,
        widget=row.text_input,
    ).strip()
    folder = new_folder(typed or name)
    arguments = train_arguments(design, material, folder)
    if row.button("Start training", type="primary"):
        OwnRun(folder).start(arguments)
        set_choice("tab", RUNS, PAGE)
        set_choice("run", folder.name)
        forget_choice("run-name")
        st.rerun()
    st.caption("It goes on if you close this tab. The same in a terminal:")
    show_command(arguments)


heading("Workbench", "Adapt a network to your voice, or design one and train it from nothing.")
watching = not is_host() or any(run.busy for run in own_runs())
# The first tab is settled once, so that the page does not turn by itself when a run begins or ends.
first = st.session_state.setdefault("workbench-first-tab", RUNS if watching else ADAPT)
shown = controls.tabs(PAGE, {ADAPT: show_adapting, NEW: new_run, RUNS: show_runs}, first)
choices().address["tab"] = controls.link_name(shown)  # host and visitors start on different tabs
