"""Lesson 1: from sound to MFCCs."""

import numpy as np
import streamlit as st

from asrcore.figures.lessons import mfcc as figures
from asrcore.lessons.mfcc import BANDS, FRONT_END, keep, resynthesise, share_kept, stages
from asrcore.sound.audio import wav_bytes
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.shared import controls
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart

STEPS = (
    ("Window", r"\tilde x_n = w_n\, x_n", "Taper the frame, so that its ends add no clicks."),
    (
        "FFT",
        r"P_k = \big|\textstyle\sum_n \tilde x_n\, e^{-2\pi i k n/N}\big|^2",
        "The power at each frequency. In a vowel, the ripples are harmonics of the pitch.",
    ),
    (
        "Mel filters",
        r"E_m = \textstyle\sum_k H_{km} P_k",
        f"Pool it into {BANDS} bands, which are narrow where the ear is sharp.",
    ),
    ("Logarithm", r"L_m = \ln E_m", "Quiet bands now count too, and a gain becomes an offset."),
    (
        "Running mean",
        r"\tilde L_m = L_m - \bar L_m",
        "Take away the mean of the last few seconds, and with it the gain and the microphone.",
    ),
    (
        "DCT",
        r"c_j \propto \textstyle\sum_m \tilde L_m \cos\frac{\pi j (m + 1/2)}{M}",
        "The first coefficients hold the spectrum's outline, and the last its fine detail.",
    ),
)


def one_frame() -> None:
    window = lesson.choose_clip()
    clip, offset = window.clip, window.start
    staged = remember(clip, "stages", lambda: stages(clip.samples))
    frame = lesson.choose_step(
        "frame", "Frame", window, len(staged.mfccs), staged.loudest, FRONT_END.hop
    )
    chart(figures.overview(clip, offset, staged, frame), key="overview")
    grid, pictures = st.grid(3, min_column_width=280), figures.one_frame(staged, frame)
    for number, (title, equation, note) in enumerate(STEPS):
        with grid.container(border=True, gap="xsmall", height="stretch"):
            st.markdown(f"**{number + 1}. {title}**  \n${equation}$")
            chart(pictures[number], key=title)
            st.caption(note)
    lesson.questions(
        {
            "You speak twice as loudly throughout. Which of the six stages give other numbers?": (
                "The first four. The power grows fourfold, so the logarithm adds ln 4 to every "
                "band. The running mean grows by just as much, and the MFCCs stay as they were."
            ),
            "Move from a vowel to an “s”. What happens to coefficient 1?": (
                "It falls. Its cosine is positive over the low bands and negative over the high "
                "ones, so it measures tilt: a vowel's energy lies low, and that of an “s” high."
            ),
        }
    )


def fewer_coefficients() -> None:
    window = lesson.choose_clip()
    clip, offset = window.clip, window.start
    log_mel = remember(clip, "stages", lambda: stages(clip.samples)).log_mel
    picture, notes = lesson.beside()
    with picture:
        count = controls.number("coefficients", "Coefficients kept, K", 1, BANDS, 13)
        rebuilt = keep(log_mel, count)
        chart(figures.fewer_coefficients(log_mel, rebuilt, count, clip.duration, offset), "bands")
    with notes:
        lesson.equations(r"\hat L_m \propto \sum_{j<K} c_j \cos\frac{\pi j (m + 1/2)}{M}")
        st.markdown(
            "The DCT is undone, with the running mean left in. MFCCs keep no phase and little "
            "pitch, so the bands filter a made-up source."
        )
        source = controls.one_of(
            "source", "Source", ["Whisper", "Buzz"], "Buzz", widget=controls.buttons
        )
        sound = resynthesise(rebuilt, source == "Buzz", float(np.abs(clip.samples).max()))
        for label, samples in (("What is left", sound), ("The recording", clip.samples)):
            st.caption(label)
            st.audio(wav_bytes(samples), "audio/wav")
    lesson.finding(
        f"At K = {count}, {share_kept(log_mel, count):.0%} of the shape of these spectra is kept "
        f"(their variance about each frame's own level). The six networks read {FRONT_END.width}."
    )
    lesson.questions(
        {
            "What can you still hear with one coefficient, and why?": (
                "The rhythm. Coefficient 0 is the mean of the log bands, which is the frame's "
                "loudness. Every frame then has the same flat spectrum, so all sounds are alike."
            )
        }
    )


lesson.run_lesson("mfccs", {"One frame": one_frame, "Hear what is left": fewer_coefficients})
