"""A model's layers: what each reads, how many weights it has, and how its output meets time."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from torch import Tensor, nn
from torchaudio.transforms import MelSpectrogram

from asrcore.lessons.network.descriptions import describe
from asrcore.lessons.network.subjects import Subject
from asrcore.lessons.network.tracer import Call, Tracer, weights_of
from asrcore.sound.audio import Recording

_STEPS = 24  # of a trial run; the usual strides divide it
_MOST_CALLS = 8  # a module that is called more often is inside a loop over time
_MOST_ABREAST = 3
_NUMBERED = ("convolution", "recurrent", "attention", "other")


@dataclass(frozen=True)
class Layer:
    """One box of the diagram. A group's weights are those of its parts."""

    name: str  # a module's path in its network
    kind: str  # see `Description`
    title: str
    sentence: str
    weights: int
    parent: str = ""  # the group that it is a part of
    sources: tuple[str, ...] = ()  # the layers that it reads, which are never groups
    is_group: bool = False
    row: int = 0  # layers that read the same input stand side by side
    direction: str = ""  # "forwards" or "backwards", of one of a pair of cells
    function: str = ""  # that follows it
    class_name: str = ""  # of its module
    time_axis: int | None = None  # of its output
    hop: float = 0.0  # seconds from one step to the next
    labels: tuple[str, ...] = ()  # of its units, if they stand for symbols
    delay: int = 0  # steps
    is_power: bool = False  # its output is best drawn as a logarithm

    @property
    def full_title(self) -> str:
        return f"{self.title}, {self.direction}" if self.direction else self.title


@dataclass(frozen=True)
class Blueprint:
    layers: dict[str, Layer]  # by name, in the order in which they run
    whole: frozenset[str]  # paths of the modules that loop over time, and are not looked into

    @property
    def weights(self) -> int:
        return sum(layer.weights for layer in self.parts(""))

    def parts(self, group: str) -> list[Layer]:
        return [layer for layer in self.layers.values() if layer.parent == group]

    def lineage(self, name: str) -> list[Layer]:
        """Return the groups around a layer, the outermost first, and then the layer."""
        return [*self.lineage(self.layers[name].parent), self.layers[name]] if name else []

    def inputs(self, name: str) -> list[Layer]:
        """Return what a layer reads. A group that it is not in stands for its last part."""
        own = self.lineage(name)
        outside = (
            next(layer for layer in self.lineage(source) if layer not in own)
            for source in own[-1].sources
        )
        return list(dict.fromkeys(outside))


def find_layers(subject: Subject) -> Blueprint:
    """Run a model on two lengths of silence. The axis of an output that grows with them is time."""
    whole: frozenset[str] = frozenset()
    tracer, shorter = _trial(subject, _STEPS, whole)
    if looped := [path for path, count in tracer.counts.items() if count > _MOST_CALLS]:
        called = [name for name in looped if isinstance(tracer.calls[name].what, nn.Module)]
        whole = frozenset(tracer.calls[name].parent for name in called or looped)
        tracer, shorter = _trial(subject, _STEPS, whole)
    _, longer = _trial(subject, 2 * _STEPS, whole)

    layers, counted = [], set[int]()
    for call in tracer.calls.values():
        layer = _layer(call, list(tracer.calls))
        if isinstance(call.what, nn.Module) and not call.is_group:
            layer = replace(layer, weights=_count_new(call.what, counted))
        sizes = zip(shorter.get(call.name, ()), longer.get(call.name, ()), strict=False)
        if grown := [(axis, b - a) for axis, (a, b) in enumerate(sizes) if b > a]:
            axis, steps = grown[0]
            layer = replace(layer, time_axis=axis, hop=_STEPS * subject.model.hop / steps)
        layers.append(layer)
    layers = _with_all_weights(layers, tracer, counted)
    return Blueprint({layer.name: layer for layer in _numbered(_in_rows(layers))}, whole)


def _trial(
    subject: Subject, steps: int, whole: frozenset[str]
) -> tuple[Tracer, dict[str, tuple[int, ...]]]:
    """Return the tracer of a run on silence, and the shape of each output."""
    shapes = {}

    def keep(call: Call, output: Tensor) -> None:
        shapes[call.name] = tuple(output.shape)

    tracer = Tracer(keep, whole)
    subject.run(tracer, Recording(np.zeros(steps * subject.model.step_samples, np.float32)))
    return tracer, shapes


def _layer(call: Call, names: list[str]) -> Layer:
    kind, title, sentence = describe(call)
    holder, _, attribute = call.name.rpartition(".")
    is_one_of_a_pair = attribute in ("forwards", "backwards") and f"{holder}.backwards" in names
    return Layer(
        call.name,
        kind,
        title,
        sentence,
        weights=0,
        parent=call.parent,
        sources=tuple(sorted(call.sources, key=names.index)),
        is_group=call.is_group,
        direction=attribute if is_one_of_a_pair else "",
        function=call.function,
        class_name=type(call.what).__name__ if isinstance(call.what, nn.Module) else "",
        labels=call.labels,
        delay=call.delay,
        is_power=isinstance(call.what, MelSpectrogram),
    )


def _count_new(module: nn.Module, counted: set[int]) -> int:
    """Return the number of a module's weights that no layer has yet, and mark them as counted."""
    new = {id(tensor): tensor.numel() for tensor in weights_of(module) if id(tensor) not in counted}
    counted.update(new)
    return sum(new.values())


def _with_all_weights(layers: list[Layer], tracer: Tracer, counted: set[int]) -> list[Layer]:
    """Give each group the sum of its parts, with a further part for any weights outside them."""
    groups = [(call.name, call.what) for call in tracer.calls.values() if call.is_group]
    totals = Counter[str]()
    for layer in layers:
        totals[layer.parent] += layer.weights
    others = []
    for name, module in [*reversed(groups), ("", nn.ModuleList(tracer.watched))]:
        if isinstance(module, nn.Module) and (rest := _count_new(module, counted)):
            sentence = "Weights that belong to no layer of their own, or that only training uses."
            path = f"{name}.other-weights".lstrip(".")
            others.append(Layer(path, "other", "Other weights", sentence, rest, parent=name))
            totals[name] += rest
        if name:
            totals[tracer.calls[name].parent] += totals[name]
    return [replace(it, weights=totals[it.name]) if it.is_group else it for it in layers] + others


def _in_rows(layers: list[Layer]) -> list[Layer]:
    def shared_input(layer: Layer) -> object:
        stands_alone = layer.is_group or not (layer.sources and layer.weights)
        return layer.name if stands_alone else (layer.parent, layer.sources, layer.kind)

    placed: list[Layer] = []
    for _, abreast in groupby(layers, shared_input):
        for position, layer in enumerate(abreast):
            row = placed[-1].row if position % _MOST_ABREAST else len(placed)
            placed.append(replace(layer, row=row))
    return placed


def _numbered(layers: list[Layer]) -> list[Layer]:
    """Number the layers of a group that have the same title. Those in one row share a number."""
    numbered = []
    for layer in layers:
        alike = (it.row for it in layers if (it.parent, it.title) == (layer.parent, layer.title))
        rows = sorted(set(alike))
        number = f" {rows.index(layer.row) + 1}" * (layer.kind in _NUMBERED and len(rows) > 1)
        numbered.append(replace(layer, title=layer.title + number))
    return numbered
