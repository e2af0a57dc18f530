"""A time-axis figure under its sound: a playhead follows, and a click seeks or plays a segment."""

from pathlib import Path

import plotly.graph_objects as go
import streamlit as st

from asrcore.sound.audio import Recording, wav_bytes
from asrcore.ui.shared.output import wide_chart

_SCRIPT = (Path(__file__).parent / "static" / "player.js").read_text(encoding="utf-8")


def player(clip: Recording, figure: go.Figure) -> None:
    """Show the clip's player above a figure from `time_axis`. Playing causes no rerun."""
    with st.container(key="asr-player", gap="xsmall"):
        st.audio(wav_bytes(clip.samples), "audio/wav")
        wide_chart(figure, "player-chart")
        playhead = st.components.v2.component("playhead", js=_SCRIPT, isolate_styles=False)
        playhead(key="player-playhead")
    st.caption(
        "Click to move the playhead, or click a box to hear it. "
        '<span class="asr-with-mouse">Drag to zoom, and double-click to zoom out.</span>',
        unsafe_allow_html=True,
    )
