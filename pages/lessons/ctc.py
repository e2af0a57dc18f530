"""Lesson 4: connectionist temporal classification."""

import math
from functools import partial

import streamlit as st

from asrcore.figures.lessons import ctc_paths as figures
from asrcore.lessons import ctc_paths
from asrcore.lessons.excerpt import Excerpt
from asrcore.lessons.ties import leaders
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.close_up import close_up_player
from asrcore.ui.lessons.inputs import ask_any_text
from asrcore.ui.lessons.stepper import choose_step, stepped_slider
from asrcore.ui.lessons.sums import choose_sum
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import EVERYWHERE
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.text import plain

LATTICE_STRIDE = 0.48  # seconds


def by_hand() -> None:
    picture, notes = lesson.beside()
    with notes:
        lesson.equations(r"\mathcal B(\texttt{cc\_a\_\_tt}) = \texttt{cat}")
        st.markdown(
            "At every step the network gives a letter, a space or the *blank*, which means "
            r"“nothing new”. One choice for each step is a *path*, and the rule $\mathcal B$ "
            "turns it into text. Mend this path so that it spells “hello”."
        )
    with picture:
        typed = controls.text(
            "path",
            "A path, with _ for the blank",
            "hh_e_lll_oo",
            scope=EVERYWHERE,
            max_chars=ctc_paths.MAX_PATH,
        )
        path = ctc_paths.read_path(typed)
        chart(figures.collapsing(path), "collapse")
    text = ctc_paths.collapse(path)
    count = ctc_paths.count_paths(text, len(path))
    number = f"{count:,.0f}" if count < 1e12 else f"about {count:.2e}"
    lesson.finding(f"This path spells “{plain(text)}”. Paths of this length that do: {number}.")
    lesson.questions(
        {
            "What is the shortest path that spells “hello”?": (
                "`hel_lo`, with six steps. Without the blank the two l's would merge into one. "
                "That is why repeats are merged first, and blanks dropped afterwards."
            )
        }
    )


def lattice() -> None:
    name, window, emissions = lesson.choose_and_emit()
    clip, text = window.clip, ask_any_text(window, emissions.alphabet)
    summed = remember(
        clip,
        (models.version(name), "lattice", text),
        lambda: ctc_paths.forward_backward(emissions.log_probs, emissions.alphabet, text),
    )
    picture, notes = lesson.beside()
    with picture:
        stops = int(clip.duration / LATTICE_STRIDE) + 1
        speech_starts = ctc_paths.first_symbol_step(emissions.log_probs) * emissions.hop
        start = round(speech_starts / LATTICE_STRIDE)
        at = (
            choose_step("look-at", "Look at", window, stops, start, LATTICE_STRIDE) * LATTICE_STRIDE
        )
        title, shares = choose_sum(
            {"alpha": summed.alpha, "beta": summed.beta, "gamma": summed.gamma}
        )
        draw = partial(figures.lattice, summed, shares, title, emissions, window.start)
        close_up_player(clip, Excerpt.around(at, clip.duration, before=0.2, after=0.7), draw)
    with notes:
        lesson.equations(
            r"\alpha_t(s) &= y_t(s)\,\big[\alpha_{t-1}(s)",
            r"&\quad + \alpha_{t-1}(s{-}1)",
            r"&\quad + \alpha_{t-1}(s{-}2)\big]",
            r"P &= \alpha_T(S) + \alpha_T(S{-}1)",
            r"\gamma_t(s) &= \alpha_t(s)\,\beta_t(s) \,/\, P",
        )
        with st.container(horizontal=True):
            st.metric("−ln P, by α", f"{summed.loss:.3f}", width="content")
            st.metric("torch's loss", f"{summed.torch_loss:.3f}", width="content")
        share = f"{summed.best_share:.1%}" if summed.best_share >= 0.001 else "under 0.1%"
        lesson.finding(f"The best path alone holds {share} of the total.")
        st.markdown(
            "The rows $s$ are the letters, with blanks around them. A path stays, moves down a "
            "row, or skips a blank between two *different* letters. α sums the ways to reach a "
            "cell, and β the ways to finish from it. $P$ is the total of the text's paths. Each "
            "column is drawn as shares of its sum."
        )
    lesson.questions(
        {
            "Type words that were not said. Why is there still a path?": (
                "No posterior is exactly zero, so any text that fits has paths, and γ shows the "
                "least bad of them. Only the loss tells that the text is wrong. Training raises "
                "each $y_t$ towards γ, so the network finds its own alignment."
            )
        }
    )


def spelled(texts: list[str]) -> str:
    return " or ".join(f"“{text}”" if text else "nothing" for text in texts)


def best_text() -> None:
    picture, notes = lesson.beside()
    with picture:
        label = "Chance of “a” at every step"
        chance = controls.number("chance", label, 0.05, 0.95, 0.4, 0.05, widget=stepped_slider)
        steps = controls.one_of("steps", "Steps", (2, 3, 4), widget=controls.buttons)
        paths = ctc_paths.toy_paths(chance, steps)
        chart(figures.piles(paths), "piles")
    by_path = leaders((text, max(pile.values())) for text, pile in paths.items())
    by_sum = leaders((text, sum(pile.values())) for text, pile in paths.items())
    if len(by_path) > 1:
        finding = f"The best paths tie, and spell {spelled(by_path)}."
        finding += f" Their sums decide: {spelled(by_sum)} is"
    else:
        finding = f"The best path spells {spelled(by_path)}, "
        finding += "which is also" if by_path == by_sum else f"but {spelled(by_sum)} is"
    with notes:
        lesson.equations(
            r"P(\text{text}) = \sum_{\mathcal B(\pi) = \text{text}} \prod_t y_t(\pi_t)"
        )
        lesson.finding(f"{finding} the likeliest text.")
        st.markdown("Each box is a path π, and the likeliest is orange. Each pile is a text.")
    lesson.questions(
        {
            "With two steps, for which chances does the best path give the wrong text?": (
                "Below 0.5 the best path is two blanks. But “a” has three paths, with "
                "$1 - (1 - p)^2$ in all, which is more than half once p passes 0.29."
            )
        }
    )


def beam() -> None:
    name, window, emissions = lesson.choose_and_emit()
    log_probs, alphabet, hop = emissions.log_probs, emissions.alphabet, emissions.hop
    picture, notes = lesson.beside()
    with notes:
        width = controls.number("width", "Beam width", 1, 8, 5)
        lesson.equations(
            r"p^-_t(\ell) &= y_t(\_)\,\big[p^-_{t-1}(\ell)",
            r"&\qquad + p^+_{t-1}(\ell)\big]",
            r"p^+_t(\ell c) &= y_t(c)\,\big[p^+_{t-1}(\ell c)",
            r"&\qquad + p^-_{t-1}(\ell)",
            r"&\qquad + p^+_{t-1}(\ell)\big]",
        )
        st.markdown(
            r"A prefix $\ell$ has two sums: $p^-$ of its paths that end in a blank (grey), and "
            r"$p^+$ of the rest (blue). The very last term is left out if $\ell$ ends in $c$. "
            "Where lines meet, paths are added. Then all but the best few are dropped."
        )
    with picture:
        start = ctc_paths.least_sure_step(log_probs)
        step = choose_step("step", "Step", window, len(log_probs), start, hop)
        chart(figures.step_in_clip(emissions, step, window.start), "where")
        beams = ctc_paths.watch_beam(log_probs, alphabet, step, width)
        chart(figures.beam_columns(beams), "beam")
        st.caption(
            "Shares are of the beam. Prefixes that differ before the dots are numbered. "
            f"In full, the best is “{plain(beams[step][0].text)}”."
        )
    (greedy, by_path), (best, by_sum) = remember(
        window.clip,
        (models.version(name), "best text"),
        lambda: ctc_paths.path_and_text(log_probs, alphabet),
    )
    gain = math.exp(min(by_sum - by_path, 700))
    verdict = f"“{plain(best)}”, which is {gain:.3g} times as likely" if gain > 1 else "none better"
    lesson.finding(
        f"Over this whole clip the best path spells “{plain(greedy)}”. A wide beam, with no "
        f"language model, finds {verdict}."
    )
    lesson.questions(
        {
            "Why can one prefix be in the beam twice?": (
                "The two have different futures. If an “l” comes next, “hel” after a blank grows "
                "into “hell”, while “hel” still on its “l” stays as it is."
            )
        }
    )


lesson.run_lesson(
    "ctc",
    {
        "Collapse a path": by_hand,
        "The lattice": lattice,
        "Best path, best text": best_text,
        "The beam": beam,
    },
)
