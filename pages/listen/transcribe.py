"""Transcribe: one recording, from its waveform to its words."""

from functools import partial

import streamlit as st

from asrcore.figures.recognition import STAGES, sound_to_words
from asrcore.recognition.interfaces import AcousticModel
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.control_bar import control_bar
from asrcore.ui.shared.fetching import offer_encoder
from asrcore.ui.shared.file_names import clip_name
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import choose_recording, choose_window
from asrcore.ui.shared.text import heading
from asrcore.ui.transcribe.beam import beam_controls, show_n_best, show_reliability
from asrcore.ui.transcribe.views import (
    check_against_reference,
    offer_downloads,
    show_run,
    show_transcripts,
    show_whole_transcript,
    window_emissions,
)

heading("Transcribe", "Say something, and follow it through a recurrent network into words.")
recording = choose_recording()
toolbar = st.container(horizontal=True, vertical_alignment="center")
offer_encoder()
with toolbar:
    name = models.choose_model(models.ready_models(), label_visibility="collapsed", width=380)
    st.space("stretch")
    with st.popover("Rows", icon=":material/table_rows:"):
        stages = controls.any_of("rows", "Rows to draw", STAGES, STAGES, widget=controls.pills)
window = choose_window(recording)
model = models.recogniser(name)

words_area = st.container(gap="xsmall")  # above the controls that it depends on
beam = None
if "beam" in model.decoders and isinstance(model, AcousticModel):
    with control_bar(3):
        beam = beam_controls(model.beam)
figure_area, check_area = st.container(), st.container()

whole = partial(models.transcript, name, recording, beam=beam)
with words_area:
    timed = partial(models.timed_transcript, name, recording, beam=beam, part=window.part)
    transcripts = {decoder: timed(decoder)[0] for decoder in model.decoders}
    best, seconds = timed()
    emissions = window_emissions(name, window)
    show_transcripts(transcripts, window)
    show_run(name, seconds, window, emissions)
    show_whole_transcript(whole, window)
with check_area:
    st.subheader("Count the errors", anchor=False)
    aligned = check_against_reference(name, whole, best, emissions, window)
with figure_area:
    words = window.words(best)
    mfccs = models.mfccs(window.clip) if "MFCCs" in stages else None
    figure = sound_to_words(window.clip, window.start, emissions, words, aligned, stages, mfccs)
    player(window.clip, figure, name)
with toolbar:
    offer_downloads(name, whole, emissions, window)
if beam and model.info.folder:
    st.subheader("Inside the beam search", anchor=False)
    about = {"recording": clip_name(window.clip, window.start), "model": name}
    show_n_best(window.alternatives(transcripts["beam"]), beam, about)
    show_reliability(model.info.folder, best.decoder)
