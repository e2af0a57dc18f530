"""The inputs and controls of the Words page."""

import random
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import streamlit as st

from asrcore.decoding.runs import Run, phoneme_runs
from asrcore.errors import InputError
from asrcore.language.alphabets import FRAME_PHONES
from asrcore.language.lexicon import pronounce
from asrcore.language.phones import Notation
from asrcore.language.typed_phonemes import MOST_PHONEMES, read_typed, with_error
from asrcore.recognition import correction
from asrcore.recognition.models import recogniser_names
from asrcore.recognition.predictor import GATED, PPRNN, Predictor, Thresholds, load_predictor
from asrcore.recognition.results import Emissions, Word
from asrcore.sound.audio import Recording
from asrcore.ui import models
from asrcore.ui.memory import remember
from asrcore.ui.phonemes import typed_reference
from asrcore.ui.recording import choose_recording, choose_window, current_reference
from asrcore.ui.text import plain

T = TypeVar("T")

TYPED = "A typed sentence"
SENTENCE = "he had plunged into the dark woods beyond"  # the talk's own
_INDICATIONS = (1.0, 1.1, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0, 30.0, 100.0, 1000.0)
_PREDICTORS = {
    PPRNN: "pprnn: Elman, any word",
    GATED: "pprnn-lstm: gated, any word",
    "pprnn-1000": "Elman, 1,000 words",
    "pprnn-100": "Elman, 100 words",
    "pprnn-15": "Elman, 15 words",
}


@dataclass(frozen=True, eq=False)
class Typed:
    """Phonemes with no sound. They are one unit apart, with room for a restored one between."""

    runs: list[Run]
    reference: str
    said: list[str]  # the reference's phonemes
    hop: float = 0.5

    def corrected(self, method: str, predictor: Predictor, limits: Thresholds) -> list[Run]:
        if method == "search":
            return correction.search_symbols(self.runs, _searcher(predictor))
        return correction.repair(self.runs, predictor, limits) if method == "rule" else self.runs

    def words(self, runs: list[Run]) -> tuple[Word, ...]:
        return correction.to_words(runs, self.hop)


@dataclass(frozen=True, eq=False)
class Spoken:
    """Viterbi's phonemes for a clip. Whatever follows from them is computed once."""

    runs: list[Run]
    reference: str
    said: list[str]
    hop: float
    clip: Recording
    offset: float
    model: str
    emissions: Emissions

    def corrected(self, method: str, predictor: Predictor, limits: Thresholds) -> list[Run]:
        if method == "search":
            searcher = _searcher(predictor)
            scores = models.recogniser(self.model).scaled(self.emissions)
            key: Hashable = models.version(searcher.name)
            return self._once(key, lambda: correction.search(scores, self.hop, searcher))
        if method == "rule":
            key = models.version(predictor.name), limits.e_indication, limits.gain
            return self._once(key, lambda: correction.repair(self.runs, predictor, limits))
        return self.runs

    def words(self, runs: list[Run]) -> tuple[Word, ...]:
        heard = self.emissions.log_probs
        return self._once(tuple(runs), lambda: correction.to_words(runs, self.hop, heard))

    def _once(self, key: Hashable, compute: Callable[[], T]) -> T:
        return remember(self.clip, ("words", models.version(self.model), key), compute)


def choose_input() -> str:
    ways = ["The recording", TYPED]
    return st.radio("Input", ways, horizontal=True, key="words-input", persist_state="session")


def choose_predictor() -> Predictor:
    found = recogniser_names("next-symbol")
    names = list(dict.fromkeys([name for name in _PREDICTORS if name in found] + found))
    if not names:
        raise InputError("no trained phoneme predictor was found")
    name = st.selectbox(
        "Predictor",
        names,
        format_func=lambda name: _PREDICTORS.get(name, name),
        key="predictor",
        persist_state="session",
        help="The small ones know only the commonest words, which they met in random order.",
    )
    return load_predictor(name)


def choose_thresholds(predictor: Predictor) -> Thresholds:
    tuned = predictor.thresholds
    steep = f", and has just risen by {tuned.rise:g} or more" if tuned.rise > 0 else ""
    s_e = st.slider(
        "S_e threshold",
        0.0,
        2.0,
        tuned.s_e,
        0.02,
        key=f"s-e-{predictor.name}",
        persist_state="session",
        help="S_e is the squared distance from the prediction to the phoneme that came. "
        f"A word starts where it is above this{steep}.",
    )
    e_indication = st.select_slider(
        "E_indication threshold",
        sorted({tuned.e_indication, *_INDICATIONS}),
        tuned.e_indication,
        format_func="{:g}".format,
        key=f"e-indication-{predictor.name}",
        persist_state="session",
        help="S_e divided by what it would have been for the expected phoneme. "
        "Above this a phoneme is a suspect, which the rule may repair.",
    )
    return replace(tuned, s_e=s_e, e_indication=e_indication)


def choose_correction() -> str:
    return st.selectbox(
        "Correction",
        correction.CORRECTIONS,
        index=2,
        format_func=str.capitalize,
        key="correction",
        persist_state="session",
        help="The rule, our reconstruction of the talk's, puts the expected phoneme in a suspect's "
        "place or before it. The search weighs whole sequences, and takes no notice of suspects; "
        "in place of pprnn it uses the gated predictor.",
    )


def choose_gain(predictor: Predictor) -> float:
    return st.slider(
        "Gain that a repair needs",
        0.0,
        max(20.0, predictor.thresholds.gain),
        predictor.thresholds.gain,
        0.5,
        format="%g nats",
        key=f"gain-{predictor.name}",
        persist_state="session",
        help="How much likelier a repair must make the phonemes around it. It starts at the value "
        "that was best on real speech, where false repairs are common. Lower it to see more.",
    )


def show_vocabulary(predictor: Predictor) -> None:
    if words := predictor.vocabulary:
        more = f", and {len(words) - 100} more" if len(words) > 100 else ""
        st.caption(plain(f"This network knows only: {' '.join(words[:100])}{more}."))
        st.button("Try a sentence of these words", on_click=_draw_sentence, args=(words,))


def spoken_stream() -> Spoken:
    recording = choose_recording()
    clip, offset = choose_window(recording)
    left, right = st.columns([1, 2])
    with left:
        name = models.choose_model(models.ready_models("frames"), "frame-model", "recnet")
    with right:
        reference = typed_reference(clip, whole=clip is recording)
    heard = models.emissions(name, clip)
    runs = phoneme_runs(models.recogniser(name).smooth(heard))
    text, said = (current_reference(), reference.phonemes) if reference else ("", [])
    return Spoken(runs, text, said, heard.hop, clip, offset, name, heard)


def typed_stream(notation: Notation) -> Typed:
    sentence = st.text_input(
        "Sentence",
        SENTENCE,
        max_chars=MOST_PHONEMES,
        key="words-sentence",
        on_change=_restore,
        persist_state="session",
    )
    if "words-phonemes" not in st.session_state:
        _restore()
    _rewrite(notation)
    typed = st.text_input(
        "Its phonemes: change them to put errors in",
        max_chars=10 * MOST_PHONEMES,
        key="words-phonemes",
        persist_state="session",
    )
    with st.container(horizontal=True):
        st.button("Substitute one", on_click=_spoil, args=("substitution",))
        st.button("Delete one", on_click=_spoil, args=("deletion",))
        st.button("Insert one", on_click=_spoil, args=("insertion",))
        st.button("Undo the errors", on_click=_restore)
    labels = map(FRAME_PHONES.index, read_typed(typed))
    runs = [Run(label, 2 * i, 2 * i + 2) for i, label in enumerate(labels)]
    return Typed(runs, sentence, _sentence_phonemes())


def _searcher(predictor: Predictor) -> Predictor:
    return load_predictor(GATED) if predictor.name == PPRNN else predictor


def _sentence_phonemes() -> list[str]:
    return [phone for word in pronounce(st.session_state["words-sentence"]) for phone in word]


def _restore() -> None:
    st.session_state["words-phonemes"] = " ".join(_sentence_phonemes())


def _draw_sentence(words: list[str]) -> None:
    st.session_state["words-input"] = TYPED
    st.session_state["words-sentence"] = " ".join(random.choices(words, k=10))
    _restore()


def _rewrite(notation: Notation) -> None:
    """Put the box of phonemes into the chosen notation."""
    with suppress(InputError):  # the page reports it
        typed = st.session_state["words-phonemes"]
        if (written := " ".join(notation[phone] for phone in read_typed(typed))) != typed:
            st.session_state["words-phonemes"] = written


def _spoil(kind: str) -> None:
    with suppress(InputError):  # the page reports it
        phonemes = read_typed(st.session_state["words-phonemes"])
        st.session_state["words-phonemes"] = " ".join(with_error(phonemes, kind, random.Random()))
