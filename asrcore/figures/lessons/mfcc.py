"""Lesson 1: one frame at each stage of the front end, and the bands that few MFCCs keep."""

import numpy as np
import plotly.graph_objects as go

from asrcore.figures.ctc_panels import features
from asrcore.figures.lessons.marks import Trace, bars, curve, mark_time
from asrcore.figures.panels import heatmap, waveform
from asrcore.figures.plain import plain_figure
from asrcore.figures.style import BLUE, GREY, ORANGE, faded
from asrcore.figures.timeline import Panel, time_axis
from asrcore.lessons.mfcc import BANDS, FILTERS, FRONT_END, HERTZ, WINDOW, Stages
from asrcore.recognition.neural import Array
from asrcore.recognition.results import Features
from asrcore.sound.audio import SAMPLE_RATE, Recording


def overview(clip: Recording, offset: float, stages: Stages, frame: int) -> go.Figure:
    read = Features(stages.mfccs[:, : FRONT_END.width], FRONT_END.name, FRONT_END.hop)
    figure = time_axis([waveform(clip.samples), features(read, 70)], clip.duration, offset)
    return mark_time(figure, offset + (frame + 0.5) * FRONT_END.hop)


def one_frame(stages: Stages, t: int) -> list[go.Figure]:
    """Draw frame `t` after the window, FFT, mel filters, logarithm, running mean and DCT."""
    ms = np.arange(len(WINDOW)) * 1000 / SAMPLE_RATE
    khz, bands = HERTZ / 1000, np.arange(BANDS)
    samples, power = stages.frames[t], stages.power[t]
    window = [
        curve(ms, samples, faded(GREY, 0.6), width=1),
        curve(ms, WINDOW * np.abs(samples).max(), ORANGE, "window", dash="dot"),
        curve(ms, WINDOW * samples, BLUE, "product", width=1.5),
    ]
    decibels = 10 * np.log10(np.maximum(power, 1e-10))
    # One line runs over every triangle in turn, and back along the floor to the next.
    band, point = np.nonzero([np.convolve(f, [1, 1, 1], "same") for f in FILTERS.T])
    filters = curve(khz[point], FILTERS[point, band], faded(ORANGE, 0.55), "filters", width=1)
    filters["hoverinfo"] = "skip"
    centres, mel = khz @ FILTERS / FILTERS.sum(axis=0), stages.mel[t]
    energies = curve(centres, mel / max(mel.max(), 1e-30), BLUE, "outputs")
    kept, mfccs = FRONT_END.width, stages.mfccs[t]
    dct = [
        bars(bands[:kept], mfccs[:kept], BLUE, "kept"),
        bars(bands[kept:], mfccs[kept:], GREY, "dropped"),
    ]
    return [
        _small(window, "Time (ms)", "Amplitude"),
        _small([curve(khz, decibels, BLUE, width=1.5)], "Frequency (kHz)", "Power (dB)"),
        _small([filters, energies | {"mode": "lines+markers"}], "Frequency (kHz)", "Relative"),
        _small([bars(bands, stages.log_mel[t], BLUE)], "Mel band m", "Log energy"),
        _small([bars(bands, stages.centred[t], BLUE)], "Mel band m", "Above the mean"),
        _small(dct, "Coefficient j", "MFCC"),
    ]


def fewer_coefficients(
    log_mel: Array, rebuilt: Array, coefficients: int, duration: float, offset: float
) -> go.Figure:
    top = float(log_mel.max())

    def bands(title: str, values: Array) -> Panel:
        decibels = (10 / np.log(10) * (values - top)).clip(-70, 0).astype(np.int8)

        return heatmap(
            title, decibels, FRONT_END.hop, limits=(-70, 0), unit=" dB", axis="band", height=150
        )

    panels = [bands("The mel bands", log_mel), bands(f"From {coefficients} of {BANDS}", rebuilt)]
    return time_axis(panels, duration, offset)


def _small(traces: list[Trace], x: str, y: str) -> go.Figure:
    fixed = {"automargin": False}  # fitting the margins would draw each of the six again
    figure = plain_figure(
        traces, fixed | {"title": x, "showgrid": False}, fixed | {"title": y}, 200
    )
    figure.layout.margin = {"l": 64, "r": 10, "t": 30, "b": 48, "pad": 2, "autoexpand": False}
    return figure
