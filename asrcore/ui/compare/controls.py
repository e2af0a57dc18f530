"""The controls of the Compare page."""

import streamlit as st

from asrcore.recognition.baselines.catalogue import outside_names
from asrcore.recognition.models import PAPER_MODELS, model_info, recogniser_names
from asrcore.sound.audio import Recording, wav_bytes
from asrcore.sound.augment import degrade
from asrcore.ui.compare.results import EVERY_DECODER
from asrcore.ui.shared import controls
from asrcore.ui.shared.control_bar import control_bar
from asrcore.ui.shared.fetching import Picker, offer_outside_models
from asrcore.ui.shared.file_names import clip_name
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.text import plain


def choose_systems() -> tuple[list[str], str]:
    """Draw the controls for the models and the decoder, and return the choice."""
    names = list(dict.fromkeys([*recogniser_names(), *outside_names()]))
    usual = [name for name in PAPER_MODELS if name in names] or names[:1]
    row = st.container(horizontal=True, vertical_alignment="bottom")
    picker, others = (
        row.container(),
        row.container(horizontal=True, vertical_alignment="bottom", width="content"),
    )
    with others:
        decoder = controls.one_of(
            "decoder",
            "Decoder",
            ("beam", "greedy", EVERY_DECODER),
            widget=controls.buttons,
            help="The beam search adds a lexicon and a language model, and greedy is the network "
            "alone. A model that lacks the decoder uses its own.",
        )
        offer_outside_models(Picker("models", usual))
    chosen = controls.any_of(
        "models",
        "Models",
        names,
        usual,
        widget=picker.multiselect,
        help="  \n".join(plain(f"{name}: {model_info(name).summary}") for name in names),
    )
    return chosen, decoder


def degrade_controls(clip: Recording) -> Recording:
    """Draw the controls for noise, room and telephone, and return the clip as they degrade it."""
    bar = control_bar(4)
    player, noise, room, phone = (bar.container() for _ in range(4))
    snr = controls.one_of(
        "noise",
        "Noise",
        ["none", 30, 25, 20, 15, 10, 5, 0, -5],
        format_func=lambda level: "none" if level == "none" else f"{level} dB SNR",
        widget=noise.select_slider,
        help="Pink noise, by signal-to-noise ratio: at 0 dB it is as loud as the speech.",
    )
    seconds = controls.number(
        "reverberation",
        "Reverberation",
        low=0.0,
        high=1.0,
        default=0.0,
        step=0.1,
        format="%.1f s",
        widget=room.slider,
        help="How long the room takes to fade by 60 dB: 0.3 s in a living room, 1 s in a hall.",
    )
    with phone:
        telephone = controls.toggle("telephone", "Telephone", help="Keep only 300 to 3,400 Hz.")
    settings = (snr if isinstance(snr, int) else None, seconds, telephone)
    sound = clip if settings == (None, 0, False) else _degraded(clip, *settings)
    player.audio(wav_bytes(sound.samples), "audio/wav")
    return sound


def _degraded(clip: Recording, snr: int | None, seconds: float, telephone: bool) -> Recording:
    settings = (snr, seconds, telephone)
    changes = {
        f"{snr} dB SNR": snr is not None,
        f"{seconds:g} s echo": seconds,
        "telephone": telephone,
    }
    name = ", ".join([clip_name(clip), *(change for change, is_on in changes.items() if is_on)])
    return remember(
        clip, ("degraded", settings), lambda: Recording(degrade(clip.samples, *settings), name)
    )
