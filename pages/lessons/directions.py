"""Lesson 3: why two directions."""

from itertools import zip_longest

import streamlit as st

from asrcore.decoding.greedy import greedy_text
from asrcore.errors import InputError
from asrcore.figures.lessons.directions import with_and_without
from asrcore.lessons.directions import EARLIEST_CUT, NOTICEABLE, Cut, cut_future, inside_a_word
from asrcore.server.work_queue import QUEUE
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import about_window
from asrcore.ui.shared.text import plain


def describe(name: str, cut: Cut) -> str:
    most, alphabet = cut.change.max(), cut.cut.alphabet
    if most < 1e-3:
        return f"**{plain(name)}** gives the same posteriors as before."
    told = f"**{plain(name)}** moves up to {most:.1%} of a step's probability"
    if cut.reach:
        told += f", and over {NOTICEABLE:.0%} as far as {cut.reach:.2f} s before the cut"
    before = greedy_text(cut.whole.log_probs[: len(cut.change)], alphabet).split()
    after = greedy_text(cut.cut.log_probs, alphabet).split()
    if before == after:
        return f"{told}. Its best letters stay the same."
    same = next(i for i, (old, new) in enumerate(zip_longest(before, after)) if old != new)
    was, now = (plain(" ".join(words[same : same + 6])) for words in (before, after))
    return f"{told}. “{was}” becomes “{now}”."


def cut_the_future() -> None:
    window = lesson.choose_clip()
    clip, offset = window.clip, window.start
    if clip.duration < 2 * EARLIEST_CUT:
        raise InputError("this recording is too short to cut: say a few words")
    picture, notes = lesson.beside()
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
    with picture:
        whole = {name: models.emissions(name, clip) for name in (one, two)}
        first, last = offset + EARLIEST_CUT, offset + clip.duration - 0.01
        start = min(max(offset + inside_a_word(whole[two]), first), last)
        first, last, start = (round(time, 2) for time in (first, last, start))
        label, scope = "Cut the recording at", about_window(window)
        at = controls.number("cut", label, first, last, start, 0.01, scope=scope, format="%.2f s")
        at -= offset
        with QUEUE.short_turn():
            cuts = {name: cut_future(models.network(name), clip, whole[name], at) for name in whole}
        player(clip, with_and_without(clip, offset, cuts, at))
    with notes:
        lesson.finding("\n\n".join(describe(name, cut) for name, cut in cuts.items()))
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
