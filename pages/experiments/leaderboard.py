"""Leaderboard: the models' error rates on standard test sets, and on your own recordings."""

import streamlit as st

from asrcore.evaluation import leaderboard
from asrcore.evaluation.scores import Scores
from asrcore.ui.leaderboard import views
from asrcore.ui.leaderboard.own_test_set import show_own_test_set
from asrcore.ui.shared.text import heading, plain

heading(
    "Leaderboard", "The error rates of every model on the same speech, with confidence intervals."
)
boards, problems = leaderboard.boards()
for problem in problems:
    st.warning(plain(problem))


def choose_test_set() -> str:
    return st.segmented_control(
        "Test set",
        list(boards),
        default=next(iter(boards)),
        required=True,
        key="test-set",
        persist_state="session",
        format_func=plain,
    )


def choose_decoder(board: list[Scores]) -> str:
    if not (decoders := leaderboard.decoder_choices(board)):
        return ""
    return st.segmented_control(
        "Our models' decoder",
        decoders,
        default=decoders[0],
        required=True,
        format_func=str.capitalize,
    )


def show_noise_and_settings() -> None:
    if not (sweeps := leaderboard.sweeps()):
        st.info("`asrcore evaluate CORPUS --noise 10 --noise 0 --save` puts a sweep here.")
        return
    name = st.segmented_control(
        "Test set", list(sweeps), default=next(iter(sweeps)), required=True, format_func=plain
    )
    scored = sweeps[name]
    table = scored[0].table
    st.caption(
        f"{len(table):,} utterances: {table.words.sum():,.0f} words, "
        f"{table.duration.sum() / 60:.1f} minutes. These scores are never ranked with the others. "
        "`asrcore evaluate CORPUS --noise 10 --noise 0 --save` adds a sweep of your own."
    )
    views.show_sweeps(scored, "saved")
    views.show_stale(leaderboard.stale_notes(scored))


names = [
    "Ranking",
    "What each step buys",
    "Noise and settings",
    "Head to head",
    "Your own test set",
]
ranking, steps, noise, head_to_head, own = st.tabs(names, key="leaderboard-tab", on_change="rerun")
if not boards and not own.open:
    st.info("There are no scores yet. `asrcore evaluate CORPUS --save` puts some here.")
elif ranking.open:
    with ranking:
        with st.container(horizontal=True, gap="large", vertical_alignment="bottom"):
            corpus = choose_test_set()
            board = boards[corpus]
            decoder = choose_decoder(board)
            st.caption(leaderboard.CORPORA.get(corpus, "Saved by `asrcore evaluate --save`."))
        entries = leaderboard.with_decoder(board, decoder)
        speeds, how = leaderboard.benchmark()
        views.show_ranking(entries, speeds, "leaderboard", leaderboard.stale_notes(entries))
        views.show_trade_offs(entries, speeds, how)
elif steps.open:
    with steps:
        views.show_steps()
elif noise.open:
    with noise:
        show_noise_and_settings()
elif head_to_head.open:
    with head_to_head:
        board = boards[choose_test_set()]
        views.show_head_to_head(board, "shipped")
        views.show_stale(leaderboard.stale_notes(board))
else:
    with own:
        show_own_test_set()
