"""The Words page's phonemes, heard in a recording or typed, and the words they make."""

import random
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from asrcore.decoding.phoneme_runs import Run, phoneme_runs
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.language.lexicon import pronounce
from asrcore.language.phones import Notation
from asrcore.language.typed_phonemes import MOST_PHONEMES, read_typed, with_error
from asrcore.recognition.delft import correction
from asrcore.recognition.delft.predictor import GATED, PPRNN, Predictor, Thresholds, load_predictor
from asrcore.recognition.results import Emissions, Word
from asrcore.sound.audio import Recording
from asrcore.ui.phonemes.views import typed_reference
from asrcore.ui.shared import models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.recording import choose_recording, choose_window, current_reference
from asrcore.ui.shared.text import plain

T = TypeVar("T")

TYPED = "A typed sentence"
SENTENCE = "he had plunged into the dark woods beyond"  # the talk's own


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

    def words(self, runs: list[Run], predictor: Predictor) -> tuple[Word, ...]:
        return correction.to_words(runs, self.hop, thresholds=_word_weights(predictor))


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
            scores = models.frame_network(self.model).scaled(self.emissions)
            key: Hashable = models.version(searcher.name)
            return self._once(key, lambda: correction.search(scores, self.hop, searcher))
        if method == "rule":
            key = models.version(predictor.name), limits.e_indication, limits.gain
            return self._once(key, lambda: correction.repair(self.runs, predictor, limits))
        return self.runs

    def words(self, runs: list[Run], predictor: Predictor) -> tuple[Word, ...]:
        heard, tuned = self.emissions.log_probs, _word_weights(predictor)
        key = tuple(runs), tuned.language_weight, tuned.word_bonus
        return self._once(key, lambda: correction.to_words(runs, self.hop, heard, tuned))

    def _once(self, key: Hashable, compute: Callable[[], T]) -> T:
        return remember(self.clip, ("words", models.version(self.model), key), compute)


def choose_input() -> str:
    ways = ["The recording", TYPED]
    return st.radio("Input", ways, horizontal=True, key="words-input", persist_state="session")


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
    runs = phoneme_runs(models.frame_network(name).smooth(heard))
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


def _word_weights(predictor: Predictor) -> Thresholds:
    """The step from phonemes to words was tuned with pprnn, but can do without that folder."""
    try:
        return load_predictor(PPRNN).thresholds
    except InputError:
        return predictor.thresholds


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
