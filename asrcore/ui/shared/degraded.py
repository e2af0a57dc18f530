"""A clip with noise, a room or a telephone's band, made once for each setting."""

import streamlit as st

from asrcore.sound.audio import Recording
from asrcore.sound.augment import degrade
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import EVERYWHERE, Scope
from asrcore.ui.shared.file_names import clip_name
from asrcore.ui.shared.memory import remember


def choose_snr(levels: list[int], scope: Scope = EVERYWHERE) -> int | None:
    """Draw a slider for pink noise, and return its signal-to-noise ratio, or None for no noise."""
    level = controls.one_of(
        "noise",
        "Noise",
        ["none", *levels],
        widget=st.select_slider,
        scope=scope,
        format_func=lambda level: level if level == "none" else f"{level} dB SNR",
        help="Pink noise, by signal-to-noise ratio: at 0 dB it is as loud as the speech.",
    )
    return level if isinstance(level, int) else None


def degraded(
    clip: Recording, snr: int | None, seconds: float = 0.0, telephone: bool = False
) -> Recording:
    """Return the clip so changed, under a name that says how. `seconds` is the room's echo."""
    changes = {
        f"{snr} dB SNR": snr is not None,
        f"{seconds:g} s echo": seconds,
        "telephone": telephone,
    }
    if not any(changes.values()):
        return clip
    name = ", ".join([clip_name(clip), *(change for change, is_on in changes.items() if is_on)])
    settings = (snr, seconds, telephone)
    return remember(
        clip, ("degraded", settings), lambda: Recording(degrade(clip.samples, *settings), name)
    )
