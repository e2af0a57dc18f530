"""Record what a model's layers give for one recording. The Network page and lesson 8 use this."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from math import prod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import one_hot

from asrcore.lessons.network.layers import Blueprint, Layer
from asrcore.lessons.network.subjects import Subject
from asrcore.lessons.network.tracer import Call, Tracer
from asrcore.recognition.results import Emissions
from asrcore.sound.audio import Recording

_UNITS_DRAWN = 96
_FAINTEST = 1e-8  # of the greatest power


@dataclass(frozen=True, eq=False)
class Activation:
    """One layer's output."""

    shape: tuple[int, ...]  # steps or symbols first, and without the batch
    values: NDArray[np.float32]  # (steps, units); no steps if the output has no time axis
    hop: float
    by_symbol: bool = False  # each symbol's values are repeated until the next symbol

    @property
    def units(self) -> int:
        """The number of values at each step, of which `values` may hold a sample."""
        return prod(self.shape[1:])

    def at(self, times: NDArray[np.floating]) -> NDArray[np.float32]:
        """Return the values of the steps in which these seconds fall."""
        return self.values[(times / self.hop).astype(int).clip(max=len(self.values) - 1)]


@dataclass(frozen=True, eq=False)
class Activations:
    of: dict[str, Activation]  # by the layer's name
    emissions: Emissions  # of the same pass


def record(
    subject: Subject,
    blueprint: Blueprint,
    recording: Recording,
    names: Collection[str] | None = None,
    most_units: int | None = None,
) -> Activations:
    """Return the output of the named layers, or of all, for a recording of up to 20 s.

    A layer with more than `most_units` units keeps an even sample, unless they stand for symbols.
    """
    kept = {}

    def keep(call: Call, output: Tensor) -> None:
        layer = blueprint.layers.get(call.name)
        if layer and (names is None or call.name in names):
            kept[call.name] = _activation(layer, call, output, recording.duration, most_units)

    emissions = subject.run(Tracer(keep, blueprint.whole), recording)
    return Activations(kept, emissions)


def record_for_drawing(subject: Subject, blueprint: Blueprint, recording: Recording) -> Activations:
    """Return every layer's output, with as many units as a picture has room for.

    Training leaves a layer's units in no order, and a picture of them would look like noise. So
    those that act alike are put together, unless they are bands, coefficients or symbols.
    """
    recorded = record(subject, blueprint, recording, most_units=_UNITS_DRAWN)
    keeps_order: dict[str, bool] = {}
    for name, layer in blueprint.layers.items():
        rescales = layer.kind == "norm" and all(keeps_order[source] for source in layer.sources)
        keeps_order[name] = bool(layer.kind == "input" or layer.labels or rescales)
        output = recorded.of.get(name)
        if output and len(output.shape) == 2 and len(output.values) and not keeps_order[name]:
            recorded.of[name] = replace(
                output, values=output.values[:, _by_likeness(output.values)]
            )
    return recorded


def _by_likeness(values: NDArray[np.float32]) -> NDArray[np.intp]:
    """Return the units in the order of their angles on the first two principal components."""
    standard = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6)
    components = np.linalg.eigh(standard.T @ standard).eigenvectors[:, -2:]
    return np.argsort(np.arctan2(components[:, 0], components[:, -1]), kind="stable")


def _activation(
    layer: Layer, call: Call, output: Tensor, duration: float, most_units: int | None
) -> Activation:
    if layer.time_axis is None:
        return Activation(call.shape, np.zeros((0, 1), np.float32), 0.0)
    if not output.is_floating_point() and layer.labels:
        output = one_hot(output, len(layer.labels))
    x = output.movedim(layer.time_axis, 0)
    x = x.reshape(len(x), *(size for size in x.shape[1:] if size > 1))
    if x.dim() == 3 and layer.time_axis == 1:  # (steps, bands, channels)
        x = x.transpose(1, 2)
    shape = (call.shape[layer.time_axis], *x.shape[1:])

    # A stream's layers run on past the end of the sound.
    x = x[min(layer.delay, len(x) - 1) :][: max(round(duration / layer.hop), 1)]
    if most_units and x.dim() > 1 and not layer.labels:
        # Of a convolution's channels a few are kept whole, so that each is a picture.
        count = min(max(most_units // prod(x.shape[2:]), 1), x.shape[1])
        x = x[:, torch.linspace(0, x.shape[1] - 1, count).round().long().to(x.device)]
    values = x.reshape(len(x), -1).float().cpu().numpy().copy()
    if layer.is_power:
        values = np.log10(values + _FAINTEST * values.max() + 1e-20)
    return Activation(shape, values, layer.hop, call.by_symbol)
