"""Leaderboard: the models' error rates on standard test sets, and on your own recordings."""

import streamlit as st

from asrcore.evaluation import leaderboard
from asrcore.evaluation.scores import Scores
from asrcore.ui.leaderboard import views
from asrcore.ui.leaderboard.own_test_set import show_own_test_set
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.text import NothingToShow, heading, plain

PAGE = Scope("leaderboard")

heading(
    "Leaderboard", "The error rates of every model on the same speech, with confidence intervals."
)
boards, problems = leaderboard.boards()
for problem in problems:
    st.warning(plain(problem))


def choose_test_set() -> str:
    if not boards:
        raise NothingToShow(
            "There are no scores yet. `asrcore evaluate CORPUS --save` puts some here."
        )
    return controls.one_of(
        "test-set", "Test set", boards, widget=controls.buttons, format_func=plain
    )


def choose_decoder(board: list[Scores]) -> str:
    if not (decoders := leaderboard.decoder_choices(board)):
        return ""
    label = "Our models' decoder"
    return controls.one_of(
        "decoder", label, decoders, widget=controls.buttons, scope=PAGE, format_func=str.capitalize
    )


def show_ranking() -> None:
    with st.container(horizontal=True, gap="large", vertical_alignment="bottom"):
        corpus = choose_test_set()
        board = boards[corpus]
        decoder = choose_decoder(board)
        st.caption(leaderboard.CORPORA.get(corpus, "Saved by `asrcore evaluate --save`."))
    entries = leaderboard.with_decoder(board, decoder)
    speeds, how = leaderboard.benchmark()
    views.show_ranking(entries, speeds, corpus, leaderboard.stale_notes(entries))
    views.show_trade_offs(entries, speeds, how, corpus)


def show_noise_and_settings() -> None:
    if not (sweeps := leaderboard.sweeps()):
        st.info("`asrcore evaluate CORPUS --noise 10 --noise 0 --save` puts a sweep here.")
        return
    name = controls.one_of("sweep", "Test set", sweeps, widget=controls.buttons, format_func=plain)
    scored = sweeps[name]
    table = scored[0].table
    st.caption(
        f"{len(table):,} utterances: {table.words.sum():,.0f} words, "
        f"{table.duration.sum() / 60:.1f} minutes. These scores are never ranked with the others. "
        "`asrcore evaluate CORPUS --noise 10 --noise 0 --save` adds a sweep of your own."
    )
    views.show_sweeps(scored, name)
    views.show_stale(leaderboard.stale_notes(scored))


def show_head_to_head() -> None:
    corpus = choose_test_set()
    board = boards[corpus]
    views.show_head_to_head(board, PAGE, corpus)
    views.show_stale(leaderboard.stale_notes(board))


controls.tabs(
    PAGE,
    {
        "Ranking": show_ranking,
        "What each step buys": views.show_steps,
        "Noise and settings": show_noise_and_settings,
        "Head to head": show_head_to_head,
        "Your own test set": show_own_test_set,
    },
)
