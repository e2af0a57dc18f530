"""Training: how each network learnt, and what that says of the comparison paper."""

import streamlit as st

from asrcore.errors import InputError
from asrcore.studies import works
from asrcore.studies.comparison import Experiment
from asrcore.studies.training_curves import all_curves
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import Scope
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


def show_paper() -> None:
    if experiment := Experiment.shipped(runs):
        training.show_conclusions(experiment)
    else:
        st.info("The verdicts need the six networks' dev-clean scores, which are missing.")
    training.show_paper_plots(runs)


controls.tabs(
    Scope("training"),
    {
        "Curves": lambda: training.show_curves(runs),
        "The paper, repeated": show_paper,
        "Its recipe against ours": lambda: training.show_recipes(runs),
        "Watch it learn": lambda: training.show_replay(runs),
    },
)
