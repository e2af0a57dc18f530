"""Compare: one recording through any set of models."""

import streamlit as st

from asrcore.figures.recognition import side_by_side
from asrcore.recognition.models import model_info
from asrcore.server.window import Window
from asrcore.ui.compare.controls import ask_reference, choose_systems, degrade_controls
from asrcore.ui.compare.results import best_reference, run_systems
from asrcore.ui.compare.views import show_columns, show_costs
from asrcore.ui.shared import models
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import choose_recording, choose_window
from asrcore.ui.shared.text import heading

heading("Compare", "One recording through several networks. Add noise or echo, and see which cope.")
recording = choose_recording()
window = Window(recording, *choose_window(recording))
names, decoder = choose_systems()
sound = degrade_controls(window.clip)

results = run_systems(names, decoder, sound)
if not results:
    st.info("Choose at least one model.")
    st.stop()

words_area = st.container(gap="xsmall")
typed = ask_reference(window)
with words_area:
    reference = typed or best_reference(window.clip)
    show_columns(results, reference)

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.subheader(
        "Posteriors",
        anchor=False,
        help="The height is the probability of the likeliest symbol other than the blank.",
    )
    every_symbol = st.toggle("Show every symbol", key="every-symbol", persist_state="session")
outputs = {
    result.name: models.ctc_emissions(result.name, sound) or result.transcript for result in results
}
summaries = {name: model_info(name).summary for name in outputs}
player(sound, side_by_side(sound, window.start, outputs, every_symbol, summaries))

st.subheader("Errors, time and size", anchor=False)
show_costs(results, reference)
