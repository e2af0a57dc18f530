"""Lesson 6: prediction finds words."""

import numpy as np
import streamlit as st

from asrcore.figures.lessons.prediction import along_the_stream, by_place
from asrcore.lessons import prediction
from asrcore.lessons.typed import MAX_LETTERS
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.stepper import stepped_select
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import EVERYWHERE, Scope
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.text import big_text

LETTERS_WRITTEN = 56
HIGHEST_ERROR = 2.0  # of a network that is certain, and wrong


def describe(trial: prediction.Trial, threshold: float) -> str:
    missed, false = trial.mistakes(threshold)
    first, errors = trial.starts_word, trial.reading.s_e
    rest = f", and {np.mean(errors[~first]):.2f} on the others" if not first.all() else ""
    return (
        f"On {prediction.TEST_WORDS} freshly drawn words the mean error is "
        f"{np.mean(errors[first]):.2f} on first letters{rest}. "
        f"Word starts missed: {missed}. False cuts: {false}."
    )


def find_the_words() -> None:
    left, right = st.columns([5, 1.4], vertical_alignment="bottom")
    with left:
        label = "Words to draw at random and join without spaces (Enter trains on them)"
        start = prediction.TALK_SENTENCE
        typed = controls.text("words", label, start, scope=EVERYWHERE, max_chars=MAX_LETTERS)
    most, usual = prediction.MAX_HIDDEN, prediction.USUAL_HIDDEN
    hidden = controls.number("hidden", "Hidden units", 1, most, usual, widget=right.number_input)
    words = prediction.read_words(typed)
    with st.spinner("Training…"):
        trials = prediction.experiment(words, hidden)

    picture, notes = lesson.beside()
    with picture:
        last = max(trials)
        label = "Updates of the weights"
        trial = trials[controls.one_of("updates", label, trials, last, widget=stepped_select)]
        stream = st.container()
        threshold = controls.number(
            "threshold",
            "Cut where the error rises above",
            0.0,
            HIGHEST_ERROR,
            round(trials[last].natural_threshold(), 2),
            0.01,
            scope=Scope(" ".join(words)),  # one that was set for other words would not suit these
            help="It starts midway between the trained network's high errors and its low ones.",
        )
        with stream:
            chart(along_the_stream(trial, threshold), "stream")
        letters = zip(trial.letters[:LETTERS_WRITTEN], trial.cuts(threshold), strict=False)
        big_text("".join(f" {letter}" if cut else letter for letter, cut in letters) + "…")
        lesson.finding(describe(trial, threshold))
    with notes:
        lesson.equations(
            r"h_t &= \tanh(W x_t + U h_{t-1})",
            r"z_t &= \mathrm{softmax}(V h_t)",
            r"S_e &= \textstyle\sum_i (y_i - z_i)^2",
        )
        st.markdown(
            "Elman's network reads a letter $x$ and makes a guess $z$ at the letter $y$ that "
            "follows. It is never shown where a word starts. Point at a bar, or tap it, to see "
            "its guess."
        )
        chart(by_place(trial), "places")
    lesson.questions(
        {
            "Why does more training never remove the error at first letters?": (
                "The next word is drawn at random, so nothing heard so far can tell its first "
                "letter. Inside a word each letter narrows the choice. The Words page does the "
                "same with phonemes, where the talk used it to cut speech into words."
            ),
            "Train on “cat dog”, then on “cat cow”. Why does the second fail?": (
                "Both words begin with “c”, so that letter is no surprise. The choice is made at "
                "the second letter, and the cut falls there. Surprise marks where the stream "
                "branches, which is only usually where a word starts."
            ),
            "Train on “sea season son on”. Why do the cuts get worse?": (
                "After “sea” the word may end or go on, and “sea son” is the very same stream as "
                "“season”. A large vocabulary is full of such cases."
            ),
        }
    )


lesson.run_lesson("prediction", {"Find the words": find_the_words})
