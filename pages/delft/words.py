"""Words: a network that predicts the next phoneme finds word starts and errors."""

from dataclasses import replace

import streamlit as st

from asrcore.figures import ctc_panels
from asrcore.figures.delft.predictions import StreamPanels, phoneme_axis
from asrcore.figures.panels import waveform
from asrcore.figures.timeline import time_axis
from asrcore.studies.delft_words import verdict
from asrcore.ui.phonemes.views import choose_notation
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.player import player
from asrcore.ui.shared.text import big_text, heading, plain, word_diff
from asrcore.ui.words import controls, streams
from asrcore.ui.words import results as word_results

heading(
    "Words",
    "The PPRNN guesses each phoneme before it comes. Where it is unsure, a word may start; "
    "where it is sure and wrong, the phoneme may be an error.",
)
with st.container(horizontal=True, gap="medium"):
    typed = streams.choose_input() == streams.TYPED
    notation = choose_notation()
with st.container():  # a progress bar comes and goes here, and must not move the player
    stream = streams.typed_stream(notation) if typed else streams.spoken_stream()
with st.grid(5, min_column_width=170):
    predictor = controls.choose_predictor()
    limits = controls.choose_thresholds(predictor)
    method = controls.choose_correction()
    if method == "rule":
        limits = replace(limits, gain=controls.choose_gain(predictor))
with st.container():
    streams.show_vocabulary(predictor)
if not stream.runs:
    st.info("There are no phonemes to read. Say or type something in English.")
    st.stop()

runs, scores = stream.runs, word_results.measurements()
reading = predictor.read([run.label for run in runs])
mended = stream.corrected(method, predictor, limits)
words = stream.words(mended, predictor)
rows = StreamPanels(runs, stream.hop, reading, notation, stream.said)
panels = [
    *rows.boundaries(limits.s_e, limits.rise),
    *rows.errors(limits.e_indication, mended),
    ctc_panels.words(
        words, note="from the corrected phonemes, by the lexicon and the language model"
    ),
]
if isinstance(stream, streams.Spoken):
    clip = stream.clip
    player(clip, time_axis([waveform(clip.samples), *panels], clip.duration, stream.offset))
    if scores and method != "none" and predictor.name == "pprnn":
        st.caption(plain(verdict(scores["correction"], stream.model, method)))
else:
    chart(phoneme_axis(panels, len(runs)), key="typed-chart")

if stream.said:
    word_results.phoneme_errors(stream.said, runs, mended, method)

text = " ".join(word.word for word in words)
big_text(text)
if stream.said:
    word_diff(stream.reference, text)

titles = ["Suspects", "Parsing and vocabulary", "Correction and vocabulary", "Finding errors"]
suspects, parsing, correction, detection = st.tabs(titles, key="word-tabs", on_change="rerun")
if suspects.open:
    with suspects:
        word_results.suspects(runs, reading, limits.e_indication, notation)
elif not scores:
    st.info("No measurements are installed. The manual's page on words shows how to make them.")
elif parsing.open:
    with parsing:
        word_results.parsing(scores["parsing"])
elif correction.open:
    with correction:
        word_results.correction(scores["correction"])
else:
    with detection:
        word_results.detection(scores["correction"])
