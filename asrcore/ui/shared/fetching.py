"""Offer the pretrained models that are not on this machine. Only the host can start a download."""

import streamlit as st

from asrcore.errors import InputError
from asrcore.pretrained import download_encoder
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.models import recogniser_names
from asrcore.ui.shared.models import missing
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.visitors import is_host


def offer_encoder() -> None:
    """One click gets Whisper's encoder, and makes `whisper-rnn` the model. Call it first."""
    if is_host() and "whisper-rnn" in recogniser_names() and missing("whisper-rnn"):
        note = "`whisper-rnn` hears best, but listens through OpenAI's Whisper encoder."
        if _offer("whisper-rnn", note, "Get the encoder (290 MB)"):
            st.session_state["model"] = "whisper-rnn"
            st.rerun()


def offer_model(name: str) -> None:
    """Say how to get a model that is missing, with a button for the host."""
    if _offer(name, plain(missing(name)), f"Download {name}"):
        st.rerun()


def _offer(name: str, note: str, action: str) -> bool:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(note, width="content")
        if not (is_host() and st.button(action, icon=":material/cloud_download:", size="small")):
            return False
    try:
        with st.spinner("Downloading from huggingface.co…", show_time=True):
            BASELINES[name].download() if name in BASELINES else download_encoder()
    except InputError as error:
        show_error(error)
        return False
    return True
