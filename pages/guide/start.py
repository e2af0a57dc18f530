"""Start here: what the app holds, and an order in which to meet it."""

import streamlit as st

from asrcore.studies import works
from asrcore.ui.lessons.contents import LESSONS
from asrcore.ui.shared.cards import link_cards
from asrcore.ui.shared.text import heading

ROUTE = {
    "First, try it (5 minutes)": {
        "listen/transcribe": "Record a sentence, and see each stage from its waveform to words.",
        "listen/live": "Keep talking, and watch the networks follow you.",
        "listen/compare": "Give one recording to several networks, then add noise.",
        "listen/network": "See a network's layers, and click on one to watch it at work.",
    },
    "Then learn how it works": {
        "guide/lessons": f"{len(LESSONS)} short lessons, from MFCCs to attention.",
        "delft/phonemes": "Recnet's phonemes, steadied by Viterbi or an Elman network (lesson 5).",
        "delft/words": "A predicting network finds word starts and mends errors (lesson 6).",
    },
    "Judge the networks, and train your own": {
        "experiments/leaderboard": "Every model's error rate on the same speech (lesson 7).",
        "experiments/training": "How each cell learnt, beside the paper's results (lessons 2, 3).",
        "experiments/workbench": "Choose a cell, train it, and use it on the other pages.",
    },
}

heading("Start here", "See how recurrent networks turn speech into text, with your own voice.")
st.markdown(
    "A recogniser cuts sound into frames and describes each by a few **features**. A **recurrent "
    "network** reads them in turn, and says how probable each letter or phoneme is: its "
    "**posteriors**. A **decoder** then looks for the words that fit those best.\n\n"
    "Your recording follows you from page to page, and nobody else sees it. Until you make one, "
    "every page shows an example."
)
st.caption(f"The app repeats the experiments of a paper and a talk. {works.PAPER} {works.TALK}")
for title, pages in ROUTE.items():
    st.subheader(title, anchor=False)
    link_cards(pages)
st.caption("Teaching with it? `docs/teaching.md` has six weeks of lectures, labs and homework.")
