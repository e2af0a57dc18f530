"""Watch the Workbench's runs. Anyone may; only the host gets the buttons, paths and phrases."""

from typing import Literal

import pandas as pd
import streamlit as st

from asrcore.errors import InputError
from asrcore.figures.curves import curves
from asrcore.language.error_rates import ErrorCounts
from asrcore.recognition.models import default_model
from asrcore.studies.training_curves import Curves, metric, read_curves
from asrcore.training.checkpoint import SKIPPED
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import chosen, set_choice
from asrcore.ui.shared.models import ready_models
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.text import CER_HELP, plain, show_error
from asrcore.ui.shared.visitors import is_host
from asrcore.workbench.jobs import command_line
from asrcore.workbench.phrases import Spelling, spellings
from asrcore.workbench.runs import OwnRun, State, own_runs

_BADGES: dict[State, Literal["blue", "green", "red"]] = {
    "training": "blue",
    "finished": "green",
    "diverged": "red",
    "failed": "red",
}


def show_command(arguments: list[str]) -> None:
    st.code(command_line(arguments), "bash", wrap_lines=True)


def show_runs() -> None:
    runs = {run.name: run for run in own_runs()}
    _look_for_news(_overview())
    if not runs:
        st.info("No run yet." if is_host() else "The teacher's runs will appear here.")
        return
    with st.grid(2, min_column_width=240):
        run = runs[controls.one_of("run", "Run", runs)]
        others = [name for name in runs if name != run.name]
        beside = [runs[name] for name in controls.any_of("beside", "Draw beside it", others)]
    busy = any(shown.busy for shown in (run, *beside))
    st.fragment(_watch, run_every=2 if busy else None)(run, beside)
    if is_host() and run.job.arguments:
        st.caption("The same in a terminal." + " It also resumes the run." * run.can_resume)
        show_command(run.job.arguments)


def _overview() -> dict[str, bool]:
    return {run.name: run.busy for run in own_runs()}


@st.fragment(run_every=2)
def _look_for_news(before: dict[str, bool]) -> None:
    """Redraw the page when a run begins or ends, since this visitor may not have caused that."""
    if _overview() != before:
        st.rerun()


def _watch(run: OwnRun, beside: list[OwnRun]) -> None:
    try:
        show_state(run)
        histories = [read_curves(shown.path) for shown in (run, *beside) if shown.facts]
        _show_curves([history for history in histories if history.series])
        _show_spellings(spellings(run))
    except InputError as error:
        show_error(error if is_host() else f"{run.name} cannot be read")


def show_state(run: OwnRun) -> None:
    state, facts = run.state, run.facts
    with st.container(horizontal=True, vertical_alignment="center"):
        st.badge(state.capitalize(), color=_BADGES.get(state, "gray"))
        summary = "Reading the speech…" if state == "preparing" else "Not a step was taken."
        if facts:
            summary = (
                f"{facts['parameters']:,} weights · step {facts['steps']:,} · "
                f"epoch {facts['epochs']:g} · {facts['seconds']:.0f} s on {facts['device']}"
            )
        st.progress(float(facts.get("progress", 0)), plain(summary))
        if is_host():
            _controls(run, state)
        if run.name in ready_models("ctc"):
            _offer_to_use(run)
    if state == "diverged":
        show_error(
            "Training diverged: its numbers overflowed. Start anew at a lower learning rate."
        )
    elif state == "failed" and is_host():
        show_error(f"The run failed: {run.job.failure}")
    elif state == "stopped" and is_host() and run.missing_corpora:
        st.info(plain(f"It cannot resume, since {run.missing_corpora[0]} is gone."))
    if left_out := run.left_out():
        listed = f" They are listed in {run.path / SKIPPED}." if is_host() else ""
        st.warning(plain(left_out + listed))


def _offer_to_use(run: OwnRun) -> None:
    # A link, because `st.switch_page` can race with this page's timers and leave a blank page.
    if chosen("model") == run.name:
        st.page_link("pages/listen/transcribe.py", label="In use: try it", icon=":material/mic:")
        st.page_link("pages/listen/compare.py", label="Compare", icon=":material/compare_arrows:")
    else:
        st.button("Use this model", on_click=_use, args=[run])


def _use(run: OwnRun) -> None:
    """Select the model on every page. On Compare it joins its parent, or the last model in use."""
    rival = run.parent or chosen("model") or default_model()
    compared = dict.fromkeys([*chosen("models", []), rival, run.name])
    ready = ready_models()
    set_choice("model", run.name)
    set_choice("models", [name for name in compared if name in ready])


def _controls(run: OwnRun, state: State) -> None:
    if run.job.running:
        stopping = state == "stopping"
        st.button("Stop", icon=":material/stop:", on_click=run.job.stop, disabled=stopping)
    elif run.busy:
        st.caption("Started in a terminal: Ctrl-C there stops it.", width="content")
    elif run.job.arguments:
        if run.can_resume and st.button("Resume", icon=":material/play_arrow:"):
            run.resume()
            st.rerun()
        with st.popover("Delete", icon=":material/delete:"):
            st.write("The model and its curves go for good.")
            if st.button("Delete the run", type="primary"):
                run.delete()
                st.rerun()


def _show_curves(histories: list[Curves]) -> None:
    if not histories:
        return
    measured = [name for split, name in histories[0].series if split == "valid"]
    second = "cer" if "cer" in measured else next((n for n in measured if n != "loss"), None)
    with st.grid(2, min_column_width=300):
        for name in filter(None, ("loss", second)):
            title = metric(name).label if name == "loss" else f"Validation {metric(name).label}"
            figure = curves(histories, name, ("valid", "train"), "Steps", False, 0, 320, title)
            chart(figure, key=f"workbench-{name}")
    st.caption(
        "Solid lines are validation, dotted lines training. When the training loss falls while the "
        "validation loss rises, the network is learning its examples by heart: overfitting."
    )


def _show_spellings(results: list[Spelling]) -> None:
    if not results:
        return
    with st.container(horizontal=True, gap="medium"):
        for label, held_out in (("CER on the phrases learnt", False), ("CER, held out", True)):
            errors = sum((s.errors for s in results if s.held_out == held_out), ErrorCounts())
            st.metric(label, f"{errors.rate:.0%}", help=CER_HELP, width="content")
    if is_host():
        rows = [
            (
                "held out" if s.held_out else "learnt",
                s.reference,
                s.hypothesis,
                f"{s.errors.rate:.0%}",
            )
            for s in results
        ]
        frame = pd.DataFrame(rows, columns=["Phrase", "Said", "Spelt", "CER"])
        st.table(frame.map(plain), hide_index=True)  # unlike a data frame, it wraps long phrases
