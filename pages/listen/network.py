"""Network: a model's layers, and what each of them makes of the recording."""

from functools import partial

import streamlit as st

from asrcore.figures.network import layer_figure
from asrcore.lessons.network.activations import record_for_drawing
from asrcore.ui.network.diagram import boxes_of, choose_layer
from asrcore.ui.network.drawing import STATIC
from asrcore.ui.network.subjects import open_subject, subject_names
from asrcore.ui.network.views import explain_layer, explain_model, explain_numbers
from asrcore.ui.shared import controls, models
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.player import player
from asrcore.ui.shared.recording import choose_recording, choose_window
from asrcore.ui.shared.text import heading

WIDTHS = [1, 1.6]  # of the diagram and of the activations

heading("Network", "Click on a layer to see what it makes of the recording. Those with ▸ open up.")
which_model, which_recording = st.columns(WIDTHS, gap="small")
with which_recording:
    window = choose_window(choose_recording(compact=True))
with which_model:
    name = models.choose_model(subject_names(), label_visibility="collapsed")

subject, blueprint, version = open_subject(name)
record = partial(record_for_drawing, subject, blueprint, window.clip)
recorded = remember(window.clip, (version, "activations"), record)
boxes = remember(window.clip, (version, "boxes"), partial(boxes_of, blueprint, recorded))

st.html(STATIC / "page.css")
diagram, activations = st.container(key="network-columns").columns(WIDTHS, gap="small")
with diagram:
    layer = choose_layer(name, blueprint, boxes)
with activations:
    explain_layer(blueprint, layer)
    picture = st.container()
    centred = controls.toggle("centred", "Centre each unit on its mean, to show what changes", True)
    with picture:
        figure = layer_figure(blueprint, recorded, layer.name, window, centred)
        player(window.clip, figure, f"{name} {layer.name}")
    explain_numbers(blueprint, layer, recorded.of.get(layer.name))
explain_model(subject, blueprint)
