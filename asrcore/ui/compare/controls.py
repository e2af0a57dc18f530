"""The controls of the Compare page."""

import streamlit as st

from asrcore.recognition.baselines.catalogue import outside_names
from asrcore.recognition.models import PAPER_MODELS, model_info, recogniser_names
from asrcore.server.window import Window
from asrcore.sound.audio import Recording, wav_bytes
from asrcore.sound.augment import degrade
from asrcore.ui.compare.results import EVERY_DECODER, Reference
from asrcore.ui.shared.fetching import offer_outside_models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.recording import reference_input
from asrcore.ui.shared.text import plain

_MOST_LETTERS = 2000  # the page draws at most 20 s


def choose_systems() -> tuple[list[str], str]:
    """Draw the controls for the models and the decoder, and return the choice."""
    names = list(dict.fromkeys([*recogniser_names(), *outside_names()]))
    st.session_state.setdefault("compared", [n for n in PAPER_MODELS if n in names] or names[:1])
    row = st.container(horizontal=True, vertical_alignment="bottom")
    picker, others = (
        row.container(),
        row.container(horizontal=True, vertical_alignment="bottom", width="content"),
    )
    with others:
        decoder = st.segmented_control(
            "Decoder",
            ("beam", "greedy", EVERY_DECODER),
            default="beam",
            required=True,
            key="compared-decoder",
            persist_state="session",
            help="The beam search adds a lexicon and a language model, and greedy is the network "
            "alone. A model that lacks the decoder uses its own.",
        )
        offer_outside_models("compared")
    chosen = picker.multiselect(
        "Models",
        names,
        key="compared",
        persist_state="session",
        help="  \n".join(plain(f"{name}: {model_info(name).summary}") for name in names),
    )
    return chosen, decoder


def degrade_controls(clip: Recording) -> Recording:
    """Draw the controls for noise, room and telephone, and return the clip as they degrade it."""
    player, noise, room, phone = st.columns(
        [2.4, 2, 2, 1.2], gap="medium", vertical_alignment="center"
    )
    snr = noise.select_slider(
        "Noise",
        ["none", 30, 25, 20, 15, 10, 5, 0, -5],
        format_func=lambda level: "none" if level == "none" else f"{level} dB SNR",
        key="noise",
        persist_state="session",
        help="Pink noise, by signal-to-noise ratio: at 0 dB it is as loud as the speech.",
    )
    seconds = room.slider(
        "Reverberation",
        max_value=1.0,
        step=0.1,
        format="%.1f s",
        key="reverberation",
        persist_state="session",
        help="How long the room takes to fade by 60 dB: 0.3 s in a living room, 1 s in a hall.",
    )
    telephone = phone.toggle(
        "Telephone", key="telephone", persist_state="session", help="Keep only 300 to 3,400 Hz."
    )
    settings = (snr if isinstance(snr, int) else None, seconds, telephone)
    sound = clip if settings == (None, 0, False) else _degraded(clip, *settings)
    player.audio(wav_bytes(sound.samples), "audio/wav")
    return sound


def _degraded(clip: Recording, snr: int | None, seconds: float, telephone: bool) -> Recording:
    settings = (snr, seconds, telephone)
    return remember(
        clip, ("degraded", settings), lambda: Recording(degrade(clip.samples, *settings), clip.name)
    )


def ask_reference(window: Window) -> Reference | None:
    """Ask what the part on the screen says. Return None if that is empty, or far too long."""
    if window.is_whole:
        text = reference_input()
    else:
        recording = window.recording
        text = st.text_input(
            "What was said in this part",
            key=f"part-reference-{recording.name}-{recording.duration}-{window.start}",
            persist_state="session",
            placeholder="Type or paste what was said, to see the errors",
        )
    if len(text) > _MOST_LETTERS:
        st.warning(f"Type only what this clip says: at most {_MOST_LETTERS:,} characters.")
        return None
    return Reference(text) if text.strip() else None
