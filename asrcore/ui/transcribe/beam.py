"""The beam search's controls, and its n best readings."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from html import escape
from itertools import groupby

import pandas as pd
import streamlit as st

from asrcore.errors import InputError
from asrcore.evaluation.reliability import saved_reliability
from asrcore.figures.reliability import reliability_figure
from asrcore.language.error_rates import align
from asrcore.recognition.beam_settings import BeamSettings, read_own_words
from asrcore.recognition.results import Alternative
from asrcore.sound.samples import clock
from asrcore.store import ModelFolder
from asrcore.ui.shared import controls
from asrcore.ui.shared.output import chart, download_csv
from asrcore.ui.shared.text import show_error

N_BEST = 8
_SCORES = ("acoustic", "language", "score")
_SCORES_HELP = (
    "Log probabilities in nats: nearer 0 is better. Acoustic is the network's, and language the "
    "n-gram's. Score = acoustic + {weight:.2f} × language {sign} {bonus:.2f} for each word, less a "
    "penalty for each unknown one."
)
_RELIABILITY_HELP = (
    "On the dotted line, 8 in 10 words given a confidence of 80% are right. AUC is how often a "
    "wrong word gets less confidence than a right one. This is of the first decoder at its usual "
    "settings; greedy confidences are the network's own, and are not calibrated."
)


def beam_controls(tuned: BeamSettings) -> BeamSettings:
    """Draw the controls, starting at this model's tuned values, and return their settings."""
    width = controls.one_of(
        "beam-width",
        "Beam width",
        sorted({*(2**n for n in range(10)), tuned.width}),
        tuned.width,
        widget=st.select_slider,
        help="How many unfinished readings the search keeps at each step.",
    )
    heaviest = min(max(2, round(3 * tuned.language_weight)), 20)
    weight = controls.number(
        "language-weight",
        "Language weight",
        0.0,
        float(heaviest),
        float(tuned.language_weight),
        0.01,  # as fine as the tuned weights, so that the slider can return to them
        help="How much the language model counts against the sound. At 0 only the lexicon is left.",
    )
    typed = controls.text(
        "own-words",
        "Your own words and names",
        placeholder="Viterbi, cepstrum, Delft",
        help="The search will expect these. Separate them with commas or spaces.",
    )
    chosen = replace(tuned, width=width, language_weight=weight, n_best=N_BEST)
    try:
        return replace(chosen, own_words=read_own_words(typed))
    except InputError as error:
        show_error(error)
        return chosen


def show_n_best(
    alternatives: Sequence[Alternative], beam: BeamSettings, about: Mapping[str, str]
) -> None:
    """Show each passage's best reading, and under it the words in which the others differ."""
    if not any(reading.text for reading in alternatives):
        return
    heads = "".join(f"<th>{name.capitalize()}</th>" for name in _SCORES)
    rows = [f"<tr><th>The best readings</th>{heads}</tr>"]
    for _, (best, *others) in groupby(alternatives, lambda reading: reading.start):
        # A passage of a long recording can reach beyond the part on the screen.
        when = f"{clock(best.start)} to {clock(best.end)}"
        rows.append(_row(best, f"<small>{when}</small>&ensp;<b>{escape(best.text)}</b>"))
        rows += [_row(other, _differences(best.text, other.text)) for other in others]
    st.html(f'<table class="asr-readings">{"".join(rows)}</table>')
    sign = "−" if beam.word_bonus < 0 else "+"
    bonus = abs(beam.word_bonus)
    st.caption(_SCORES_HELP.format(weight=beam.language_weight, sign=sign, bonus=bonus))
    download_csv(lambda: pd.DataFrame(map(asdict, alternatives)).round(3), "n-best", about)


def _row(reading: Alternative, text: str) -> str:
    scores = "".join(f"<td>{getattr(reading, name):.1f}</td>" for name in _SCORES)
    return f"<tr><td>{text}</td>{scores}</tr>"


def _differences(best: str, other: str) -> str:
    """Return `other` as HTML, with its differences marked and long agreements shortened."""
    parts = []
    edits = align(best.split(), other.split())
    for same, run in groupby(edits, lambda edit: edit.kind == "correct"):
        words = [escape(edit.hypothesis) for edit in run if edit.hypothesis]
        if same:
            parts += words if len(words) <= 10 else [*words[:2], "…", *words[-2:]]
        else:
            kind = "substitution" if words else "deletion"
            parts.append(f'<span class="asr-{kind}">{" ".join(words) or "·"}</span>')
    return " ".join(parts)


def show_reliability(folder: ModelFolder, decoder: str) -> None:
    section = controls.section("reliability", "Can the confidences be trusted?")
    if not section:
        return
    with section:
        if table := saved_reliability(folder, decoder):
            st.caption(_RELIABILITY_HELP)
            name = f"{folder.name} {decoder} reliability"
            chart(reliability_figure(table, folder.name), "reliability", name=name, width=640)
        else:
            st.caption("This model's confidences have not been measured.")
