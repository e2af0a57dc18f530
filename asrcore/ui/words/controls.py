"""The Words page's choice of predictor, thresholds and correction."""

from dataclasses import replace

import streamlit as st

from asrcore.errors import InputError
from asrcore.recognition.delft import correction
from asrcore.recognition.delft.predictor import GATED, PPRNN, Predictor, Thresholds, load_predictor
from asrcore.recognition.models import model_names
from asrcore.ui.shared import controls

_INDICATIONS = (1.0, 1.1, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0, 30.0, 100.0, 1000.0)
_PREDICTORS = {
    PPRNN: "pprnn: Elman, any word",
    GATED: "pprnn-lstm: gated, any word",
    "pprnn-1000": "Elman, 1,000 words",
    "pprnn-100": "Elman, 100 words",
    "pprnn-15": "Elman, 15 words",
}


def choose_predictor() -> Predictor:
    found = model_names("next-symbol")
    shipped = [name for name in _PREDICTORS if name in found]
    names = shipped + [name for name in found if name not in shipped]
    if not names:
        raise InputError("no trained phoneme predictor was found")
    name = controls.one_of(
        "predictor",
        "Predictor",
        names,
        format_func=lambda name: _PREDICTORS.get(name, name),
        help="The small ones know only the commonest words, learnt in random order.",
        width=260,
    )
    return load_predictor(name)


def choose_thresholds(predictor: Predictor) -> Thresholds:
    tuned = predictor.thresholds
    steep = f", and has just risen by {tuned.rise:g} or more" if tuned.rise > 0 else ""
    s_e = controls.number(
        "s-e",
        "S_e threshold",
        0.0,
        2.0,
        tuned.s_e,
        0.02,
        help="S_e is the squared distance from the prediction to the phoneme that came. "
        f"A word starts where it is above this{steep}.",
    )
    e_indication = controls.one_of(
        "e-indication",
        "E_indication threshold",
        sorted({tuned.e_indication, *_INDICATIONS}),
        tuned.e_indication,
        format_func="{:g}".format,
        widget=st.select_slider,
        help="S_e divided by what it would have been for the expected phoneme. "
        "Above this a phoneme is a suspect, which the rule may repair.",
    )
    return replace(tuned, s_e=s_e, e_indication=e_indication)


def choose_correction() -> str:
    return controls.one_of(
        "correction",
        "Correction",
        correction.CORRECTIONS,
        "search",
        format_func=str.capitalize,
        help="The rule, our reconstruction of the talk's, puts the expected phoneme in a suspect's "
        "place or before it. The search weighs whole sequences, and takes no notice of suspects; "
        "in place of pprnn it uses the gated predictor.",
    )


def choose_gain(predictor: Predictor) -> float:
    return controls.number(
        "gain",
        "Gain that a repair needs",
        0.0,
        max(20.0, predictor.thresholds.gain),
        predictor.thresholds.gain,
        0.5,
        format="%g nats",
        help="How much likelier a repair must make the phonemes around it. It starts at the value "
        "that was best on real speech, where false repairs are common. Lower it to see more.",
    )
