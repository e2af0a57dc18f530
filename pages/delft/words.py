"""Words: a network that predicts the next phoneme finds word starts and errors."""

import streamlit as st

from asrcore.evaluation.word_tables import verdict, word_scores
from asrcore.figures import speech
from asrcore.figures.panels import waveform
from asrcore.figures.timeline import time_axis
from asrcore.figures.words import boundary_panels, error_panels
from asrcore.ui import word_results
from asrcore.ui import words as parts
from asrcore.ui.output import chart
from asrcore.ui.player import player
from asrcore.ui.text import big_text, heading, plain, word_diff

heading(
    "Words",
    "The PPRNN guesses each phoneme before it comes. Where it is unsure, a word may start; "
    "where it is sure and wrong, the phoneme may be an error.",
)
stream = parts.choose_input()
with st.grid(4, min_column_width=190):
    predictor = parts.choose_predictor()
    limits = parts.choose_thresholds(predictor)
    method = parts.choose_correction()
parts.show_vocabulary(predictor)
if not stream.runs:
    st.info("There are no phonemes to read. Say or type something in English.")
    st.stop()

runs, hop, scores = stream.runs, stream.hop, word_scores()
reading = predictor.read([run.label for run in runs])
mended = stream.corrected(method, predictor, limits)
words = stream.words(mended)
panels = [
    *boundary_panels(runs, hop, reading, limits.s_e, limits.rise),
    *error_panels(runs, hop, reading, limits.e_indication, mended),
    speech.words(words, note="from the corrected phonemes, by the lexicon and the language model"),
]
if isinstance(stream, parts.Spoken):
    clip = stream.clip
    player(clip, time_axis([waveform(clip.samples), *panels], clip.duration, stream.offset))
    if scores and method != "none" and predictor.name == "pprnn":
        st.caption(plain(verdict(scores["correction"], stream.model, method)))
else:
    figure = time_axis(panels, len(runs))
    figure.layout.xaxis.title.text = "Phonemes (any errors are simulated)"
    chart(figure, key="typed-chart")

text = " ".join(word.word for word in words)
big_text(text)
if stream.reference.strip():
    word_diff(stream.reference, text)

titles = ["Suspects", "Parsing and vocabulary", "Correction and vocabulary", "Finding errors"]
suspects, parsing, correction, detection = st.tabs(titles, key="word-tabs", on_change="rerun")
if suspects.open:
    with suspects:
        word_results.suspects(runs, reading, limits.e_indication)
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
