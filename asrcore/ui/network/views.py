"""What the Network page says of a layer, and of the model as a whole."""

import streamlit as st

from asrcore.lessons.network.activations import Activation
from asrcore.lessons.network.layers import Blueprint, Layer
from asrcore.lessons.network.subjects import FRONT_END, SOUND, Subject
from asrcore.ui.shared.text import plain


def explain_layer(blueprint: Blueprint, layer: Layer) -> None:
    """Say where a layer is, and what it does."""
    path = " › ".join(part.full_title for part in blueprint.lineage(layer.name))
    with st.container(key="network-layer"):
        st.markdown(f"**{plain(path)}.** {plain(layer.sentence)}")


def explain_numbers(blueprint: Blueprint, layer: Layer, activation: Activation | None) -> None:
    """Say what the numbers on a layer's box mean, and where the layer is in the code."""
    facts = [_output(layer, activation)] if activation else []
    if layer.weights:
        share = layer.weights / blueprint.weights
        percent = f"{share:.0%}" if share >= 0.01 else "under 1%"
        facts.append(f"It has {layer.weights:,} weights, {percent} of the model's.")
    if layer.class_name:
        facts.append(f"In the code it is `{layer.name}`, of the class `{layer.class_name}`.")
    st.markdown(" ".join(facts))


def explain_model(subject: Subject, blueprint: Blueprint) -> None:
    """Say how to read the pictures, and what of this model they leave out or shift."""
    notes = [
        "In a box's small picture, orange is above a unit's mean and blue below. A learnt layer's "
        "units are in no order, so those that act alike on this recording are drawn together."
    ]
    if subject.reader:
        notes.append(f"This network reads the output of {plain(subject.model.name)}.")
    elif pretrained := blueprint.layers[FRONT_END].weights:
        notes.append(
            f"{blueprint.weights - pretrained:,} of the weights were trained here, and the "
            f"encoder's {pretrained:,} come ready. Whisper's decoder is not drawn."
        )
    if subject.delay:
        notes.append(
            f"The network answers {1000 * subject.delay:.0f} ms late, so as to hear what follows. "
            "Its posteriors are moved back to the sound that they speak of; the other layers "
            "stand where they are computed."
        )
    st.caption(" ".join(notes))


def _output(layer: Layer, activation: Activation) -> str:
    if layer.time_axis is None:
        return "Its output has no time axis, so it is not drawn."
    if layer.name == SOUND:
        return f"{activation.shape[0]:,} samples go in."
    steps, numbers = f"{activation.shape[0]:,}", f"{activation.units:,} numbers"
    if activation.by_symbol:
        return (
            f"This layer gives {numbers} after each of {steps} symbols, drawn until the next one."
        )
    return f"This layer gives {numbers} every {1000 * activation.hop:.0f} ms, {steps} times."
