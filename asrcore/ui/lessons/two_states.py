"""Lesson 5's parts on the talk's two states: the best path, and the sum of all paths."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from asrcore.figures.lessons.viterbi import summed_trellis, viterbi_trellis
from asrcore.lessons.viterbi import STATES, TALK_FRAMES, TALK_STAY, Trellis, two_states
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.stepper import stepped_slider
from asrcore.ui.lessons.sums import choose_sum
from asrcore.ui.shared import controls
from asrcore.ui.shared.output import chart

MAXIMISING = (r"\delta_j(t) &= b_j(t)", r"&\ \cdot \max_i \delta_i(t{-}1)\, a_{ij}")
SUMMING = (
    r"\alpha_j(t) &= b_j(t) \textstyle\sum_i \alpha_i(t{-}1)\, a_{ij}",
    r"\beta_i(t) &= \textstyle\sum_j a_{ij}\, b_j(t{+}1)",
    r"&\qquad \cdot \beta_j(t{+}1)",
    r"\gamma_j(t) &= \alpha_j(t)\, \beta_j(t) \,/\, P",
)
_MOST_FRAMES = 5
_COLUMN_WIDTH = 74  # pixels that a frame's numbers need
_PATHS_LISTED, _TIES_NAMED = 8, 3


def best_path() -> None:
    trellis = _choose_trellis()
    picture, notes = lesson.beside()
    with picture:
        frames = len(trellis.emissions)
        t = controls.number("heard", "Frames heard", 1, frames, 1, widget=stepped_slider)
        _draw(viterbi_trellis(trellis, t), trellis, "trellis")
        lesson.finding(_viterbi_finding(trellis, t))
        _list_paths(trellis, t)
    with notes:
        worked = []
        for j, letter in enumerate("ab"):
            ways = zip(trellis.delta[t - 1], trellis.transitions[:, j], strict=True)
            from_a, from_b = (rf"{delta:.3g} \cdot {move:.2g}" for delta, move in ways)
            worked += [
                rf"\delta_{letter}({t}) &= {trellis.emissions[t - 1, j]:.2g} \cdot \max(",
                rf"&\qquad {from_a},",
                rf"&\qquad {from_b})",
            ]
        lesson.equations(*MAXIMISING, *worked)
        st.markdown(
            "The numbers start as the talk's. $a_{ij}$ is the chance of a move, and $b_j$ "
            "is what the network says of a state. A box holds δ, and keeps only its best way in."
        )
    lesson.questions(
        {
            "In the talk's example frame 1 is 90% /b/. Why does the answer have /a/ there?": (
                "A visit to /b/ and back takes two unlikely moves, 0.2 × 0.2 against 0.8 × 0.8. "
                "That is 16 times worse, and frame 1 is only 9 times better. Lower both chances "
                "of staying to 0.7, and the visit wins."
            ),
            "Why is it safe to forget the dotted ways?": (
                "What comes next depends only on the present state. Of two paths that meet in a "
                "state, the worse can never catch up. So N states and T frames cost N²T sums, "
                "though there are Nᵀ paths."
            ),
            "Add a third frame to the talk's example. Why do two paths tie?": (
                "Each moves to /b/ once and stays twice, and each agrees with the network in two "
                "frames of three: 0.2 × 0.8² × 0.9² × 0.1. Only the order of the factors differs."
            ),
        }
    )


def all_paths() -> None:
    trellis = _choose_trellis()
    sums = trellis.sums
    maps = {"alpha": np.exp(sums.log_alpha), "beta": np.exp(sums.log_beta), "gamma": sums.gamma}
    picture, notes = lesson.beside()
    with picture:
        _, values = choose_sum(maps)
        _draw(summed_trellis(trellis, values), trellis, "summed")
        lesson.finding(_summed_finding(trellis))
        _list_paths(trellis, len(trellis.emissions))
    with notes:
        lesson.equations(*SUMMING)
        st.markdown(
            "Put a sum in place of Viterbi's max, and δ becomes α: all the ways to reach a box. "
            "β sums the ways to finish from it, and is 1 in the last frame. $P$ is the total of "
            "all paths, and γ is the share of it that passes through the box."
        )
    lesson.questions(
        {
            "In the talk's example, which paths make up γ of /a/ in frame 1?": (
                "The two that have /a/ there: (0.0576 + 0.0016) / 0.106 = 0.558. The trellis gets "
                "the same from α × β = 0.08 × 0.74, without listing any path."
            ),
            "Add a third frame. Why does γ now pick a path that Viterbi passes over?": (
                "γ judges each frame alone, by all the paths through it. The two best paths "
                "disagree in frames 1 and 2, and the lesser ones tip each frame its own way. "
                "Together those choices make three unlikely moves."
            ),
            "Why does training use γ, where decoding uses the best path?": (
                "Nobody has labelled the frames, and an untrained model's best path is a poor "
                "guess. γ shares each frame out among the states. CTC does the same in lesson 4."
            ),
        }
    )


def _choose_trellis() -> Trellis:
    def chance(key: str, label: str, start: float) -> float:
        return controls.number(
            key, label, 0.01, 0.99, start, 0.05, widget=st.number_input, width=130
        )

    with st.container(horizontal=True, gap="xsmall"):
        stay_a, stay_b = (chance(f"stay-{s.strip('/')}", f"Stay in {s}", TALK_STAY) for s in STATES)
        frames = controls.number(
            "frames", "Frames", 2, _MOST_FRAMES, 2, widget=st.number_input, width=130
        )
        chances = [
            chance(f"b{t + 1}", f"b of /a/, frame {t + 1}", TALK_FRAMES[t % 2])
            for t in range(frames)
        ]
    return two_states(stay_a, stay_b, chances)


def _draw(figure: go.Figure, trellis: Trellis, key: str) -> None:
    chart(figure, key, least_width=_COLUMN_WIDTH * len(trellis.delta))


def _spelled(path: list[int]) -> str:
    return " ".join(STATES[state] for state in path)


def _named(paths: list[list[int]]) -> str:
    names = [f"**{_spelled(path)}**" for path in paths[:_TIES_NAMED]]
    if len(paths) > _TIES_NAMED:
        names.append(f"{len(paths) - _TIES_NAMED} more")
    return " and ".join(names)


def _viterbi_finding(trellis: Trellis, t: int) -> str:
    best, earlier = trellis.best_paths(t), trellis.best_paths(t - 1)
    if len(best) == 1:
        sentences = [f"The best path so far is {_named(best)}."]
    else:
        sentences = [
            f"{len(best)} paths tie for best, at {trellis.delta[t].max():.3g}: {_named(best)}. "
            "Viterbi may return any of them."
        ]
    if not any(path[:-1] in earlier for path in best):
        sentences.append(f"That overturns {_named(earlier)}, the best a frame ago.")
    for state, name in enumerate(STATES):
        if len(trellis.ways_in(t, state)) > 1:
            sentences.append(f"The two ways into {name} are equally good, so both are drawn.")
    if t < len(trellis.emissions):
        sentences.append("Now hear the next frame.")
    return " ".join(sentences)


def _summed_finding(trellis: Trellis) -> str:
    frames, total = len(trellis.emissions), np.exp(trellis.sums.log_total)
    best, likeliest = trellis.best_paths(frames), trellis.likeliest_states()
    share = trellis.delta[frames].max() / total
    holds = "holds" if len(best) == 1 else "tie, and each holds"
    spelled = " ".join(STATES[states[0]] if len(states) == 1 else "(tie)" for states in likeliest)
    agrees = any(
        all(state in states for state, states in zip(path, likeliest, strict=True)) for path in best
    )
    return (
        f"All {2**frames} paths add up to P = {total:.3g}. Viterbi's {_named(best)} {holds} "
        f"{share:.0%} of that. Frame by frame, γ is highest in **{spelled}**, which "
        f"{'agrees with' if agrees else 'differs from'} Viterbi."
    )


def _list_paths(trellis: Trellis, frames: int) -> None:
    paths = trellis.every_path(frames)
    rows = "".join(f"\n|{_spelled(path)}|{score:.3g}|" for path, score in paths[:_PATHS_LISTED])
    which = "All" if len(paths) <= _PATHS_LISTED else f"The best {_PATHS_LISTED} of"
    st.markdown(f"|{which} {len(paths)} paths|Probability|\n|-|-:|{rows}")
