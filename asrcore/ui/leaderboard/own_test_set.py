"""Score a visitor's own recordings. They stay in that visitor's session, in memory."""

from collections.abc import Callable

import streamlit as st

from asrcore.corpora.columns import ROLES, parse_columns
from asrcore.errors import InputError
from asrcore.evaluation.outcome import Evaluation
from asrcore.evaluation.sweeps import AXES
from asrcore.server.own_test_set import SWEEPS, HeldUploads, OwnTestSet, swept_settings
from asrcore.server.scoreboard import ModelEntry, Scoreboard
from asrcore.ui.leaderboard.errors import choose_filters, show_errors, show_utterance
from asrcore.ui.leaderboard.views import show_head_to_head, show_ranking, show_sweeps
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import PRIVATE
from asrcore.ui.shared.fetching import Picker, offer_outside_models
from asrcore.ui.shared.models import ready_models, recogniser, version
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.uploads import Inbox
from asrcore.ui.shared.visit import current_visit, wait_for

_SCORING = "Scoring"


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
        _show_results(test_set, board, board.evaluation)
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
            "The table is CSV or TSV with columns `file` and `text`. Errors can be broken down by "
            "any others, such as `speaker` or `accent`. "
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
    left, right = st.columns([3, 2])
    row = left.container(horizontal=True, vertical_alignment="bottom")
    picker = row.container()
    names = ready_models()
    with row:
        offer_outside_models(Picker("own-models", names[:1]))
    chosen = controls.any_of("own-models", "Models", names, names[:1], widget=picker.multiselect)
    with right.container(horizontal=True):
        decoder = controls.one_of(
            "own-decoder",
            "Decoder",
            ["best", "beam", "greedy"],  # a model that lacks the decoder uses its best
            format_func=str.capitalize,
            widget=controls.buttons,
        )
        headings = controls.text(
            "own-columns",
            "Columns, if the headings are unknown",
            placeholder="file=wav, text=words",
            help=f"Name the heading of any of these: {', '.join(ROLES)}.",
        )
    left, right = st.columns([3, 2])
    sweeps = controls.any_of(
        "own-sweeps",
        "Sweep",
        list(SWEEPS),
        selection_mode="multi",
        format_func=lambda against: AXES[against].change.capitalize(),
        help="Each adds a figure. A network runs again for each noise, but not for a new search.",
        widget=left.pills,
    )
    language = controls.text(
        "own-language",
        "Language, if not the models'",
        placeholder="A code, such as nl",
        help="Both texts are normalised by this language's rules before they are compared.",
        widget=right.text_input,
    )
    settings = swept_settings(None if decoder == "best" else decoder, sweeps)
    models = [ModelEntry(*version(name), settings, recogniser) for name in chosen]
    with st.container(horizontal=True):
        score_uploads = st.button("Score", type="primary")
        score_examples = st.button("Try it on the synthesised examples")
    try:
        if score_uploads:
            test_set.score(models, parse_columns(headings), language)
        if score_examples:
            test_set.score_examples(models)
    except InputError as error:
        show_error(error)


def _show_results(test_set: OwnTestSet, board: Scoreboard, whole: Evaluation) -> None:
    account = whole.corpus.account
    show = st.warning if account.left_out else st.caption
    show("  \n".join(map(plain, [*account.lines(), *dict.fromkeys(whole.notes)])))
    if not whole.results:
        return
    try:
        filters = choose_filters(whole)
        evaluation = test_set.shown(whole, filters)
    except InputError as error:
        st.info(plain(f"{error}.".capitalize()))
        return
    # The plain scores come first, and the best of them before all.
    ranked = sorted(evaluation.merged, key=lambda s: (bool(s.system.changes), s.summary["wer"]))
    if not ranked:
        return
    narrowed = (f"{column}: {', '.join(groups)}" for column, groups in filters.items())
    name = "; ".join([whole.corpus.name, *narrowed])
    show_ranking([scores for scores in ranked if not scores.system.changes], {}, name)
    show_sweeps(evaluation.merged, name)
    show_errors(board, evaluation, ranked, name)
    if len(ranked) > 1:
        st.subheader("Head to head", anchor=False)
        if picked := show_head_to_head(ranked, PRIVATE, name, can_pick=True):
            show_utterance(board, *picked)
