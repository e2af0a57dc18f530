"""Choose or download the corpora of a run. This names the server's paths, so it is for the host."""

from pathlib import Path

import streamlit as st

from asrcore.corpora.download import SUBSETS
from asrcore.errors import InputError
from asrcore.store import home
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import PRIVATE
from asrcore.ui.shared.text import plain, show_error
from asrcore.workbench.corpora import (
    download_job,
    own_corpora,
    pasted_path,
    preview_training,
    preview_validation,
)
from asrcore.workbench.design import Material

_ELSEWHERE = "Another file or folder…"


def choose_corpora() -> Material | None:
    known = own_corpora()
    for_training = sorted(known, key=lambda name: name.endswith(("dev-clean", "test-clean")))
    for_validation = sorted(known, key=lambda name: not name.endswith("dev-clean"))
    with st.grid(2, min_column_width=240):
        train = _choose_path("Train on", {name: known[name] for name in for_training})
        valid = _choose_path("Validate on", {name: known[name] for name in for_validation})
    st.caption(
        "A LibriSpeech, Common Voice or Kaldi folder, a manifest, a table or a zip. "
        f"Folders in {plain(home() / 'corpora')} are listed."
    )
    with st.expander("Download LibriSpeech", expanded=not known or download_job().running):
        _offer_download(known)
    if not (train and valid):
        return None
    try:
        with st.spinner("Reading the corpus…"):
            training, validation = preview_training(train), preview_validation(valid)
    except InputError as error:
        show_error(error)
        return None
    for use, preview in (("Training", training), ("Validation", validation)):
        first, *rest = preview.account.lines()
        show = st.warning if preview.account.left_out else st.caption
        show("  \n".join(map(plain, [f"{use} on {first}", *rest])))
    if shared := len(training.places & validation.places):
        st.warning(
            f"{shared:,} validation utterances are trained on too, so the validation curve will "
            "flatter the network."
        )
    return Material("bigru", train, valid, training.account.used)


def _choose_path(label: str, known: dict[str, Path]) -> Path | None:
    key = f"workbench-{label}"
    with st.container():
        if known:
            name = controls.one_of(key, label, [*known, _ELSEWHERE], scope=PRIVATE)
            if name in known:
                return known[name]
        text = controls.text(
            f"{key}-path",
            label,
            placeholder="A path on this machine",
            label_visibility="collapsed" if known else "visible",
        )
        try:
            return pasted_path(text) if text.strip() else None
        except InputError as error:
            show_error(error)
            return None


def _offer_download(known: dict[str, Path]) -> None:
    job = download_job()
    if job.running:
        _watch_download()
        return
    if failure := job.failure:
        show_error(f"The download failed: {failure}")
    absent = [name for name in SUBSETS if f"LibriSpeech/{name}" not in known]
    parts = controls.any_of(
        "parts",
        "Parts",
        absent,
        [name for name in ("dev-other", "dev-clean") if name in absent],
        format_func=lambda name: f"{name} ({SUBSETS[name].gigabytes:g} GB)",
        help="dev-other is five hours to train on, and dev-clean is to validate on.",
    )
    if st.button("Download from openslr.org", icon=":material/cloud_download:", disabled=not parts):
        job.start(["download", *parts])
        st.rerun()


@st.fragment(run_every=1)
def _watch_download() -> None:
    job = download_job()
    if not job.running:
        st.rerun()
    st.text(job.last_line() or "Connecting…")
    st.button("Stop the download", on_click=job.stop, help="It resumes where it stopped.")
