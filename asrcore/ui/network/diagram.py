"""The diagram of a network, as a control that chooses one of its layers."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from asrcore.figures.network import THUMBNAIL, thumbnail
from asrcore.lessons.network.activations import Activation, Activations
from asrcore.lessons.network.layers import Blueprint, Layer
from asrcore.ui.network.drawing import drawing
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import Scope

_KEY = "network-diagram"
_SLIM = ("norm", "join")  # kinds of layer that get a low box, with no thumbnail

Box = dict[str, Any]


def boxes_of(blueprint: Blueprint, recorded: Activations) -> list[Box]:
    """Return what the browser needs to draw each layer."""
    return [_box(layer, recorded.of.get(name)) for name, layer in blueprint.layers.items()]


def choose_layer(model: str, blueprint: Blueprint, boxes: list[Box]) -> Layer:
    """Draw the diagram, and return the layer that was clicked. Each model keeps its own."""
    recurrent = (layer.name for layer in blueprint.parts("") if layer.kind == "recurrent")
    name = controls.one_of(
        "layer",
        f"The layers of {model}",
        blueprint.layers,
        next(recurrent, None),
        widget=partial(_diagram, boxes),
        scope=Scope(f"layers of {model}"),
    )
    return blueprint.layers[name]


def _diagram(
    boxes: list[Box],
    label: str,
    options: Sequence[str],
    value: str,
    key: str,
    on_change: Callable[[], None],
) -> None:
    """Act as one of Streamlit's widgets, which keep their value under their `key`."""

    def take_click() -> None:
        if (clicked := st.session_state[_KEY].get("layer")) in options:
            st.session_state[key] = clicked
            on_change()

    data = {"label": label, "boxes": boxes, "chosen": value, "thumbnail": THUMBNAIL}
    drawing("diagram")(key=_KEY, data=data, on_layer_change=take_click)


def _box(layer: Layer, activation: Activation | None) -> Box:
    box = {
        "name": layer.name,
        "kind": layer.kind,
        "title": layer.title,
        "note": layer.direction or layer.function,
        "parent": layer.parent,
        "sources": layer.sources,
        "isGroup": layer.is_group,
        "row": layer.row,
        "weights": layer.weights,
        "shape": activation.shape if activation else (),
    }
    if activation and layer.time_axis is not None and layer.kind not in _SLIM:
        box["thumbnail"] = b64encode(thumbnail(layer, activation).tobytes()).decode()
    return box
