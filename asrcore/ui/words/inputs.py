"""The Words page's two inputs: the visitor's recording, and a typed sentence."""

import random
from contextlib import suppress
from typing import NamedTuple

import streamlit as st

from asrcore.errors import InputError
from asrcore.language.lexicon import pronounce
from asrcore.language.phones import Notation
from asrcore.language.typed_phonemes import MOST_PHONEMES, read_typed, with_error
from asrcore.recognition.delft.predictor import Predictor
from asrcore.sound.audio import Recording
from asrcore.ui.phonemes.views import typed_reference
from asrcore.ui.shared import models
from asrcore.ui.shared.recording import choose_recording, choose_window, current_reference
from asrcore.ui.shared.text import plain

TYPED = "A typed sentence"
SENTENCE = "he had plunged into the dark woods beyond"  # the talk's own
_WORDS_LISTED = 100


class Typed(NamedTuple):
    phonemes: list[str]  # with any errors that the visitor put in
    text: str
    reference: list[str]  # the phonemes of the text


class Spoken(NamedTuple):
    clip: Recording
    offset: float
    model: str
    text: str
    reference: list[str]  # empty if the text is not known


def choose_input() -> str:
    ways = ["The recording", TYPED]
    return st.radio("Input", ways, horizontal=True, key="words-input", persist_state="session")


def show_vocabulary(predictor: Predictor) -> None:
    if words := predictor.vocabulary:
        listed = " ".join(words[:_WORDS_LISTED])
        more = f", and {len(words) - _WORDS_LISTED} more" if len(words) > _WORDS_LISTED else ""
        st.caption(plain(f"This network knows only: {listed}{more}."))
        st.button("Try a sentence of these words", on_click=_draw_sentence, args=(words,))


def spoken() -> Spoken:
    recording = choose_recording()
    clip, offset = choose_window(recording)
    left, right = st.columns([1, 2])
    with left:
        name = models.choose_model(models.ready_models("frames"), "frame-model", "recnet")
    with right:
        reference = typed_reference(clip, whole=clip is recording)
    models.emissions(name, clip)  # now, so that any progress bar is drawn in this place
    if reference is None:
        return Spoken(clip, offset, name, "", [])
    return Spoken(clip, offset, name, current_reference(), reference.phonemes)


def typed(notation: Notation) -> Typed:
    sentence = st.text_input(
        "Sentence",
        SENTENCE,
        max_chars=MOST_PHONEMES,
        key="words-sentence",
        on_change=_undo_errors,
        persist_state="session",
    )
    if "words-phonemes" not in st.session_state:
        _undo_errors()
    _convert_to(notation)
    phonemes = st.text_input(
        "Its phonemes: change them to put errors in",
        max_chars=10 * MOST_PHONEMES,
        key="words-phonemes",
        persist_state="session",
    )
    with st.container(horizontal=True):
        st.button("Substitute one", on_click=_degrade, args=("substitution",))
        st.button("Delete one", on_click=_degrade, args=("deletion",))
        st.button("Insert one", on_click=_degrade, args=("insertion",))
        st.button("Undo the errors", on_click=_undo_errors)
    return Typed(read_typed(phonemes), sentence, _sentence_phonemes())


def _sentence_phonemes() -> list[str]:
    return [phone for word in pronounce(st.session_state["words-sentence"]) for phone in word]


def _undo_errors() -> None:
    st.session_state["words-phonemes"] = " ".join(_sentence_phonemes())


def _draw_sentence(words: list[str]) -> None:
    st.session_state["words-input"] = TYPED
    st.session_state["words-sentence"] = " ".join(random.choices(words, k=10))
    _undo_errors()


def _convert_to(notation: Notation) -> None:
    """Rewrite the box of phonemes in the chosen notation."""
    with suppress(InputError):  # the page reports it
        before = st.session_state["words-phonemes"]
        after = " ".join(notation[phone] for phone in read_typed(before))
        if after != before:
            st.session_state["words-phonemes"] = after


def _degrade(kind: str) -> None:
    with suppress(InputError):  # the page reports it
        phonemes = read_typed(st.session_state["words-phonemes"])
        st.session_state["words-phonemes"] = " ".join(with_error(phonemes, kind, random.Random()))
