"""The Network page: a layer's activations on the time axis, and their thumbnail in the diagram."""

from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import torch
from numpy.typing import NDArray
from torch.nn.functional import adaptive_avg_pool2d, adaptive_max_pool2d

from asrcore.decoding.phoneme_runs import phoneme_runs
from asrcore.figures.ctc_panels import posteriors, spikes
from asrcore.figures.panels import heatmap, tier, waveform
from asrcore.figures.style import BLUE
from asrcore.figures.timeline import Panel, time_axis
from asrcore.language.alphabet import Alphabet
from asrcore.lessons.network.activations import Activation, Activations
from asrcore.lessons.network.layers import Blueprint, Layer
from asrcore.lessons.network.subjects import SOUND
from asrcore.recognition.results import Emissions
from asrcore.server.window import Window

THUMBNAIL = (16, 128)  # rows and columns
_MOST_INPUTS = 2


def layer_figure(
    blueprint: Blueprint, recorded: Activations, name: str, window: Window, centred: bool
) -> go.Figure:
    """Draw what a layer gives, then what the model makes of the sound, then what the layer reads.

    `centred` subtracts each unit's mean, which otherwise covers many layers in stripes.
    """
    rows = [("Output", blueprint.layers[name], 192)]
    if len(inputs := blueprint.inputs(name)) <= _MOST_INPUTS:
        rows += [(f"Input: {layer.full_title}", layer, 96) for layer in inputs]
    panels = []
    for title, layer, height in rows:
        activation = recorded.of.get(layer.name)
        if activation is None or layer.time_axis is None:
            continue
        if layer.name == SOUND:
            panels.append(replace(waveform(activation.values[:, 0], height // 2), title=title))
        elif layer.labels:
            panels.append(_symbols(title, layer, activation, recorded.emissions))
        else:
            panels.append(_units(title, activation, height, centred))
    panels.insert(1, _hypothesis(recorded.emissions))
    return time_axis(panels, window.clip.duration, window.start)


def thumbnail(layer: Layer, activation: Activation) -> NDArray[np.int8]:
    """Return a small picture of the activations, from −127 to 127, with its top row first."""
    values = activation.values
    if layer.name == SOUND:
        peaks = adaptive_max_pool2d(torch.from_numpy(np.abs(values).T)[None], (1, THUMBNAIL[1]))
        heights = np.abs(np.linspace(-1, 1, THUMBNAIL[0]))[:, None]
        small = -1.0 * (heights <= peaks[0].numpy() / max(float(peaks.max()), 1e-3) + heights.min())
    elif layer.labels:
        small = -adaptive_max_pool2d(torch.from_numpy(values.T)[None], THUMBNAIL)[0].numpy()
    else:
        centred = values - values.mean(axis=0)
        small = adaptive_avg_pool2d(torch.from_numpy(centred.T)[None], THUMBNAIL)[0].numpy()[::-1]
        small = small / _limit(small)
    return np.rint(127 * small.clip(-1, 1)).astype(np.int8)


def _hypothesis(emissions: Emissions) -> Panel:
    if emissions.alphabet.spells:
        return spikes(emissions, "What the network writes", BLUE)
    runs, hop = phoneme_runs(emissions.log_probs.argmax(axis=1)), emissions.hop
    spans = [(run.start * hop, run.end * hop, emissions.labels[run.label]) for run in runs]
    return tier("Likeliest phoneme", spans, size=13)


def _symbols(title: str, layer: Layer, activation: Activation, emissions: Emissions) -> Panel:
    log_probs, alphabet = np.log(activation.values + 1e-9), Alphabet(layer.labels)
    head = replace(emissions, log_probs=log_probs, alphabet=alphabet, hop=activation.hop)
    return posteriors(head, title, note="")


def _units(title: str, activation: Activation, height: int, centred: bool) -> Panel:
    values = activation.values - activation.values.mean(axis=0) if centred else activation.values
    drawn, limit = values.shape[1], _limit(values)
    if len(activation.shape) > 2:
        note = f"{max(drawn // activation.shape[-1], 1)} of {activation.shape[1]} filters, by band"
    elif drawn < activation.units:
        note = f"{drawn} of {activation.units:,} units"
    else:
        note = f"{drawn} units"
    note += ", centred" if centred else ""
    limits = (-limit, limit)
    return heatmap(
        title, values, activation.hop, limits=limits, axis="row", height=height, note=note
    )


def _limit(values: NDArray[np.float32]) -> float:
    """Return the end of a colour scale, which the few largest values must not stretch."""
    return max(float(np.percentile(np.abs(values), 95)), 1e-3)
