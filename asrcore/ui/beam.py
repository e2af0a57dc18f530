"""The beam search's controls, and its n best readings."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import streamlit as st

from asrcore.errors import InputError
from asrcore.figures.reliability import reliability_figure
from asrcore.recognition.beam_settings import BeamSettings, read_own_words
from asrcore.recognition.results import Alternative
from asrcore.store import ModelFolder
from asrcore.ui.output import chart, table
from asrcore.ui.text import plain

N_BEST = 8
_COLUMNS = {
    "acoustic": "log P(text | sound) by the network, in nats. Nearer 0 is better.",
    "language": "log P(text) by the word n-gram, in nats, before it is weighted.",
    "score": "What the search maximises: acoustic + weight × language, with a bonus for each "
    "word and a penalty for each unknown one.",
}


def beam_controls(tuned: BeamSettings, model: str) -> BeamSettings:
    """Start from the settings tuned for this model. Own words carry over to any model."""
    width = st.select_slider(
        "Beam width",
        sorted({*(2**n for n in range(10)), tuned.width}),
        tuned.width,
        key=f"beam-width-{model}",
        help="How many unfinished readings the search keeps at each step.",
    )
    weight = st.slider(
        "Language weight",
        0.0,
        float(min(max(2, round(3 * tuned.language_weight)), 20)),
        float(tuned.language_weight),
        0.05,
        key=f"language-weight-{model}",
        help="How much the language model counts against the sound. At 0 only the lexicon is left.",
    )
    typed = st.text_input(
        "Your own words and names",
        key="own-words",
        placeholder="Viterbi, cepstrum, Delft",
        help="The search learns to expect these. Part them with commas or spaces.",
        persist_state="session",
    )
    try:
        own_words = read_own_words(typed)
    except InputError as error:
        st.error(plain(error))
        own_words = ()
    return replace(tuned, width=width, language_weight=weight, own_words=own_words, n_best=N_BEST)


def show_n_best(alternatives: Sequence[Alternative]) -> None:
    if not alternatives:
        return
    import pandas as pd

    frame = pd.DataFrame(map(asdict, alternatives))
    several = frame["start"].nunique() > 1
    formats = {
        name: st.column_config.NumberColumn(name.capitalize(), help=meaning, format="%.1f")
        for name, meaning in _COLUMNS.items()
    }
    formats["start"] = st.column_config.NumberColumn("From (s)", format="%.1f")
    formats["text"] = st.column_config.TextColumn("The best readings", width="large")
    columns = [*(["start"] if several else []), "text", *_COLUMNS]
    table(frame[columns], "n-best", column_config=formats, row_height=30)


def show_reliability(folder: ModelFolder) -> None:
    section = st.expander("Can the confidences be trusted?", key="reliability", on_change="rerun")
    if section.open:
        with section:
            if figure := reliability_figure(folder):
                st.caption("On the dotted line, 8 in 10 words given a confidence of 80% are right.")
                chart(figure, width=640)
            else:
                st.caption("This model's confidences have not been measured.")
