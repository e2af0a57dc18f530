"""Score a visitor's own recordings. They stay in that visitor's session, in memory."""

from collections.abc import Callable

import streamlit as st

from asrcore.corpora.columns import ROLES, parse_columns
from asrcore.errors import InputError
from asrcore.evaluation import leaderboard
from asrcore.evaluation.run import Evaluation
from asrcore.evaluation.scores import Scores
from asrcore.server.own_test_set import HeldUploads, OwnTestSet
from asrcore.server.scoreboard import PLAYED_SECONDS, ModelEntry, Scoreboard
from asrcore.sound.audio import wav_bytes
from asrcore.ui.leaderboard.views import columns, show_head_to_head, show_ranking
from asrcore.ui.shared.fetching import offer_outside_models
from asrcore.ui.shared.models import ready_models, recogniser, version
from asrcore.ui.shared.output import long_table
from asrcore.ui.shared.text import plain, show_error, word_diff
from asrcore.ui.shared.uploads import Inbox
from asrcore.ui.shared.visit import current_visit, wait_for

_SCORING = "Scoring"
_TEXT = st.column_config.TextColumn(width=230)


def show_own_test_set() -> None:
    test_set: OwnTestSet = st.session_state.setdefault("own-test-set", OwnTestSet())
    with st.container():
        _offer_uploads(test_set)
        _offer_scoring(test_set)
    visit, board = current_visit(), test_set.board
    if not (board and board.waiting):
        visit.drop(visit.job(_SCORING))
    if not board:
        return
    job = visit.submit(_SCORING, board, None, board.run) if board.waiting else None
    progress_area = st.container(horizontal=True, vertical_alignment="center")
    for problem in board.problems:
        show_error(problem)
    if board.evaluation:
        _show_results(board, board.evaluation, test_set.ranking(board.evaluation))
    if job:
        with progress_area:
            st.button("Stop", on_click=board.enter, args=[()], help="Finished systems are kept.")
            try:
                wait_for(job)
            finally:
                visit.drop_if_ended(job)
        st.rerun()


def _offer_uploads(test_set: OwnTestSet) -> None:
    left, right = st.columns([3, 2])
    with left:
        _uploader(
            "test-set-files",
            "A zip, or recordings and a table of their transcripts",
            "The table is CSV or TSV with columns `file` and `text`, and `speaker` if you like. "
            "A zip may also hold a corpus as it is published, such as LibriSpeech or Common Voice.",
            test_set.files,
            test_set.remove_files,
        )
    with right:
        _uploader(
            "test-set-hypotheses",
            "Your own systems' transcripts, if any",
            "For each system a table of `file` and `text`, JSON lines, or lines of an id and its "
            "words.",
            test_set.hypotheses,
            test_set.hypotheses.clear,
        )


def _uploader(
    name: str, label: str, explanation: str, held: HeldUploads, remove: Callable[[], None]
) -> None:
    inbox, problem = Inbox.named(name), None
    try:
        held.add(inbox.take())
    except InputError as error:
        problem = error
    st.file_uploader(label, accept_multiple_files=True, key=inbox.key, help=explanation)
    if problem:
        show_error(problem)
    if held.by_name:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(held.summary()))
            st.button("Remove", key=f"remove-{name}", on_click=remove, size="small")


def _offer_scoring(test_set: OwnTestSet) -> None:
    names = ready_models()
    left, right = st.columns([3, 2])
    picker = left.container()
    with left:
        offer_outside_models("own-models")
    chosen = picker.multiselect(
        "Models", names, names[:1], key="own-models", persist_state="session"
    )
    with right.container(horizontal=True):
        decoder = st.segmented_control(
            "Decoder",
            ["best", "beam", "greedy"],  # a model that lacks the decoder uses its best
            format_func=str.capitalize,
            default="best",
            required=True,
            key="own-decoder",
            persist_state="session",
        )
        headings = st.text_input(
            "Columns, if the headings are unknown",
            placeholder="file=wav, text=words",
            help=f"Name the heading of any of these: {', '.join(ROLES)}.",
            key="own-columns",
            persist_state="session",
        )
    models = [ModelEntry(*version(name), decoder, recogniser) for name in chosen]
    with st.container(horizontal=True):
        score_uploads = st.button("Score", type="primary")
        score_examples = st.button("Try it on the synthesised examples")
    try:
        if score_uploads:
            test_set.score(models, parse_columns(headings))
        if score_examples:
            test_set.score_examples(models)
    except InputError as error:
        show_error(error)


def _show_results(board: Scoreboard, evaluation: Evaluation, ranked: list[Scores]) -> None:
    account = evaluation.corpus.account
    show = st.warning if account.left_out else st.caption
    show("  \n".join(map(plain, account.lines())))
    if ranked:
        show_ranking(ranked, {}, "own")
        _show_utterances(board, evaluation, ranked)
    if len(ranked) > 1:
        st.subheader("Head to head", anchor=False)
        show_head_to_head(ranked, "own")


def _show_utterances(board: Scoreboard, evaluation: Evaluation, ranked: list[Scores]) -> None:
    st.subheader("Where it goes wrong", anchor=False)
    by_label = {scores.system.label: scores for scores in ranked}
    scores = by_label[st.selectbox("System", list(by_label), width=360)]
    frame = leaderboard.utterances(scores)
    left, right = st.columns([5, 2])
    with left:
        st.caption("Utterances, the worst first. Pick a row to hear it.")
        picked = long_table(
            frame,
            "utterances",
            height=280,
            column_config=columns(frame.columns) | dict.fromkeys(["Said", "Heard"], _TEXT),
            on_select="rerun",
            selection_mode="single-row-required",
            key=f"utterances-{id(scores)}",
        )
    with right:
        st.caption("The commonest confusions.")
        long_table(scores.confusions().rename(columns=str.capitalize), "confusions", height=280)
    row = frame.iloc[next(iter(picked.selection.rows), 0)]
    st.markdown(f"**{plain(row.Utterance)}**")
    word_diff(row.Said, row.Heard)
    utterance = next(u for u in evaluation.corpus.utterances if u.id == row.Utterance)
    try:
        opening = board.opening_of(utterance)
    except InputError as error:  # no model has tried this recording, or there is no room for it
        show_error(error)
        return
    st.audio(wav_bytes(opening.samples), "audio/wav")
    if opening.duration == PLAYED_SECONDS:
        st.caption(f"The first {PLAYED_SECONDS} s.")
