"""Compare: one recording through any set of models."""

import streamlit as st

from asrcore.errors import InputError
from asrcore.figures.recognition import side_by_side
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.models import PAPER_MODELS, model_info, recogniser_names
from asrcore.ui.compare.views import degrade_controls, short_reference, show_columns, show_costs
from asrcore.ui.shared import models
from asrcore.ui.shared.fetching import offer_model
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import choose_recording, choose_window
from asrcore.ui.shared.text import heading, show_error

heading("Compare", "One recording through several networks. Add noise or echo, and see which cope.")
recording = choose_recording()
clip, offset = choose_window(recording)
names = list(dict.fromkeys([*recogniser_names(), *BASELINES]))
with st.container(horizontal=True, vertical_alignment="bottom"):
    chosen = st.multiselect(
        "Models",
        names,
        [name for name in PAPER_MODELS if name in names] or names[:1],
        key="compared",
        persist_state="session",
    )
    decoder = st.segmented_control(
        "Decoder",
        ("greedy", "beam"),
        default="greedy",
        required=True,
        key="compared-decoder",
        help="The same for all our CTC networks. Other systems use their own.",
    )
sound = degrade_controls(clip)

results = {}
for name in chosen:
    if model_info(name).missing():
        offer_model(name)
        continue
    try:
        has_decoder = decoder in models.recogniser(name).decoders
        results[name] = models.timed_transcript(name, sound, decoder if has_decoder else None)
    except InputError as error:
        show_error(error)
if not results:
    st.info("Choose at least one model.")
    st.stop()

transcripts = {name: transcript for name, (transcript, _) in results.items()}
words_area = st.container(gap="xsmall")
reference = short_reference() if clip is recording else ""
with words_area:
    show_columns(transcripts, reference)

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.subheader(
        "Posteriors",
        anchor=False,
        help="The height is the probability of the likeliest symbol other than the blank.",
    )
    every_symbol = st.toggle("Show every symbol", key="every-symbol")
outputs = {name: models.ctc_emissions(name, sound) or transcripts[name] for name in results}
player(sound, side_by_side(sound, offset, outputs, every_symbol))

st.subheader("Errors, time and size", anchor=False)
show_costs(results, reference)
