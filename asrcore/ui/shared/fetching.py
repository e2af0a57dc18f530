"""Offer the pretrained models that are not on this machine. Only the host can start a download."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from asrcore.errors import InputError
from asrcore.recognition.baselines.catalogue import add_model, added_sources, remove_model
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.models import model_info, model_to_add, recogniser_names
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import EVERYWHERE, Scope, chosen, set_choice
from asrcore.ui.shared.models import unload
from asrcore.ui.shared.text import plain, show_error
from asrcore.ui.shared.visitors import is_host

_DOWNLOADING = "Downloading from huggingface.co…"


class Picker(NamedTuple):
    """A control that chooses several models."""

    key: str
    default: list[str]
    scope: Scope = EVERYWHERE


def offer_encoder() -> None:
    """Offer to download what the best model lacks, and then choose it. Call before the picker."""
    names = recogniser_names()
    best = model_info(names[0]) if names else None
    if is_host() and best and best.missing():
        note = f"`{best.name}` is the most accurate model, but needs OpenAI's Whisper encoder."
        if _offer(best, note, "Get the encoder"):
            set_choice("model", best.name)
            st.rerun()


def offer_model(name: str) -> None:
    """Say how to get a model that is missing, with a button for the host."""
    model = model_info(name)
    if _offer(model, plain(model.missing()), f"Download {plain(name)}"):
        st.rerun()


def _offer(model: ModelInfo, note: str, action: str) -> bool:
    """Show the note, and a button for the host. Return whether the model was just downloaded."""
    needs = model.needs
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(note, width="content")
        if not (is_host() and needs and needs.megabytes):
            return False
        label = f"{action} ({needs.megabytes:,.0f} MB)"
        if not st.button(label, icon=":material/cloud_download:", size="small"):
            return False
    try:
        with st.spinner(_DOWNLOADING, show_time=True):
            needs.fetch()
    except InputError as error:
        show_error(error)
        return False
    return True


def offer_outside_models(picker: Picker) -> None:
    """Let the host add and remove Hugging Face models.

    A model that is added is also chosen in the picker, which must be drawn after this.
    """
    if not is_host():
        return
    with st.popover("Add a model", icon=":material/add:"):
        typed = controls.text(
            "model-to-add",
            "A CTC or Whisper model: OWNER/NAME on the hub, or a folder from `save_pretrained`",
            placeholder="facebook/wav2vec2-base-960h",
            width=460,
        )
        try:
            if typed.strip():
                _offer_adding(typed, picker)
        except InputError as error:
            show_error(error)
        for name in added_sources():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(name, width="stretch")
                key = f"remove-model-{name}"
                st.button("Remove", key, "Its files stay where they are.", _remove, (name, picker))


def _offer_adding(typed: str, picker: Picker) -> None:
    model = model_to_add(typed)
    if model.source in added_sources().values() and not model.missing():
        st.caption("It is on the lists.")
        return
    megabytes = _download_size(model.source) if model.missing() else 0
    if isinstance(megabytes, str):
        raise InputError(megabytes)
    if megabytes:
        st.caption(f"{plain(model.name)} is a download of {max(megabytes, 1):,.0f} MB.")
    else:
        st.caption(plain(f"{model.name}: {model.summary}. It needs no download."))
    if not st.button("Download and add" if megabytes else "Add", key="add-model", type="primary"):
        return
    with st.spinner(_DOWNLOADING if megabytes else "Adding…", show_time=True):
        name = add_model(model)
    picked = chosen(picker.key, picker.default, picker.scope)
    set_choice(picker.key, list(dict.fromkeys([*picked, name])), picker.scope)
    st.rerun()


@st.cache_data(ttl=60, show_spinner="Asking huggingface.co…")
def _download_size(source: str | Path) -> float | str:
    """Return the megabytes, or why there is no download. Both are kept, to spare each rerun."""
    try:
        return model_to_add(str(source)).megabytes_to_fetch()
    except InputError as error:
        return str(error)


def _remove(name: str, picker: Picker) -> None:
    with suppress(InputError):  # it was removed in another tab
        unload(name)
        remove_model(name)
    picked = chosen(picker.key, picker.default, picker.scope)
    set_choice(picker.key, [other for other in picked if other != name], picker.scope)
