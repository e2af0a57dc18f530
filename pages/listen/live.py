"""Live: recognition while the visitor speaks."""

import streamlit as st

from asrcore.ui.live.views import choose_models, current_take, live_view, send_on, why_they_wait
from asrcore.ui.shared.text import heading

heading("Live", "Networks that read only the past keep up with you. The others wait for a pause.")
view, afterwards = st.container(), st.container()
models = choose_models()
with view:
    live_view(models)
take = current_take()
if take and take.finished and take.samples:
    with afterwards:
        send_on(take)
why_they_wait(models)
