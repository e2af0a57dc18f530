"""A time-axis figure under its sound: a playhead follows, and a click seeks or plays a segment."""

import plotly.graph_objects as go
import streamlit as st

from asrcore.sound.audio import Recording, wav_bytes
from asrcore.ui.shared.file_names import clip_name
from asrcore.ui.shared.output import chart, wide_chart

_FITS_A_PHONE = 2.0  # seconds


def player(clip: Recording, figure: go.Figure, about: str = "") -> None:
    """Show the clip's player above a figure from `time_axis`. Playing causes no rerun.

    The figure downloads under the clip's name and `about`, such as the model's name.
    """
    name = f"{clip_name(clip, figure.layout.xaxis.minallowed or 0)} {about}"
    with st.container(key="asr-player", gap="xsmall"):
        st.audio(wav_bytes(clip.samples), "audio/wav")
        draw = wide_chart if clip.duration > _FITS_A_PHONE else chart
        draw(figure, "player-chart", name=name, player=True)
    st.caption(
        "Click to move the playhead, or click a box to hear it. "
        '<span class="asr-with-mouse">Drag to zoom, and drag with Shift to move along.</span>',
        unsafe_allow_html=True,
    )
