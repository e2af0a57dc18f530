"""Lesson 3: why two directions."""

from functools import partial

import streamlit as st

from asrcore.errors import InputError
from asrcore.figures.lessons.directions import with_and_without
from asrcore.lessons import directions
from asrcore.lessons.directions import EARLIEST_CUT, JUDGED, NOTICEABLE, Cut, Spelling, Verdict
from asrcore.lessons.excerpt import Excerpt
from asrcore.recognition.alignment.reference import align_text
from asrcore.recognition.results import Emissions, Word
from asrcore.server.window import Window
from asrcore.server.work_queue import QUEUE
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.close_up import close_up_player
from asrcore.ui.lessons.stepper import stepped_slider
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.recording import about_window
from asrcore.ui.shared.reference import ask_reference
from asrcore.ui.shared.text import plain, show_error

CUT_STEP = 0.03  # seconds


def describe(name: str, cut: Cut) -> str:
    most = cut.change.max()
    if most < 1e-3:
        return f"**{plain(name)}** gives the same posteriors as before."
    told = f"**{plain(name)}** moves up to {most:.1%} of a step's probability"
    if cut.reach:
        told += f", and over {NOTICEABLE:.0%} as far as {cut.reach:.2f} s before the cut"
    return f"{told}."


def which_is_right(verdict: Verdict) -> str:
    def quoted(spelling: Spelling) -> str:
        text, errors = spelling
        return f"“{plain(text)}”, with {errors} letter error{'' if errors == 1 else 's'}"

    reference, whole, cut = verdict
    told = f"At the cut the reference has “{plain(reference)}”. " if reference else ""
    if whole.text == cut.text:
        return f"{told}Its last letters stay the same: {quoted(whole)}."
    told += f"From the whole clip it spells {quoted(whole)}, and from the cut one {quoted(cut)}."
    if whole.errors == cut.errors:
        return f"{told} **Neither is better.**"
    if whole.errors < cut.errors:
        return f"{told} **The future helps here.**"
    return f"{told} **The cut helps here**: later sound can also mislead. Try other cuts."


def choose_cut(window: Window, emissions: Emissions) -> float:
    """Return the seconds of the clip that are kept."""
    most = int((window.clip.duration - EARLIEST_CUT) / CUT_STEP)
    start = round((directions.inside_a_word(emissions) - EARLIEST_CUT) / CUT_STEP)
    first, last, at = (
        round(window.start + EARLIEST_CUT + steps * CUT_STEP, 2)
        for steps in (0, most, min(max(start, 0), most))
    )
    choose = partial(controls.number, scope=about_window(window), widget=stepped_slider)
    at = choose("cut", "Cut the recording at", first, last, at, CUT_STEP, format="%.2f s")
    return at - window.start


def ask_timed_reference(window: Window, name: str, emissions: Emissions) -> tuple[Word, ...]:
    """Ask what was said, and return its words with the times that this network gives them."""
    reference = ask_reference(window)
    if reference.model:
        st.caption(f"The reference is {reference.source}")
    key = (models.version(name), "timed reference", reference.text)
    try:
        return remember(window.clip, key, lambda: align_text(emissions, reference.text).words)
    except InputError as error:  # the cut can still be shown, without a verdict
        show_error(error)
        return ()


def cut_the_future() -> None:
    window = lesson.choose_clip()
    clip = window.clip
    if clip.duration < 2 * EARLIEST_CUT:
        raise InputError("this recording is too short to cut: say a few words")
    picture, notes = lesson.beside()
    top = notes.container()  # level with the slider, and on a phone just under the picture
    with notes:
        one = lesson.choose_rnn(False, "One direction")
        two = lesson.choose_rnn(True, "Two directions", "two-way-model")
        lesson.equations(
            r"h^F_t &= \mathrm{cell}(x_t,\ h^F_{t-1})",
            r"h^B_t &= \mathrm{cell}(x_t,\ h^B_{t+1})",
            r"y_t &= \mathrm{softmax}\big(W (h^F_t + h^B_t)\big)",
            r"\Delta_t &= \tfrac12 \textstyle\sum_k |y_{t,k} - y^\text{cut}_{t,k}|",
        )
        st.markdown(
            "A network with one direction has $h^F$ alone. The backward cell starts at the end of "
            "the clip, so through it every answer can depend on everything that follows."
        )
    whole = {name: models.emissions(name, clip) for name in (one, two)}
    reference = ask_timed_reference(window, two, whole[two])
    with picture:
        at = choose_cut(window, whole[two])
        with QUEUE.short_turn():
            cuts = {
                name: directions.cut_future(models.network(name), clip, emissions, at)
                for name, emissions in whole.items()
            }
        excerpt = Excerpt.around(at, clip.duration, before=JUDGED, after=0.3)
        close_up_player(clip, excerpt, partial(with_and_without, cuts, reference, at, window.start))
    with top:
        finding = "\n\n".join(describe(name, cut) for name, cut in cuts.items())
        if reference:
            finding += " " + which_is_right(directions.judge(cuts[two], reference))
        lesson.finding(finding)
    lesson.questions(
        {
            "Why can the future help to spell the past?": (
                "“Cat” and “kit” begin with the same sound, and only the vowel after it settles "
                "the letter. A network with one direction must guess, or hold its letter back "
                "until it has heard more. Compare when the two networks write the same letter."
            ),
            "Which of the two could subtitle a lecture while it is given?": (
                "The one with one direction: what it has said never changes. The other must wait "
                "for a pause before its backward cell can start."
            ),
        }
    )


lesson.run_lesson("directions", {"Cut off the future": cut_the_future})
