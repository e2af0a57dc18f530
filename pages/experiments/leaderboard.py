"""Leaderboard: every model by one protocol, and on your own recordings."""

import streamlit as st

from asrcore.evaluation import leaderboard
from asrcore.ui.leaderboard import views as scores
from asrcore.ui.leaderboard.own_test_set import show_own_test_set
from asrcore.ui.shared.text import heading, plain

heading("Leaderboard", "Every model on the same speech, by the same rules, and how sure that is.")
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


names = ["Ranking", "What each step buys", "Head to head", "Your own test set"]
ranking, steps, duel, own = st.tabs(names, key="leaderboard-tab", on_change="rerun")
if not boards and not own.open:
    st.info("There are no scores yet. `asrcore evaluate CORPUS --save` puts some here.")
elif ranking.open:
    with ranking:
        with st.container(horizontal=True, gap="large", vertical_alignment="bottom"):
            corpus = choose_test_set()
            decoder = st.segmented_control(
                "Our models' decoder", ["Beam", "Greedy"], default="Beam", required=True
            )
            st.caption(leaderboard.CORPORA.get(corpus, "Saved by `asrcore evaluate --save`."))
        entries = leaderboard.with_decoder(boards[corpus], decoder.lower())
        speeds, how = leaderboard.benchmark()
        scores.show_ranking(entries, speeds, "leaderboard")
        scores.show_trade_offs(entries, speeds, how)
elif steps.open:
    with steps:
        scores.show_steps()
elif duel.open:
    with duel:
        scores.show_head_to_head(boards[choose_test_set()], "shipped")
else:
    with own:
        show_own_test_set()
