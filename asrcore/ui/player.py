"""A time-axis figure under its sound: a playhead follows, and a click seeks or plays a segment."""

from pathlib import Path

import plotly.graph_objects as go
import streamlit as st

from asrcore.sound.audio import Recording, wav_bytes
from asrcore.ui.output import chart

_SCRIPT = (Path(__file__).parent / "static" / "player.js").read_text(encoding="utf-8")


def player(clip: Recording, figure: go.Figure, key: str = "player") -> None:
    """`figure` comes from `time_axis`. Playing and seeking happen in the browser, with no rerun."""
    with st.container(key=f"asr-player-{key}", gap="xsmall"):
        st.audio(wav_bytes(clip.samples), "audio/wav")
        chart(figure, key=f"{key}-chart")
        playhead = st.components.v2.component("playhead", js=_SCRIPT, isolate_styles=False)
        playhead(key=f"{key}-playhead")
    st.caption(
        "Click to move the playhead, or click a box to hear it. "
        "Drag to zoom, and double-click to zoom out."
    )
