"""Words: a network that predicts the next phoneme finds word starts and errors."""

from dataclasses import replace

import streamlit as st

from asrcore.figures import ctc_panels
from asrcore.figures.delft.predictions import StreamPanels, phoneme_axis
from asrcore.figures.panels import waveform
from asrcore.figures.timeline import time_axis
from asrcore.recognition.chain import Chain, PredictorStages, Stage, TypedChain
from asrcore.recognition.delft.predictor import PPRNN
from asrcore.studies import works
from asrcore.studies.delft_words import verdict
from asrcore.ui.phonemes.views import choose_notation
from asrcore.ui.shared import models
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.control_bar import control_bar
from asrcore.ui.shared.controls import tabs
from asrcore.ui.shared.file_names import clip_name
from asrcore.ui.shared.output import wide_chart
from asrcore.ui.shared.player import player
from asrcore.ui.shared.text import NothingToShow, big_text, heading, plain, word_diff
from asrcore.ui.words import controls, inputs, results

heading(
    "Words",
    "The talk's phoneme-predicting network, the PPRNN, guesses each phoneme before it comes. "
    "Where it is unsure, a word may start; where it is sure and wrong, there may be an error.",
)
st.caption(works.TALK)
with st.container(horizontal=True, gap="medium"):
    is_typed = inputs.choose_input() == inputs.TYPED
    notation = choose_notation()
    predictor = controls.choose_predictor()
with st.container():  # a progress bar comes and goes here, and must not move the player
    source = inputs.typed(notation) if is_typed else inputs.spoken()
with st.container():
    inputs.show_vocabulary(predictor)
with control_bar(4):
    thresholds = controls.choose_thresholds(predictor)
    method = controls.choose_correction()
    if method == "rule":
        thresholds = replace(thresholds, gain=controls.choose_gain(predictor))

chain: PredictorStages
if isinstance(source, inputs.Typed):
    chain = TypedChain(source.phonemes, method, pprnn=predictor.name, thresholds=thresholds)
    corrected, words = chain.runs, chain.words
else:
    model = models.frame_network(source.model)
    emissions = models.emissions(source.model, source.clip)
    stage = Stage("hmm", method)
    chain = Chain(model, emissions, stage, pprnn=predictor.name, thresholds=thresholds)
    corrected, words = results.remembered(source.clip, chain, thresholds)
runs = chain.uncorrected
if not runs:
    raise NothingToShow("There are no phonemes to read. Say or type something in English.")

scores = results.measurements()
reading = predictor.read([run.label for run in runs])
joint = chain.joint_indication(runs, reading) if isinstance(chain, Chain) else None
rows = StreamPanels(runs, chain.hop, reading, notation)
panels = [
    rows.phonemes(source.reference),
    *rows.boundaries(thresholds.s_e, thresholds.rise),
    *rows.suspects(thresholds.e_indication),
    *([] if joint is None else [rows.joint(joint)]),
    rows.corrected(corrected),
    ctc_panels.words(words, note="from the corrected phonemes, by lexicon and language model"),
]
if isinstance(source, inputs.Typed):
    about = {"Sentence": source.text, "Predictor": predictor.name}
    name = f"typed {predictor.name}"
    wide_chart(phoneme_axis(panels, len(runs)), "typed", name=name, least_width=80 + 17 * len(runs))
else:
    clip = source.clip
    about = {
        "Recording": clip_name(clip, source.offset),
        "Model": source.model,
        "Predictor": predictor.name,
    }
    figure = time_axis([waveform(clip.samples), *panels], clip.duration, source.offset)
    player(clip, figure, f"{source.model} {predictor.name}")
    if scores and method != "none" and predictor.name == PPRNN:
        st.caption(plain(verdict(scores["correction"], source.model, method)))

if source.reference:
    results.phoneme_errors(source.reference, runs, corrected, method)
hypothesis = " ".join(word.word for word in words)
big_text(hypothesis)
if source.reference:
    word_diff(source.text, hypothesis)

tabs(
    Scope("words"),
    {
        "Suspects": lambda: results.suspects(
            runs, reading, joint, thresholds.e_indication, notation, about
        ),
        "Parsing and vocabulary": lambda: results.parsing(results.saved("parsing")),
        "Correction and vocabulary": lambda: results.correction(results.saved("correction")),
        "Finding errors": lambda: results.detection(results.saved("detection")),
    },
)
