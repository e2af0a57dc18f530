"""A player for an excerpt of the clip, with a switch to the whole of it."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from asrcore.lessons.excerpt import Excerpt
from asrcore.sound.audio import Recording
from asrcore.ui.shared import controls
from asrcore.ui.shared.player import player


def close_up_player(
    clip: Recording, excerpt: Excerpt, draw: Callable[[Excerpt], go.Figure]
) -> None:
    """Play the excerpt above the figure that `draw` makes of it."""
    place = st.container(gap="xsmall")
    if excerpt.duration < clip.duration and controls.toggle("whole", "Show the whole clip"):
        excerpt = Excerpt(0.0, clip.duration)
    with place:
        player(excerpt.of_clip(clip), draw(excerpt))
