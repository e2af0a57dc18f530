"""Where the systems go wrong on a visitor's test set: by group, and utterance by utterance."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from asrcore.errors import InputError
from asrcore.evaluation import leaderboard
from asrcore.evaluation.groups import column_names
from asrcore.evaluation.outcome import Evaluation
from asrcore.evaluation.scores import Scores
from asrcore.figures.error_rates import wer_by_group
from asrcore.language.error_rates import ErrorCounts, align
from asrcore.server.scoreboard import PLAYED_SECONDS, Scoreboard
from asrcore.sound.audio import wav_bytes
from asrcore.ui.leaderboard.views import columns
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import PRIVATE, set_choice
from asrcore.ui.shared.models import ready_models
from asrcore.ui.shared.output import long_table, wide_chart
from asrcore.ui.shared.recording import set_recording
from asrcore.ui.shared.text import error_rates, plain, show_diff, show_error

_TEXT = st.column_config.TextColumn(width=230)
_FIRST_CHOICES = ("accent", "accents", "speaker", "gender", "length")
_choose = partial(controls.one_of, scope=PRIVATE)


def choose_filters(evaluation: Evaluation) -> dict[str, list[str]]:
    """Offer to narrow the test set, and return the chosen groups of each column."""
    wanted = {}
    with st.container(horizontal=True):
        offered = column_names(evaluation.corpus)
        hint = "Every table and figure below is then of only the utterances that pass."
        for column in controls.any_of(
            "filters", "Filter by", offered, scope=PRIVATE, help=hint, width=280
        ):
            groups = list(evaluation.groups(column).cat.categories)
            label = plain(column.capitalize())
            key = f"filter-{column}"
            if chosen := controls.any_of(key, label, groups, scope=PRIVATE, width=280):
                wanted[column] = chosen
    return wanted


def show_errors(
    board: Scoreboard, evaluation: Evaluation, ranked: Sequence[Scores], test_set: str
) -> None:
    """Show one system's errors by group, and the utterances behind them."""
    st.subheader("Where it goes wrong", anchor=False)
    offered = column_names(evaluation.corpus)
    first = next(name for name in _FIRST_CHOICES if name in offered)
    by_label = {scores.system.label: scores for scores in ranked}
    with st.container(horizontal=True):
        scores = by_label[_choose("own-system", "System", by_label, width=400)]
        column = _choose("own-column", "Break down by", offered, first, width=240)
    breakdown = evaluation.breakdown(scores, column)
    about = {"Test set": test_set, "System": scores.system.label}
    title = f"WER by {column}"
    wide_chart(wer_by_group([breakdown]), "own-groups", name=" ".join([*about.values(), title]))
    st.caption("Bars are 95% intervals. A hollow dot was not compared with the others.")
    groups = leaderboard.groups(breakdown)
    height = min(38 + 35 * len(groups), 420)
    long_table(groups, title, about, column_config=columns(groups.columns), height=height)
    st.markdown("  \n".join(map(plain, breakdown.findings())))

    by_name = {group.name: group.scores for group in breakdown.groups}
    with st.container(horizontal=True):
        if name := _choose("own-group", "Group", ["", *by_name], format_func=_or_all, width=280):
            scores = by_name[name]
            about = about | {"Group": name}
        if runs := {run.system.model: run for run in scores.runs}:
            scores = runs[_choose("own-run", "Run", runs, width=280)]
            about = about | {"System": scores.system.label}
        hint = "A word, or an utterance's name"
        sought = controls.text("own-find", "Find", placeholder=hint, width=280)
    _show_utterances(board, scores, sought.strip(), about)


def _or_all(group: str) -> str:
    return group or "All"


def show_utterance(board: Scoreboard, utterance_id: str, systems: Sequence[Scores]) -> None:
    """Show each system's errors on an utterance, and play it as the first system heard it."""
    st.markdown(f"**{plain(utterance_id)}**")
    runs = [scores.runs[0] if scores.runs else scores for scores in systems]
    for run in runs:
        row = run.table[run.table.id == utterance_id].iloc[0]
        edits = align(row.reference.split(), row.hypothesis.split())
        if len(runs) > 1:
            st.caption(plain(run.system.label))
        with st.container(horizontal=True, gap="medium"):
            with st.container(height=260 if len(edits) > 120 else "content", border=False):
                show_diff(edits)
            error_rates(ErrorCounts.of(edits).rate, row.character_errors / max(row.characters, 1))
    system, key = runs[0].system, f"transcribe-{len(runs)}"
    try:
        opening = board.opening_of(utterance_id, system.noise)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.audio(wav_bytes(opening.samples), "audio/wav")
            wants_transcribe = st.button("Open in Transcribe", key, icon=":material/graphic_eq:")
        if opening.duration == PLAYED_SECONDS:
            st.caption(f"The first {PLAYED_SECONDS} s.")
        if wants_transcribe:
            set_recording(
                board.recording_of(utterance_id, system.noise), board.utterance(utterance_id).text
            )
            if system.model in ready_models():
                set_choice("model", system.model)
            st.switch_page("pages/listen/transcribe.py")
    except InputError as error:  # no model has tried this recording, or there is no room for it
        show_error(error)


def _show_utterances(
    board: Scoreboard, scores: Scores, sought: str, about: Mapping[str, str]
) -> None:
    frame = _containing(leaderboard.utterances(scores), sought)
    if frame.empty:
        st.info("No utterance has that in its name or its words.")
        return
    left, right = st.columns([5, 2])
    with left:
        st.caption("Utterances, the worst first. Pick a row to hear it.")
        picked = long_table(
            frame,
            "utterances",
            about,
            height=280,
            column_config=columns(frame.columns) | dict.fromkeys(["Said", "Heard"], _TEXT),
            on_select="rerun",
            selection_mode="single-row-required",
            key=f"utterances-{hash((scores.system.label, *frame.Utterance))}",
        )
    with right:
        st.caption("The commonest confusions.")
        confusions = scores.confusions().rename(columns=str.capitalize)
        long_table(confusions, "confusions", about, height=280)
    show_utterance(board, frame.Utterance.iloc[next(iter(picked.selection.rows), 0)], [scores])


def _containing(utterances: pd.DataFrame, sought: str) -> pd.DataFrame:
    """Return the rows that have this text in their name, or these whole words."""
    in_name = utterances.Utterance.str.contains(sought, case=False, regex=False)
    words = " " + utterances.Said + " \n " + utterances.Heard + " "
    return utterances[in_name | words.str.contains(f" {sought} ", case=False, regex=False)]
