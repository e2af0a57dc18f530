"""The controls and results of the Phonemes page."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from asrcore.errors import InputError
from asrcore.evaluation.delft.phoneme_errors import Reference, Tally, saved_scores
from asrcore.exports.transcripts import textgrid
from asrcore.figures.delft.posteriorgram import in_seconds, sweep_figure
from asrcore.language.error_rates import align
from asrcore.language.phones import NOTATIONS, Notation
from asrcore.recognition.chain import Chain
from asrcore.recognition.delft.recnet import MOST_STATES, FrameRecogniser, HmmSettings
from asrcore.recognition.models import model_names
from asrcore.server.window import Window
from asrcore.store import find_model
from asrcore.studies.delft_phonemes import sweep_findings
from asrcore.ui.phonemes.tables import stage_table
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import EVERYWHERE, Scope
from asrcore.ui.shared.file_names import clip_name, file_stem
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import download, wide_chart
from asrcore.ui.shared.reference import ask_reference
from asrcore.ui.shared.text import show_diff

FRAME_MODELS = Scope("frames")  # the choice of Recnet, which several pages share
_WEIGHTS = (0.01, 0.03, 0.1, 0.3, 1, 2, 3, 5, 10, 30, 100, 1000)
_MOST_PHONEMES = 1000  # the page draws at most 20 s
_ELMANS = {
    "elman-1": "Method I: mixed by α",
    "elman-2": "Method II: truth set to 1",
    "elman-ahead": "With look-ahead",
}


def choose_hmm(model: FrameRecogniser) -> HmmSettings:
    """Show two controls, which start at the model's tuned settings."""
    tuned = model.hmm.self_loop_weight
    weight = controls.one_of(
        "self-loop",
        "Self-loop weight",
        sorted({tuned, *map(float, _WEIGHTS)}),
        tuned,
        format_func="× {:g}".format,
        widget=st.select_slider,
        help="Multiplies how often the HMM counted a phone lasting another frame. Low, Viterbi "
        "follows every flicker; high, it swallows short phonemes. It starts at the tuned value.",
    )
    states = controls.one_of(
        "states",
        "States for a phone",
        range(1, MOST_STATES + 1),
        model.hmm.states,
        horizontal=True,
        widget=st.radio,
        help="A path goes through a phone's states in order, so the phone lasts at least that many "
        "frames. The talk had one.",
    )
    return replace(model.hmm, self_loop_weight=weight, states=states)


def choose_elman() -> str | None:
    if not (names := model_names("smoother")):
        return None
    return controls.one_of(
        "elman",
        "Elman post-processor",
        names,
        format_func=lambda name: _ELMANS.get(name, name),
        help="The shipped ones learnt from recnet's output, whichever model they now read.",
    )


def choose_notation() -> Notation:
    name = controls.one_of("notation", "Notation", NOTATIONS, widget=st.radio, horizontal=True)
    return NOTATIONS[name]


def ask_phonemes(window: Window) -> tuple[str, Reference | None]:
    """Ask what was said, and return the text with its phonemes, if it has any."""
    said, clip = ask_reference(window), window.clip
    if not (text := said.text).strip():
        return "", None
    if said.model:
        st.caption(said.note)
    reference = remember(clip, ("phone reference", text), lambda: Reference.of(clip, text))
    if not 0 < len(reference.phonemes) <= _MOST_PHONEMES:
        st.warning(f"Type what was said in English words, with at most {_MOST_PHONEMES} phonemes.")
        return "", None
    if not reference.timed:
        st.caption("This text does not fit the speech, so the dictionary alone gives its phonemes.")
    return text, reference


def download_tiers(chains: Mapping[str, Chain], window: Window, model: str) -> None:
    offset, duration = window.start, window.recording.duration
    tiers = {title: in_seconds(chain.runs, chain.hop, offset) for title, chain in chains.items()}
    name = file_stem(clip_name(window.clip, offset), model, "phonemes")
    download("TextGrid", lambda: textgrid(tiers, duration), f"{name}.TextGrid")


def errors_of_each_stage(
    chains: Mapping[str, Chain], reference: Reference, notation: Notation, about: Mapping[str, str]
) -> None:
    rows = []
    for title, chain in chains.items():
        tally = Tally(chain.stage, with_words=False)
        tally.add(chain, reference)
        rows.append(tally.row() | {"stage": title})
    stage_table(rows, "phoneme-errors", about)

    def show(chain: Chain) -> None:
        hypothesis = [notation[phone] for phone in chain.phonemes]
        show_diff(align([notation[phone] for phone in reference.phonemes], hypothesis))

    views = {title: partial(show, chain) for title, chain in chains.items()}
    controls.tabs(EVERYWHERE, views, key="stage")


def elman_sweep() -> None:
    sweep = None
    with suppress(InputError):
        sweep = saved_scores(find_model("elman-1"))
    if not sweep:
        st.info("No sweep of the Elman networks is installed.")
        return
    st.markdown(" ".join(sweep_findings(sweep["stages"])))
    st.caption(
        "Each row is a network trained on recnet's output, and scored on unmixed output from "
        "validation speakers. Look-ahead is in frames. Steadiness is a penalty in the loss on an "
        "output that moves between frames; the talk had none."
    )
    wide_chart(sweep_figure(sweep["stages"]), "elman-sweep")
    stage_table(sweep["stages"], "elman-sweep", {"Test set": sweep["corpus"], "Model": "recnet"})
