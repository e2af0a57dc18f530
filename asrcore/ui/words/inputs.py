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
from asrcore.ui.phonemes.views import FRAME_MODELS, ask_phonemes
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import EVERYWHERE, Scope, chosen, forget_choice, set_choice
from asrcore.ui.shared.recording import choose_recording, choose_window
from asrcore.ui.shared.text import plain

TYPED = "A typed sentence"
SENTENCE = "he had plunged into the dark woods beyond"  # the talk's own
_WORDS_LISTED = 100
_ERRORS = {"Substitute one": "substitution", "Delete one": "deletion", "Insert one": "insertion"}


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
    return controls.one_of("input", "Input", ways, widget=st.radio, horizontal=True)


def show_vocabulary(predictor: Predictor) -> None:
    if words := predictor.vocabulary:
        listed = " ".join(words[:_WORDS_LISTED])
        more = f", and {len(words) - _WORDS_LISTED} more" if len(words) > _WORDS_LISTED else ""
        st.caption(plain(f"This network knows only: {listed}{more}."))
        st.button("Try a sentence of these words", on_click=_draw_sentence, args=(words,))


def spoken() -> Spoken:
    window = choose_window(choose_recording())
    left, right = st.columns([1, 2])
    with left:
        names = models.ready_models("frames")
        name = models.choose_model(names, default="recnet", scope=FRAME_MODELS)
    with right:
        text, reference = ask_phonemes(window)
    models.emissions(name, window.clip)  # now, so that any progress bar is drawn in this place
    return Spoken(window.clip, window.start, name, text, reference.phonemes if reference else [])


def typed(notation: Notation) -> Typed:
    sentence = controls.text(
        "sentence", "Sentence", SENTENCE, scope=EVERYWHERE, max_chars=MOST_PHONEMES
    )
    reference = [phone for word in pronounce(sentence) for phone in word]
    # Errors belong to their sentence, so another one starts without any.
    scope, faultless = Scope(sentence), " ".join(notation[phone] for phone in reference)
    _convert_to(notation, scope)
    label, most = "Its phonemes: change them to put errors in", 10 * MOST_PHONEMES
    phonemes = controls.text("phonemes", label, faultless, scope=scope, max_chars=most)
    with st.container(horizontal=True):
        for action, kind in _ERRORS.items():
            st.button(action, on_click=_add_error, args=(kind, faultless, scope))
        st.button("Undo the errors", on_click=forget_choice, args=("phonemes", scope))
    return Typed(read_typed(phonemes), sentence, reference)


def _draw_sentence(words: list[str]) -> None:
    set_choice("input", TYPED)
    set_choice("sentence", " ".join(random.choices(words, k=10)))


def _convert_to(notation: Notation, scope: Scope) -> None:
    """Rewrite the box of phonemes in the chosen notation."""
    if before := chosen("phonemes", "", scope):
        with suppress(InputError):  # the page reports it
            set_choice("phonemes", " ".join(notation[phone] for phone in read_typed(before)), scope)


def _add_error(kind: str, faultless: str, scope: Scope) -> None:
    with suppress(InputError):  # the page reports it
        phonemes = read_typed(chosen("phonemes", faultless, scope))
        set_choice("phonemes", " ".join(with_error(phonemes, kind, random.Random())), scope)
