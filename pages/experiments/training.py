"""Training: how each network learnt, and what that says of the comparison paper."""

import streamlit as st

from asrcore.errors import InputError
from asrcore.studies import works
from asrcore.studies.comparison import Experiment
from asrcore.studies.training_curves import all_curves
from asrcore.ui.shared.text import heading, plain
from asrcore.ui.training import views as training

heading(
    "Training",
    "How each network learnt, beside the paper that compared the same six architectures.",
)
st.caption(works.PAPER)
runs, problems = all_curves()
for problem in problems:
    st.warning(plain(problem))
if not runs:
    raise InputError("no training run was found")

names = ["Curves", "The paper, repeated", "Its recipe against ours", "Watch it learn"]
curves, paper, recipes, replay = st.tabs(names, key="training-tab", on_change="rerun")
if curves.open:
    with curves:
        training.show_curves(runs)
elif paper.open:
    with paper:
        if experiment := Experiment.shipped(runs):
            training.show_conclusions(experiment)
        else:
            st.info("The verdicts need the six networks' dev-clean scores, which are missing.")
        training.show_paper_plots(runs)
elif recipes.open:
    with recipes:
        training.show_recipes(runs)
else:
    with replay:
        training.show_replay(runs)
