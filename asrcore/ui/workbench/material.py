"""What the Workbench trains on. All of this touches the server's disk, so it is for the host."""

from pathlib import Path

import streamlit as st

from asrcore.corpora.download import SUBSETS
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.sound.audio import read_audio
from asrcore.store import home
from asrcore.ui.shared.text import plain, show_error
from asrcore.workbench import phrases
from asrcore.workbench.phrases import Phrase, PhraseSet, phrase_sets, save_phrases
from asrcore.workbench.runs import Material, download_job, own_corpora


def choose_phrases() -> Material | None:
    saved = {found.path.name: found for found in phrase_sets()}
    chosen = None
    if saved:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = saved[st.selectbox("Saved phrases", saved, width=260)]
            with st.popover("Delete them", icon=":material/delete:"):
                st.write("The recordings go for good. Models that learnt from them stay.")
                if st.button("Delete the recordings", type="primary"):
                    chosen.delete()
                    st.rerun()
        st.caption(_summary(chosen))
    with st.expander("Record other phrases") if saved else st.container():
        _record_phrases()
    return chosen.material if chosen else None


def _summary(saved: PhraseSet) -> str:
    try:
        learnt, held_out = map(read_corpus, (saved.material.train, saved.material.valid))
    except InputError as error:
        return plain(error)
    return plain(f"{len(learnt.utterances)} to learn. Held out: “{held_out.utterances[0].text}”")


def _record_phrases() -> None:
    st.caption(
        "Read each phrase aloud, or type your own. The last one is held out: the network never "
        "learns from it. Nothing is written to disk until you save."
    )
    sheet = st.session_state.setdefault("phrase-sheet", 0)  # a new one clears the recordings
    count = st.number_input(
        "Phrases", phrases.FEWEST, phrases.MOST, len(phrases.PROMPTS), width=150
    )
    prompts = [*phrases.PROMPTS[:-1], *[""] * count][: count - 1]
    rows = [(f"Phrase {n}", prompt) for n, prompt in enumerate(prompts, 1)]
    recorded = [_phrase(*row, sheet) for row in [*rows, ("Held out", phrases.PROMPTS[-1])]]
    ready = [phrase for phrase in recorded if phrase]
    with st.container(horizontal=True, vertical_alignment="center"):
        save = st.button("Save the phrases", icon=":material/save:", disabled=len(ready) < count)
        if st.button("No microphone? Save the example clips", type="tertiary"):
            examples = sorted(example_clips(), key=lambda u: -len(u.text))
            save, ready = True, [Phrase(u.text, u.read()) for u in examples]
    if save:
        save_phrases(ready)
        st.session_state["phrase-sheet"] += 1
        st.rerun()


def _phrase(label: str, prompt: str, sheet: int) -> Phrase | None:
    with st.grid(2, min_column_width=240):
        text = st.text_input(label, prompt, max_chars=300, key=f"phrase-text-{label}-{sheet}")
        sound = st.audio_input(
            f"Record: {label}", key=f"phrase-sound-{label}-{sheet}", label_visibility="hidden"
        )
    if not sound:
        return None
    try:
        phrase = Phrase(text or "", read_audio(sound.getvalue(), label))
        phrase.check()
    except InputError as error:
        show_error(f"{label}: {error}")
        return None
    return phrase


def choose_corpora() -> Material | None:
    known = own_corpora()
    for_training = sorted(known, key=lambda name: name.endswith(("dev-clean", "test-clean")))
    for_validation = sorted(known, key=lambda name: not name.endswith("dev-clean"))
    typed = {"accept_new_options": True, "placeholder": "Type a path on this machine"}
    with st.grid(2, min_column_width=240):
        train = st.selectbox("Train on", for_training, **typed)  # type: ignore[call-overload]
        valid = st.selectbox("Validate on", for_validation, **typed)  # type: ignore[call-overload]
    st.caption(
        "A LibriSpeech, Common Voice or Kaldi folder, a manifest, a table or a zip. "
        f"Folders in {plain(home() / 'corpora')} are listed."
    )
    with st.expander("Download LibriSpeech", expanded=not known or download_job().running):
        _offer_download(known)
    if not (train and valid):
        return None
    try:
        train, valid = (known.get(name) or _typed_path(name) for name in (train, valid))
        learnt, checked = _ids(train, "train"), _ids(valid, "dev")
    except InputError as error:
        show_error(error)
        return None
    if shared := len(learnt & checked):
        st.warning(
            f"{shared:,} validation utterances are trained on too, so the validation curve will "
            "flatter the network."
        )
    return Material("bigru", train, valid, len(learnt))


def _typed_path(typed: str) -> Path:
    try:
        return Path(typed.strip().strip("\"'")).expanduser().resolve(strict=True)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{typed}: no such file or folder") from error


@st.cache_resource(ttl=120, max_entries=8, show_spinner="Reading the corpus…")
def _ids(path: Path, split: str) -> set[tuple[Path, float]]:
    return {(u.audio, u.start) for u in read_corpus(path, split).utterances}


def _offer_download(known: dict[str, Path]) -> None:
    job = download_job()
    if job.running:
        _watch_download()
        return
    if job.last_line().startswith("asrcore: "):
        show_error(job.last_line().removeprefix("asrcore: "))
    absent = [name for name in SUBSETS if f"LibriSpeech/{name}" not in known]
    parts = st.multiselect(
        "Parts",
        absent,
        [name for name in ("dev-other", "dev-clean") if name in absent],
        lambda name: f"{name} ({SUBSETS[name].gigabytes:g} GB)",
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
