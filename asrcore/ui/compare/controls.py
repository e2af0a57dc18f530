"""The controls of the Compare page."""

import streamlit as st

from asrcore.recognition.baselines.catalogue import outside_names
from asrcore.recognition.models import PAPER_MODELS, model_info, recogniser_names
from asrcore.sound.audio import Recording, wav_bytes
from asrcore.ui.compare.results import EVERY_DECODER
from asrcore.ui.shared import controls
from asrcore.ui.shared.control_bar import control_bar
from asrcore.ui.shared.degraded import choose_snr, degraded
from asrcore.ui.shared.fetching import Picker, offer_outside_models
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
    with noise:
        snr = choose_snr([30, 25, 20, 15, 10, 5, 0, -5])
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
    sound = degraded(clip, snr, seconds, telephone)
    player.audio(wav_bytes(sound.samples), "audio/wav")
    return sound
