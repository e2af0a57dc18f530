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
from asrcore.ui.shared.models import choose_model, emissions, frame_network, ready_models
from asrcore.ui.shared.output import chart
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
clip, offset = choose_window(recording)
with st.grid(5, min_column_width=170):
    name = choose_model(ready_models("frames"), key="frame-model", default="recnet")
    model = frame_network(name)
    hmm = parts.choose_hmm(model)
    elman = parts.choose_elman()
    notation = parts.choose_notation()

with st.container():  # a progress bar comes and goes here, and must not move the player
    output = emissions(name, clip)
smoothers = {"Raw": "none", "Viterbi": "hmm"} | ({"Elman": elman} if elman else {})
chains = {title: Chain(model, output, Stage(by), hmm) for title, by in smoothers.items()}
figure_place = st.container()
reference = parts.typed_reference(clip, whole=clip is recording)

paths = {title: chain.path for title, chain in chains.items()}
panels = [waveform(clip.samples), posteriorgram(output, paths, notation)]
for title, chain in chains.items():
    panels.append(phoneme_tier(title, in_seconds(chain.runs, output.hop), notation))
if reference and reference.spoken:
    panels.append(phoneme_tier("Said", reference.spoken, notation, "the typed text, aligned"))
with figure_place:
    player(clip, time_axis(panels, clip.duration, offset))
    parts.download_tiers(chains, offset, recording.duration)
if reference:
    parts.errors_of_each_stage(chains, reference, notation)

scores = saved_scores(model.folder)
tables, transitions, confusions, fairness = st.tabs(
    ["The talk's tables", "Transition matrix", "Confusion matrix", "Elman against the HMM"],
    key="phoneme-tabs",
    on_change="rerun",
)
if tables.open:
    with tables:
        beside_the_talk(scores)
if transitions.open:
    with transitions:
        st.caption(
            "Counted from the training labels; the diagonal has your self-loop weight. "
            "A phone of several states shares out its time among them."
        )
        moves = transition_probabilities(model.transitions, hmm.self_loop_weight)
        chart(phone_matrix(moves, notation, "This frame", "The next frame"))
if confusions.open and scores:
    with confusions:
        st.caption("What the network called the frames of each phone, in unseen speech.")
        chart(phone_matrix(np.array(scores["confusions"]), notation, "Said", "Heard"))
elif confusions.open:
    confusions.info("This model has no saved scores. See `docs/phonemes.md`.")
if fairness.open:
    with fairness:
        parts.elman_sweep()
