"""Lesson 6: prediction finds words."""

import numpy as np
import streamlit as st

from asrcore.figures.lessons.prediction import LETTERS_SHOWN, along_the_stream, by_place
from asrcore.lessons import prediction
from asrcore.lessons.typed import MAX_LETTERS
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.shared.output import chart, wide_chart
from asrcore.ui.shared.text import big_text


def find_the_words() -> None:
    with st.form("words", border=False):
        left, middle, right = st.columns([5, 1.4, 0.8], vertical_alignment="bottom")
        label = "Words to draw at random and join without spaces"
        typed = left.text_input(label, prediction.TALK_SENTENCE, max_chars=MAX_LETTERS)
        hidden = middle.number_input(
            "Hidden units", 1, prediction.MAX_HIDDEN, prediction.USUAL_HIDDEN
        )
        right.form_submit_button("Train", type="primary", width="stretch")
    with st.spinner("Training…"):
        trials = prediction.experiment(prediction.read_words(typed), hidden)

    picture, notes = lesson.beside()
    with picture:
        left, right = st.columns(2)
        updates = left.select_slider("Updates of the weights", list(trials), max(trials))
        trial = trials[updates]
        threshold = right.slider("Cut where the error rises above", 0.0, 1.5, 0.65, 0.05)
        wide_chart(along_the_stream(trial, threshold), "stream")
        letters = zip(trial.letters[:LETTERS_SHOWN], trial.cuts(threshold), strict=False)
        big_text("".join(f" {letter}" if cut else letter for letter, cut in letters) + "…")
        missed, false = trial.mistakes(threshold)
        first, errors = trial.starts_word, trial.reading.s_e
        rest = f", and {np.mean(errors[~first]):.2f} on the others" if not first.all() else ""
        lesson.finding(
            f"On {prediction.TEST_WORDS} freshly drawn words the mean error is "
            f"{np.mean(errors[first]):.2f} on first letters{rest}. "
            f"Word starts missed: {missed}. False cuts: {false}."
        )
    with notes:
        lesson.equations(
            r"h_t &= \tanh(W x_t + U h_{t-1})",
            r"z_t &= \mathrm{softmax}(V h_t)",
            r"S_e &= \textstyle\sum_i (y_i - z_i)^2",
        )
        st.markdown(
            "Elman's network reads a letter $x$ and makes a guess $z$ at the letter $y$ that "
            "follows. It is never shown where a word starts. Point at a bar to see its guess."
        )
        chart(by_place(trial), "places")
    lesson.questions(
        {
            "Why does more training never remove the error at first letters?": (
                "The next word is drawn at random, so nothing heard so far can tell its first "
                "letter. Inside a word each letter narrows the choice. The Words page does the "
                "same with phonemes, where the talk used it to cut speech into words."
            ),
            "Train on “sea season son on”. Why do the cuts get worse?": (
                "After “sea” the word may end or go on, and “sea son” is the very same stream as "
                "“season”. A large vocabulary is full of such cases."
            ),
        }
    )


lesson.run_lesson("prediction", {"Find the words": find_the_words})
