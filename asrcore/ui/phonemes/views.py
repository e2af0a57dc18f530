"""The controls and results of the Phonemes page."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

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
from asrcore.sound.audio import Recording
from asrcore.store import find_model
from asrcore.studies.delft_phonemes import sweep_findings
from asrcore.ui.phonemes.tables import stage_table
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart, download
from asrcore.ui.shared.recording import reference_input
from asrcore.ui.shared.text import show_diff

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
    weight = st.select_slider(
        "Self-loop weight",
        sorted({tuned, *map(float, _WEIGHTS)}),
        tuned,
        format_func="× {:g}".format,
        key=f"self-loop-{model.name}",
        persist_state="session",
        help="Multiplies how often the HMM counted a phone lasting another frame. Low, Viterbi "
        "follows every flicker; high, it swallows short phonemes. It starts at the tuned value.",
    )
    states = st.radio(
        "States for a phone",
        range(1, MOST_STATES + 1),
        model.hmm.states - 1,
        horizontal=True,
        key=f"hmm-states-{model.name}",
        persist_state="session",
        help="A path goes through a phone's states in order, so the phone lasts at least that many "
        "frames. The talk had one.",
    )
    return replace(model.hmm, self_loop_weight=weight, states=states)


def choose_elman() -> str | None:
    return st.selectbox(
        "Elman post-processor",
        model_names("smoother"),
        format_func=lambda name: _ELMANS.get(name, name),
        key="elman",
        persist_state="session",
        help="The shipped ones learnt from recnet's output, whichever model they now read.",
    )


def choose_notation() -> Notation:
    name = st.radio("Notation", NOTATIONS, horizontal=True, key="notation", persist_state="session")
    return NOTATIONS[name]


def typed_reference(clip: Recording, whole: bool) -> Reference | None:
    if not whole:
        st.caption(
            "Errors are counted for short recordings. For long ones, use `asrcore evaluate`."
        )
        return None
    if not (text := reference_input()).strip():
        return None
    reference = remember(clip, ("phone reference", text), lambda: Reference.of(clip, text))
    if not 0 < len(reference.phonemes) <= _MOST_PHONEMES:
        st.warning(f"Type what was said in English words, with at most {_MOST_PHONEMES} phonemes.")
        return None
    if not reference.timed:
        st.caption("This text does not fit the speech, so the dictionary alone gives its phonemes.")
    return reference


def download_tiers(chains: Mapping[str, Chain], offset: float, duration: float) -> None:
    tiers = {title: in_seconds(chain.runs, chain.hop, offset) for title, chain in chains.items()}
    download("TextGrid", lambda: textgrid(tiers, duration), "phonemes.TextGrid")


def errors_of_each_stage(
    chains: Mapping[str, Chain], reference: Reference, notation: Notation
) -> None:
    rows = []
    for title, chain in chains.items():
        tally = Tally(chain.stage, with_words=False)
        tally.add(chain, reference)
        rows.append(tally.row() | {"stage": title})
    stage_table(rows, "phoneme-errors")
    for tab, chain in zip(st.tabs(list(chains), key="diff-tabs"), chains.values(), strict=True):
        with tab:
            hypothesis = [notation[phone] for phone in chain.phonemes]
            show_diff(align([notation[phone] for phone in reference.phonemes], hypothesis))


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
    chart(sweep_figure(sweep["stages"]))
    stage_table(sweep["stages"], "elman-sweep")
