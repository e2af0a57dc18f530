"""Lesson 5's parts on Recnet's frames: the best path so far, and the sum of all paths."""

import math
from typing import NamedTuple

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from asrcore.figures.lessons.marks import mark_time
from asrcore.figures.lessons.viterbi import real_frames
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.lessons import viterbi
from asrcore.lessons.excerpt import Excerpt
from asrcore.recognition.delft.recnet import FrameRecogniser, HmmSettings
from asrcore.recognition.results import Emissions
from asrcore.server.window import Window
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.stepper import choose_step
from asrcore.ui.lessons.sums import choose_sum
from asrcore.ui.lessons.two_states import MAXIMISING, SUMMING
from asrcore.ui.phonemes.views import FRAME_MODELS, choose_hmm
from asrcore.ui.shared import models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.player import player


class _Setting(NamedTuple):
    name: str
    model: FrameRecogniser
    emissions: Emissions
    hmm: HmmSettings


def best_path() -> None:
    window = lesson.choose_clip()
    clip, offset = window.clip, window.start
    picture, notes = lesson.beside()
    name, model, emissions, hmm = _choose_setting(window, notes)
    hop, log_probs = emissions.hop, emissions.log_probs
    with picture:
        key = (models.version(name), "most revised frame")
        start = remember(clip, key, lambda: viterbi.most_revised_frame(model, emissions)) - 1
        frames = 1 + choose_step("heard-to", "Heard up to", window, len(log_probs), start, hop)
        so_far = viterbi.path_so_far(model, emissions, frames, hmm)
        final = model.smooth(emissions, hmm)
        paths = {"Raw": log_probs.argmax(axis=1), "Viterbi": so_far, "Viterbi at the end": final}
        excerpt = Excerpt.around(frames * hop, clip.duration, before=0.5, after=0.25)
        figure = real_frames(paths, "Recnet", np.exp(log_probs), hop, excerpt, offset)
        mark_time(figure, offset + frames * hop, shade_until=offset + excerpt.end)
        player(excerpt.of_clip(clip), figure)
        revised = (so_far != final[:frames]).sum() * hop
        lesson.finding(
            f"Later sound will change {1000 * revised:.0f} ms of this answer."
            if revised
            else "Later sound will change nothing in this answer. Try another moment."
        )
    with notes:
        lesson.equations(*MAXIMISING)
        st.markdown(
            "The same rule, on 39 phonemes and silence. The talk gave each one state. With a row "
            "of two or three, a phoneme must last as many frames. $b_j$ comes from Recnet's "
            "output, and $a_{ij}$ was counted in its training labels. *Raw* takes each frame's "
            "likeliest phoneme. *Viterbi* has not heard the grey part. Unlikely phonemes are "
            "not drawn."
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


def all_paths() -> None:
    window = lesson.choose_clip()
    clip, offset = window.clip, window.start
    picture, notes = lesson.beside()
    name, model, emissions, hmm = _choose_setting(window, notes)
    hop = emissions.hop

    def summed(settings: HmmSettings) -> viterbi.PhoneSums:
        key = (models.version(name), "sums", settings)
        return remember(clip, key, lambda: viterbi.sum_real_paths(model, emissions, settings))

    sums = summed(hmm)
    maps = {"recnet": np.exp(emissions.log_probs), "alpha": sums.alpha, "gamma": sums.gamma}
    with picture:
        # The start is the tuned HMM's, so that the picture stays put when a setting is moved.
        start = int(summed(model.hmm).gamma_on_path.argmin())
        frame = choose_step("summed-at", "Frame", window, len(sums.gamma), start, hop)
        title, chances = choose_sum(maps)
        paths = {"Viterbi": sums.best_path, "Highest γ": sums.gamma.argmax(axis=1)}
        excerpt = Excerpt.around(frame * hop, clip.duration, before=0.4, after=0.35)
        figure = real_frames(paths, title, chances, hop, excerpt, offset)
        player(excerpt.of_clip(clip), mark_time(figure, offset + (frame + 0.5) * hop))
        lesson.finding(_summed_finding(sums, frame))
    with notes:
        lesson.equations(*SUMMING)
        st.markdown(
            "α has heard the frames so far, and γ the whole clip. Each column is drawn as shares "
            "of its sum, with a phoneme's states added together."
        )
    lesson.questions(
        {
            "The best path holds next to nothing of the total. Why is it still a good answer?": (
                "Most of its rivals say the same phonemes, with a border between two states moved "
                "by a frame or two. Each such doubt divides its share again, though γ along it "
                "stays high."
            ),
            "Why not decode by taking the highest γ in each frame?": (
                "That gets the most frames right, on average, but its choices need not form a "
                "path. It can give a phoneme a single frame where the HMM demands two or three."
            ),
        }
    )


def _choose_setting(window: Window, place: DeltaGenerator) -> _Setting:
    with place:
        offered = models.ready_models("frames")
        name = models.choose_model(offered, default="recnet", scope=FRAME_MODELS)
        model = models.frame_network(name)
        return _Setting(name, model, models.emissions(name, window.clip), choose_hmm(model))


def _summed_finding(sums: viterbi.PhoneSums, frame: int) -> str:
    shares, chosen = sums.gamma[frame], sums.best_path[frame]
    here = f"Here Viterbi says {FRAME_PHONES[chosen]}, with γ = {shares[chosen]:.0%}"
    if shares.max() > shares[chosen]:
        here += f", but {FRAME_PHONES[shares.argmax()]} has {shares.max():.0%}"
    differing = (sums.gamma.max(axis=1) > sums.gamma_on_path).sum()
    power = round(sums.log_best_share / math.log(10))
    share = f"{math.exp(sums.log_best_share):.1%}" if power > -3 else f"about $10^{{{power}}}$"
    return (
        f"{here}. The two rules differ in {differing} of {len(sums.gamma)} frames. "
        f"The best path holds {share} of the total."
    )
