"""Phonemes: Recnet's posteriors, and the three ways of reading a path through them."""

import numpy as np
import streamlit as st

from asrcore.decoding.viterbi import transition_probabilities
from asrcore.evaluation.delft.phoneme_errors import saved_scores
from asrcore.figures.delft.posteriorgram import (
    in_seconds,
    phone_matrix,
    phoneme_tier,
    posteriorgram,
)
from asrcore.figures.panels import waveform
from asrcore.figures.timeline import time_axis
from asrcore.recognition.chain import Chain, Stage
from asrcore.studies import works
from asrcore.ui.phonemes import views as parts
from asrcore.ui.phonemes.tables import beside_the_talk
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.control_bar import control_bar
from asrcore.ui.shared.file_names import clip_name
from asrcore.ui.shared.models import choose_model, emissions, frame_network, ready_models
from asrcore.ui.shared.output import wide_chart
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import choose_recording, choose_window
from asrcore.ui.shared.text import heading

heading(
    "Phonemes",
    "The talk's first network, Recnet, names the phone in every frame, but its answer flickers. "
    "A hidden Markov model (HMM) or an Elman network smooths it.",
)
st.caption(works.TALK)
recording = choose_recording()
window = choose_window(recording)
clip, offset = window.clip, window.start
with st.container(horizontal=True, gap="medium"):
    name = choose_model(
        ready_models("frames"), default="recnet", scope=parts.FRAME_MODELS, width=380
    )
    notation = parts.choose_notation()
model = frame_network(name)
with control_bar(3):
    hmm = parts.choose_hmm(model)
    elman = parts.choose_elman()

with st.container():  # a progress bar comes and goes here, and must not move the player
    output = emissions(name, clip)
smoothers = {"Raw": "none", "Viterbi": "hmm"} | ({"Elman": elman} if elman else {})
chains = {title: Chain(model, output, Stage(by), hmm) for title, by in smoothers.items()}
figure_place = st.container()
_, reference = parts.ask_phonemes(window)

paths = {title: chain.path for title, chain in chains.items()}
panels = [waveform(clip.samples), posteriorgram(output, paths, notation)]
for title, chain in chains.items():
    panels.append(phoneme_tier(title, in_seconds(chain.runs, output.hop), notation))
if reference and reference.spoken:
    panels.append(phoneme_tier("Reference", reference.spoken, notation, "the text below, aligned"))
with figure_place:
    player(clip, time_axis(panels, clip.duration, offset), name)
    parts.download_tiers(chains, window, name)
if reference:
    about = {"Recording": clip_name(clip, offset), "Model": name}
    parts.errors_of_each_stage(chains, reference, notation, about)

scores = saved_scores(model.folder)


def show_transitions() -> None:
    st.caption(
        "Counted from the training labels; the diagonal has your self-loop weight. "
        "A phone of several states shares out its time among them."
    )
    moves = transition_probabilities(model.transitions, hmm.self_loop_weight)
    figure = phone_matrix(moves, notation, "This frame", "The next frame")
    wide_chart(figure, "transition-matrix", name=name)


def show_confusions() -> None:
    if not scores:
        st.info("This model has no saved scores. See `docs/phonemes.md`.")
        return
    st.caption("What the network called the frames of each phone, in unseen speech.")
    counts = np.array(scores["confusions"])
    wide_chart(phone_matrix(counts, notation, "Said", "Heard"), "confusion-matrix", name=name)


controls.tabs(
    Scope("phonemes"),
    {
        "The talk's tables": lambda: beside_the_talk(scores, name),
        "Transition matrix": show_transitions,
        "Confusion matrix": show_confusions,
        "Elman against the HMM": parts.elman_sweep,
    },
)
