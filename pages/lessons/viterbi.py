"""Lesson 5: the Viterbi algorithm."""

import streamlit as st

from asrcore.figures.lessons.viterbi import real_frames, trellis_figure
from asrcore.lessons import viterbi
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.phonemes.views import FRAME_MODELS, choose_hmm
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.player import player

MOST_FRAMES, PATHS_LISTED = 5, 8
RECURSION = r"\delta_j(t) &= \max_i \big(\delta_i(t{-}1)\, a_{ij}\big)\, b_j(t)"


def chance(key: str, label: str, start: float) -> float:
    return controls.number(key, label, 0.01, 0.99, start, 0.05, widget=st.number_input, width=150)


def spelled(path: list[int]) -> str:
    return " ".join(viterbi.STATES[state] for state in path)


def two_states() -> None:
    with st.container(horizontal=True):
        stays = [
            chance(f"stay-{state.strip('/')}", f"Stay in {state}", viterbi.TALK_STAY)
            for state in viterbi.STATES
        ]
        frames = controls.number(
            "frames", "Frames", 2, MOST_FRAMES, 2, widget=st.number_input, width=150
        )
        seen = [
            chance(f"b{t + 1}", f"b of /a/, frame {t + 1}", viterbi.TALK_FRAMES[t % 2])
            for t in range(frames)
        ]
    trellis = viterbi.two_states(stays[0], stays[1], seen)
    picture, notes = lesson.beside()
    with picture:
        t = controls.number("heard", "Frames heard", 1, frames, 1)
        chart(trellis_figure(trellis, t), "trellis")
        best, earlier = trellis.best(t), trellis.best(t - 1)
        finding = f"The best path so far is **{spelled(best)}**."
        if best[:-1] != earlier:
            finding += f" That overturns {spelled(earlier)}, the best a frame ago."
        if t < frames:
            finding += " Now hear the next frame."
        lesson.finding(finding)
    with notes:
        sums = []
        for j, letter in enumerate("ab"):
            ways = zip(trellis.delta[t - 1], trellis.transitions[:, j], strict=True)
            terms = r",\ ".join(rf"{delta:.3g} \cdot {move:.2g}" for delta, move in ways)
            sums += [
                rf"\delta_{letter}({t}) &= \max({terms})",
                rf"&\quad \cdot {trellis.emissions[t - 1, j]:.2g} = {trellis.delta[t, j]:.3g}",
            ]
        lesson.equations(RECURSION, *sums)
        st.markdown(
            "The numbers start as the talk's. $a_{ij}$ is the chance of a move, and $b_j$ "
            "is what the network says of a state. A circle keeps only its best way in."
        )
        paths = trellis.every_path(t)
        rows = "".join(f"\n|{spelled(path)}|{score:.3g}|" for path, score in paths[:PATHS_LISTED])
        which = "All" if len(paths) <= PATHS_LISTED else f"The best {PATHS_LISTED} of"
        st.markdown(f"|{which} {len(paths)} paths|Probability|\n|-|-:|{rows}")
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
        }
    )


def on_real_frames() -> None:
    window = lesson.choose_clip()
    clip, offset = window.clip, window.start
    picture, notes = lesson.beside()
    with notes:
        name = models.choose_model(
            models.ready_models("frames"), default="recnet", scope=FRAME_MODELS
        )
        model, emissions = models.frame_network(name), models.emissions(name, clip)
        hmm = choose_hmm(model)
        lesson.equations(RECURSION)
        st.markdown(
            "The same rule, on 39 phonemes and silence. The talk gave each one state. With a row "
            "of two or three, a phoneme must last as many frames. $b_j$ comes from Recnet's "
            "output, and $a_{ij}$ was counted in its training labels. *Raw* takes each frame's "
            "likeliest phoneme. *Viterbi* has not heard the grey part."
        )
    with picture:
        key = (models.version(name), "most revised frame")
        start = remember(clip, key, lambda: viterbi.most_revised_frame(model, emissions)) - 1
        label, frames = "Heard up to (use ← and →)", len(emissions.log_probs)
        frames = 1 + lesson.choose_step("heard-to", label, window, frames, start, emissions.hop)
        so_far = viterbi.path_so_far(model, emissions, frames, hmm)
        final = model.smooth(emissions, hmm)
        player(clip, real_frames(emissions, so_far, final, offset))
    revised = (so_far != final[:frames]).sum() * emissions.hop
    with notes:
        lesson.finding(
            f"Later sound will change the last {1000 * revised:.0f} ms of this answer."
            if revised
            else "Later sound will change nothing in this answer. Try another moment."
        )
    lesson.questions(
        {
            "Why did the talk call it unfair to compare its Elman smoother with Viterbi?": (
                "Viterbi names a frame after hearing the frames that follow, and may take back "
                "what it thought. The Elman network answers at once from the past alone. That "
                "makes its task harder, and lets it work in real time."
            )
        }
    )


lesson.run_lesson("viterbi", {"Two states": two_states, "Real frames": on_real_frames})
