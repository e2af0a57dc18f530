"""Compare: one recording through any set of models."""

import streamlit as st

from asrcore.figures.recognition import side_by_side
from asrcore.recognition.models import model_info
from asrcore.ui.compare.controls import choose_systems, degrade_controls
from asrcore.ui.compare.results import run_systems
from asrcore.ui.compare.views import show_columns, show_costs
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.file_names import clip_name
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import choose_recording, choose_window
from asrcore.ui.shared.reference import ask_reference
from asrcore.ui.shared.text import NothingToShow, heading

heading("Compare", "One recording through several networks. Add noise or echo, and see which cope.")
window = choose_window(choose_recording())
names, decoder = choose_systems()
sound = degrade_controls(window.clip)

results = run_systems(names, decoder, sound)
if not results:
    raise NothingToShow("Choose at least one model.")

words_area = st.container(gap="xsmall")
reference = ask_reference(window)
with words_area:
    show_columns(results, reference)

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.subheader(
        "Posteriors",
        anchor=False,
        help="The height is the probability of the likeliest symbol other than the blank.",
    )
    every_symbol = controls.toggle("every-symbol", "Show every symbol")
outputs = {
    result.name: models.ctc_emissions(result.name, sound) or result.transcript for result in results
}
summaries = {name: model_info(name).summary for name in outputs}
player(sound, side_by_side(sound, window.start, outputs, every_symbol, summaries), "posteriors")

st.subheader("Errors, time and size", anchor=False)
show_costs(results, reference, clip_name(sound, window.start))
