"""Lesson 1: one frame at each stage of the front end, and the bands that few MFCCs keep."""

from dataclasses import replace
from functools import partial

import numpy as np
import plotly.graph_objects as go

from asrcore.figures.delft.posteriorgram import phoneme_tier
from asrcore.figures.lessons.marks import Trace, bars, curve, mark_time
from asrcore.figures.panels import heatmap, tier, waveform
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREY, ORANGE, faded
from asrcore.figures.timeline import Panel, time_axis
from asrcore.language.phones import NOTATIONS
from asrcore.lessons.excerpt import Excerpt
from asrcore.lessons.landmarks import Landmarks
from asrcore.lessons.mfcc import BANDS, FRONT_END, Stages
from asrcore.recognition.neural import Array
from asrcore.sound.audio import SAMPLE_RATE, Recording

_LETTERS_FIT = 4.0  # seconds
_DECIBELS = 70  # drawn below the loudest


def overview(
    clip: Recording, offset: float, stages: Stages, marks: Landmarks, frame: int, excerpt: Excerpt
) -> go.Figure:
    """Draw the sound under its letters, with a band over the window of one frame."""
    title, spans = "Letters", marks.letters
    if excerpt.duration > _LETTERS_FIT:
        title, spans = "Words", marks.words
    panels = [
        waveform(excerpt.of_clip(clip).samples, height=36),
        tier(title, excerpt.of_spans(spans), height=30),
        phoneme_tier("Phonemes", excerpt.of_spans(marks.phonemes), NOTATIONS["ARPAbet"]),
        _spectrogram(stages, excerpt),
    ]
    figure = time_axis(panels, excerpt.duration, offset + excerpt.start)
    middle, half = offset + stages.middle_of(frame), stages.seconds / 2
    return mark_time(figure, middle, shade_until=middle + half, shade_from=middle - half)


def _spectrogram(stages: Stages, excerpt: Excerpt) -> Panel:
    """Draw the power of each frame, at the time of its middle."""
    first, last = stages.frame_at(excerpt.start), stages.frame_at(excerpt.end)
    relative = stages.power[first : last + 1] / max(stages.power.max(), 1e-10)
    decibels = (10 * np.log10(relative + 1e-12)).clip(-_DECIBELS).astype(np.int8)
    panel = heatmap(
        "Spectrogram",
        decibels,
        FRONT_END.hop,
        limits=(-_DECIBELS, 0),
        unit=" dB",
        axis="kHz",
        height=170,
    )
    (trace,) = panel.traces
    shift = stages.middle_of(first) - FRONT_END.hop / 2 - excerpt.start
    trace |= {"x0": trace["x0"] + shift, "y0": 0, "dy": float(stages.hertz[1]) / 1000}
    return replace(panel, yaxis=panel.yaxis | {"range": [0, 8], "dtick": 2})


def one_frame(stages: Stages, t: int, height: int) -> list[go.Figure]:
    """Draw frame `t` after the window, FFT, mel filters, logarithm, running mean and DCT."""
    ms = np.arange(len(stages.window)) * 1000 / SAMPLE_RATE
    khz, bands = stages.hertz / 1000, np.arange(BANDS)
    samples, power = stages.frames[t], stages.power[t]
    window = [
        curve(ms, samples, faded(GREY, 0.6), width=1),
        curve(ms, stages.window * np.abs(samples).max(), ORANGE, "window", dash="dot"),
        curve(ms, stages.window * samples, BLUE, "product", width=1.5),
    ]
    decibels = 10 * np.log10(np.maximum(power, 1e-10))
    # One line runs over every triangle in turn, and back along the floor to the next.
    band, point = np.nonzero([np.convolve(f, [1, 1, 1], "same") for f in stages.filters.T])
    filters = curve(
        khz[point], stages.filters[point, band], faded(ORANGE, 0.55), "filters", width=1
    )
    filters["hoverinfo"] = "skip"
    centres, mel = khz @ stages.filters / stages.filters.sum(axis=0), stages.mel[t]
    energies = curve(centres, mel / max(mel.max(), 1e-30), BLUE, "outputs")
    kept, mfccs = FRONT_END.width, stages.mfccs[t]
    dct = [
        bars(bands[:kept], mfccs[:kept], BLUE, "kept"),
        bars(bands[kept:], mfccs[kept:], GREY, "dropped"),
    ]
    small = partial(_small, height=height)
    return [
        small(window, "Time (ms)", "Amplitude"),
        small([curve(khz, decibels, BLUE, width=1.5)], "Frequency (kHz)", "Power (dB)"),
        small([filters, energies | {"mode": "lines+markers"}], "Frequency (kHz)", "Relative"),
        small([bars(bands, stages.log_mel[t], BLUE)], "Mel band m", "Log energy"),
        small([bars(bands, stages.centred[t], BLUE)], "Mel band m", "Above the mean"),
        small(dct, "Coefficient j", "MFCC"),
    ]


def fewer_coefficients(
    log_mel: Array, rebuilt: Array, coefficients: int, duration: float, offset: float
) -> go.Figure:
    top = float(log_mel.max())

    def bands(title: str, values: Array) -> Panel:
        decibels = (10 / np.log(10) * (values - top)).clip(-_DECIBELS, 0).astype(np.int8)
        return heatmap(
            title,
            decibels,
            FRONT_END.hop,
            limits=(-_DECIBELS, 0),
            unit=" dB",
            axis="band",
            height=130,
        )

    panels = [bands("The mel bands", log_mel), bands(f"From {coefficients} of {BANDS}", rebuilt)]
    return time_axis(panels, duration, offset)


def _small(traces: list[Trace], x: str, y: str, height: int) -> go.Figure:
    fixed = {"automargin": False}  # fitting the margins would draw each of the six again
    figure = plain_figure(
        traces, fixed | {"title": x, "showgrid": False}, fixed | {"title": y}, height
    )
    figure.layout.margin = {"l": 64, "r": 10, "t": 30, "b": 48, "pad": 2, "autoexpand": False}
    return figure
