"""Lesson 1: from sound to MFCCs."""

from functools import partial

import numpy as np
import streamlit as st

from asrcore.figures.lessons import mfcc as figures
from asrcore.language.phones import EXAMPLE_WORD
from asrcore.lessons import mfcc
from asrcore.lessons.excerpt import Excerpt
from asrcore.lessons.landmarks import SOUNDS, Landmarks
from asrcore.lessons.mfcc import BANDS, FRONT_END, Stages, keep, resynthesise, share_kept
from asrcore.recognition.delft.recnet import DEFAULT_MODEL as RECNET
from asrcore.recognition.models import default_model
from asrcore.server.window import Window
from asrcore.sound.audio import Recording, wav_bytes
from asrcore.ui.lessons import layout as lesson
from asrcore.ui.lessons.close_up import close_up_player
from asrcore.ui.lessons.stepper import choose_step, seconds_at, stepped_slider
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.choices import set_choice
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.output import chart
from asrcore.ui.shared.recording import about_window
from asrcore.ui.shared.text import plain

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
        r"c_j \propto \textstyle\sum_m \tilde L_m \cos(\pi j (m + \tfrac12) / M)",
        "The first coefficients hold the spectrum's outline, and the last its fine detail.",
    ),
)
ALL = "All six"


def stages_of(clip: Recording, window_ms: int = mfcc.USUAL_WINDOW_MS) -> Stages:
    return remember(clip, ("stages", window_ms), lambda: mfcc.stages(clip.samples, window_ms))


def landmarks_of(clip: Recording) -> Landmarks:
    speller, recnet = default_model(), models.frame_network(RECNET)
    spelled, framed = models.emissions(speller, clip), models.emissions(RECNET, clip)
    key = ("landmarks", models.version(speller), models.version(RECNET))
    return remember(clip, key, lambda: Landmarks.of(spelled, recnet.smooth(framed), framed.hop))


def choose_frame(window: Window, marks: Landmarks) -> tuple[Stages, int]:
    """Draw the controls for a frame's time and length. Return the stages, and that frame."""
    clip, hop = window.clip, FRONT_END.hop
    start = round(stages_of(clip).loudest / hop)
    steps = int(clip.duration / hop) + 1
    now = hop * choose_step("frame", "Frame", window, steps, min(start, steps - 1), hop)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        window_ms = controls.one_of(
            "window",
            "Window length (ms)",
            mfcc.WINDOWS_MS,
            mfcc.USUAL_WINDOW_MS,
            widget=controls.buttons,
        )
        for sound, phones in SOUNDS.items():
            found = marks.next_of(phones, now)
            place = seconds_at(window, round((found or 0) / hop), hop)
            go_there = partial(set_choice, "frame", place, about_window(window))
            st.button(f"Next {sound}", on_click=go_there, disabled=found is None, size="small")
    staged = stages_of(clip, window_ms)
    return staged, staged.frame_at(now)


def describe(staged: Stages, marks: Landmarks, frame: int) -> str:
    phone = marks.phoneme_at(staged.middle_of(frame))
    heard = f"**{phone}**, as in “{EXAMPLE_WORD[phone]}”" if phone else "a pause"
    power = staged.power[frame]
    high = power[staged.hertz > 3000].sum() / max(power.sum(), 1e-30)
    return (
        f"Here Recnet hears {heard}. Above 3 kHz lies {high:.0%} of the power, and "
        f"coefficient 1 is {staged.mfccs[frame, 1]:.1f}."
    )


def find_a_sound() -> None:
    window = lesson.choose_clip()
    clip, marks = window.clip, landmarks_of(window.clip)
    picture, notes = lesson.beside()
    with picture:
        staged, frame = choose_frame(window, marks)
        excerpt = Excerpt.around(staged.middle_of(frame), clip.duration, before=0.5, after=0.5)
        draw = partial(figures.overview, clip, window.start, staged, marks, frame)
        close_up_player(clip, excerpt, draw)
    with notes:
        lesson.equations(
            r"\Delta f &= 1 / T",
            rf"&= 1 / {1000 * staged.seconds:.0f}\text{{ ms}} = {staged.hertz[1]:.0f}\text{{ Hz}}",
        )
        lesson.finding(describe(staged, marks, frame))
        st.markdown(
            f"A frame is a window of length $T$, and one starts every {1000 * FRONT_END.hop:.0f} "
            "ms. Its spectrum is a column of the spectrogram, with a value every $\\Delta f$. "
            f"The letters are **{plain(default_model())}**'s, and may stand a little off their "
            "sounds. The phonemes are Recnet's."
        )
    lesson.questions(
        {
            "Try windows of 10 and 100 ms. What does each show that the other hides?": (
                "The long one parts a vowel into level stripes, the harmonics of the pitch, but "
                "smears a “t” over its neighbours. The short one shows when things happen, but "
                "blurs the harmonics into broad bands. Our networks use "
                f"{mfcc.USUAL_WINDOW_MS} ms."
            ),
            "How can you tell an “s” from a vowel, without the letters?": (
                "An “s” is a hiss: its power lies high, and no window finds harmonics in it. A "
                "vowel's power lies low, in stripes."
            ),
        }
    )


def one_frame() -> None:
    window = lesson.choose_clip()
    marks = landmarks_of(window.clip)
    staged, frame = choose_frame(window, marks)
    titles = [title for title, _, _ in STEPS]
    shown = controls.one_of(
        "stage-shown", "Stage", [*titles, ALL], widget=st.pills, required=True, wrap=True
    )
    if shown == ALL:
        grid, pictures = st.grid(3, min_column_width=280), figures.one_frame(staged, frame, 200)
        for number, (title, equation, note) in enumerate(STEPS):
            with grid.container(border=True, gap="xsmall", height="stretch"):
                st.markdown(f"**{number + 1}. {title}**  \n${equation}$")
                chart(pictures[number], key=title)
                st.caption(note)
    else:
        number = titles.index(shown)
        _, equation, note = STEPS[number]
        picture, notes = lesson.beside()
        with picture:
            chart(figures.one_frame(staged, frame, 260)[number], key=shown)
        with notes:
            lesson.equations(equation)
            st.markdown(f"Stage {number + 1} of {len(STEPS)}. {note}")
    lesson.finding(describe(staged, marks, frame))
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
    log_mel = stages_of(clip).log_mel
    picture, notes = lesson.beside()
    with picture:
        label = "Coefficients kept, K"
        count = controls.number("coefficients", label, 1, BANDS, 13, widget=stepped_slider)
        rebuilt = keep(log_mel, count)
        with st.container(horizontal=True, vertical_alignment="center"):
            source = controls.one_of(
                "source",
                "Source",
                ["Whisper", "Buzz"],
                "Buzz",
                widget=controls.buttons,
                label_visibility="collapsed",
            )
            sound = resynthesise(rebuilt, source == "Buzz", float(np.abs(clip.samples).max()))
            st.audio(wav_bytes(sound), "audio/wav")
        chart(figures.fewer_coefficients(log_mel, rebuilt, count, clip.duration, offset), "bands")
    with notes:
        lesson.equations(r"\hat L_m \propto \sum_{j<K} c_j \cos\frac{\pi j (m + 1/2)}{M}")
        st.markdown(
            "The DCT is undone, with the running mean left in. MFCCs keep no phase and little "
            "pitch, so the bands filter a made-up source: a whisper or a buzz."
        )
        st.caption("The recording itself")
        st.audio(wav_bytes(clip.samples), "audio/wav")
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


lesson.run_lesson(
    "mfccs",
    {"Find a sound": find_a_sound, "One frame": one_frame, "Hear what is left": fewer_coefficients},
)
