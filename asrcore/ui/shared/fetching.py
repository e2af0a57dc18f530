"""Offer the pretrained models that are not on this machine. Only the host can start a download."""

import streamlit as st

from asrcore.errors import InputError
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.models import model_info, recogniser_names
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.visitors import is_host


def offer_encoder() -> None:
    """Offer to download what the best model lacks, and then choose it. Call before the picker."""
    names = recogniser_names()
    best = model_info(names[0]) if names else None
    if is_host() and best and best.missing():
        note = f"`{best.name}` is the most accurate model, but needs OpenAI's Whisper encoder."
        if _offer(best, note, "Get the encoder (290 MB)"):
            st.session_state["model"] = best.name
            st.rerun()


def offer_model(name: str) -> None:
    """Say how to get a model that is missing, with a button for the host."""
    model = model_info(name)
    if _offer(model, plain(model.missing()), f"Download {name}"):
        st.rerun()


def _offer(model: ModelInfo, note: str, action: str) -> bool:
    """Show the note, and a button for the host. Return whether the model was just downloaded."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(note, width="content")
        if not (is_host() and st.button(action, icon=":material/cloud_download:", size="small")):
            return False
    try:
        with st.spinner("Downloading from huggingface.co…", show_time=True):
            if model.needs:
                model.needs.fetch()
    except InputError as error:
        show_error(error)
        return False
    return True
