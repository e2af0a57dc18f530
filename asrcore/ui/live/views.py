"""The parts of the Live page. The picture is drawn in the browser: see static/."""

from pathlib import Path
from typing import Any

import streamlit as st

from asrcore.errors import InputError
from asrcore.figures.ctc_panels import PATH_MARKS, ROW_NAMES
from asrcore.figures.style import BLUE, GREEN, ORANGE, PINK
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.recognition.delft.smoother import load_smoother
from asrcore.recognition.live import LiveModels, one_direction_models, smoothers
from asrcore.server.budget import BUDGET
from asrcore.server.live_worker import WORKER
from asrcore.server.take import KEPT_SECONDS, Message, Take
from asrcore.sound.audio import Recording
from asrcore.sound.samples import clock
from asrcore.sound.streams import PAUSE_SECONDS
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import PRIVATE
from asrcore.ui.shared.file_names import file_stem
from asrcore.ui.shared.output import download
from asrcore.ui.shared.recording import set_recording
from asrcore.ui.shared.visit import has_company

_STATIC = Path(__file__).parent / "static"
_VIEW = {
    part: "\n".join((_STATIC / name).read_text(encoding="utf-8") for name in names)
    for part, names in {
        "html": ["view.html"],
        "css": ["view.css"],
        "js": ["microphone.js", "link.js", "scope.js", "view.js"],
    }.items()
}
# A component's script travels with every rerun, so the one that reruns all the time is tiny.
_WIRE = """export default ({ data, setStateValue }) => {
  window.asrLiveWire = { reply: data, send: (message) => setStateValue("sound", message) };
  window.dispatchEvent(new Event("asr-live-reply"));
}"""
_NEXT_PAGES = {
    "Transcribe": "pages/listen/transcribe.py",
    "Compare": "pages/listen/compare.py",
    "Phonemes": "pages/delft/phonemes.py",
}


def current_take() -> Take | None:
    take: Take | None = st.session_state.get("take")
    if take and not _sent():  # the visitor has been to another page, which shut the microphone
        take.finish()
    return take


def choose_models() -> LiveModels:
    take = current_take()
    fixed: dict[str, Any] = {"disabled": bool(take and not take.finished)}
    with st.grid(3, min_column_width=230):
        causal = one_direction_models()
        letters = models.choose_model(causal, "live-model", causal[0], "As you speak", **fixed)
        best = models.choose_model(models.ready_models(), label="At each pause", **fixed)
        phonemes: list[Any] = []
        if networks := smoothers():
            names = list(networks)
            name = models.choose_model(names, "live-smoother", "elman-1", "Smoother", **fixed)
            phonemes = [models.recogniser(networks[name]), load_smoother(name)]
    chosen = LiveModels.of(models.recogniser(letters), models.recogniser(best), *phonemes)
    if has_company():
        WORKER.start(chosen)
    _warm_up(chosen, models.version(letters), models.version(best))
    return chosen


@st.cache_resource(max_entries=50, show_spinner="Loading the models…")
def _warm_up(_chosen: LiveModels, *versions: object) -> None:
    _chosen.warm_up()


def live_view(chosen: LiveModels) -> None:
    with st.container(gap=None):
        st.components.v2.component("live-view", **_VIEW)(key="live-view")  # type: ignore[arg-type]
        _wire(chosen)


@st.fragment
def _wire(chosen: LiveModels) -> None:
    """Answer the browser's latest message. Only this fragment reruns while the visitor speaks."""
    take: Take | None = st.session_state.get("take")
    before = take, take and take.finished
    reply: dict[str, Any] = {}
    try:
        if sent := _sent():
            message = Message.read(sent)
            if not take or take.name != message.take:
                if message.position:
                    raise InputError("the server has lost this take; start again")
                if take:
                    take.finish()
                earlier = take.transcript() if take else []
                take = st.session_state["take"] = Take(message.take, message.rate, chosen, earlier)
            reply = take.answer(message)
        elif take:
            reply = take.report() | {"earlier": take.earlier}
    except InputError as error:
        reply = {"error": str(error), "take": isinstance(sent, dict) and sent.get("take")}
        if take:
            take.finish()
    if before != (take, take and take.finished):
        st.rerun()  # the rest of the page changes at Start and at Stop
    # The picture shows the take, so it keeps the names of the models that heard it.
    reply["rows"] = _rows(take.listener.models if take else chosen)
    wire = st.components.v2.component("live-wire", js=_WIRE)
    wire(key="live-wire", data=reply, on_sound_change=lambda: None)


def _sent() -> Any:
    return st.session_state.get("live-wire", {}).get("sound")


def _rows(chosen: LiveModels) -> list[dict[str, Any]]:
    """Describe the rows to draw, from the top. Rows without a hop are filled at each pause."""
    model, front_end = chosen.letters, chosen.letters.front_end
    names = [ROW_NAMES.get(label, label) for label in model.alphabet.labels]
    marks = [PATH_MARKS.get(label, label) for label in model.alphabet.labels]
    title = front_end.name[0].upper() + front_end.name[1:]
    rows: list[dict[str, Any]] = [
        {"track": "sound", "title": "Sound", "colour": BLUE},
        {"track": "features", "title": title, "hop": front_end.hop, "cells": front_end.width},
        {"track": "posteriors", "title": f"Posteriors of {model.name}", "hop": model.hop}
        | {"cells": len(names), "names": names},
        {"track": "letters", "title": "Best path", "hop": model.hop}
        | {"labels": marks, "colour": BLUE},
    ]
    if chosen.phones and chosen.smoother:
        title = f"Phonemes of {chosen.phones.name}, smoothed by {chosen.smoother.name}"
        rows += [
            {"track": "phones", "title": title, "hop": chosen.phones.hop}
            | {"labels": ["", *FRAME_PHONES[1:]], "colour": GREEN},
            {"track": "viterbi", "title": "The same, smoothed by Viterbi", "colour": ORANGE},
        ]
    return [*rows, {"track": "words", "title": f"Words of {chosen.best.name}", "colour": PINK}]


def send_on(take: Take) -> None:
    """Make a line, or all of the take, the recording of the other pages."""
    lines = [line for line in take.listener.lines if line.final.result().text]
    kept = [line for line in lines if line.start >= take.kept_from]
    whole = f"The last {KEPT_SECONDS // 60} minutes" if take.kept_from else "Everything"
    parts = {whole: (0.0, take.kept_from + KEPT_SECONDS)}
    for number, line in enumerate(kept, 1):
        label = f"{number}. ({clock(line.start)}) {line.final.result().text}"
        parts[label] = (line.start, line.end)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        part = controls.one_of(
            "live-part", "Take a closer look at", parts, scope=PRIVATE, width=420
        )
        for title, page in _NEXT_PAGES.items():
            if st.button(title, icon=":material/arrow_forward:"):
                recording = Recording(take.sound(*parts[part]), "What you said live")
                BUDGET.admit(recording, recording.samples.nbytes, recording.name)
                set_recording(recording)
                st.switch_page(page)
        if text := "".join(f"{line}\n" for line in take.transcript()):
            model = take.listener.models.best.name
            download("Transcript", lambda: text, f"{file_stem(model, 'live transcript')}.txt")


def why_they_wait(chosen: LiveModels) -> None:
    recnet = ""
    if chosen.phones and chosen.smoother:
        ahead = chosen.phones.look_ahead + chosen.smoother.look_ahead * chosen.phones.hop
        recnet = (
            f" The phonemes come {1000 * ahead:.0f} ms late, because their networks look ahead."
        )
    st.subheader("Why the last rows wait", anchor=False)
    with st.grid(3, min_column_width=250):
        with st.container():
            st.markdown("**One direction answers at once**")
            st.latex(r"h_t = f(x_t,\ h_{t-1})")
            st.markdown(
                "A frame needs only itself and the state that the past left behind. That holds "
                f"for the letters, for Recnet and for the Elman smoother.{recnet}"
            )
        with st.container():
            st.markdown("**Two directions need the end**")
            st.latex(r"\overleftarrow{h}_t = f(x_t,\ \overleftarrow{h}_{t+1})")
            st.markdown(
                "The backward layer starts from the last frame, so it cannot start while you are "
                f"speaking. Here {PAUSE_SECONDS:g} s of quiet counts as the end."
            )
        with st.container():
            st.markdown("**Viterbi reads its path backwards**")
            st.latex(r"s_t = \mathrm{back}_{t+1}(s_{t+1})")
            st.markdown(
                "It scores paths going forwards, but learns which one won only at the last frame. "
                "A later sound can still change an earlier phoneme."
            )
