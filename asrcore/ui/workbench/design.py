"""The Workbench's choices of network and optimiser."""

from functools import partial

import streamlit as st

from asrcore.networks.layers import CELLS
from asrcore.training.recipe import read_recipe
from asrcore.ui.shared import controls
from asrcore.ui.shared.choices import Scope
from asrcore.workbench.design import FEATURES, Design

_CELL_NAMES = {
    "rnn": "Simple RNN (tanh)",
    "relu-rnn": "Simple RNN (ReLU)",
    "lstm": "LSTM",
    "gru": "GRU",
    "peephole-lstm": "LSTM with peepholes (slow)",
}
_OPTIMISERS = {"adamw": "AdamW", "sgd": "SGD with Nesterov momentum"}
_RATES = (0.0001, 0.0003, 0.001, 0.002, 0.003, 0.005, 0.01, 0.03, 0.1, 0.3, 1.0)
_SGD_RATE = 0.1
_MINUTES = (0.5, 1.0, 1.5, 2.0, 5.0, 10.0, 20.0, 60.0, 180.0, 600.0)


def choose_design(recipe_name: str) -> Design:
    """Draw the controls, which start at the recipe's own values, and return the choices."""
    recipe = read_recipe(recipe_name)
    network, training = recipe["network"], recipe["training"]

    scope = Scope(recipe_name)  # each kind of speech has its own design
    one_of, number = partial(controls.one_of, scope=scope), partial(controls.number, scope=scope)
    with st.grid(3, min_column_width=190):
        cell = one_of(
            "cell",
            "Cell",
            CELLS,
            network["cell"],
            format_func=lambda name: _CELL_NAMES.get(name, name),
        )
        both = one_of(
            "bidirectional",
            "Direction",
            (True, False),
            format_func=lambda both: "Two directions" if both else "One direction",
            help="Only a one-direction network can follow the Live page as you speak.",
        )
        layers = number("layers", "Layers", 1, 5, network["layers"])
        units = number("units", "Units in a layer", 8, 512, network["units"], 8)
        features = one_of("features", "Features", FEATURES)
        optimiser = one_of(
            "optimiser", "Optimiser", _OPTIMISERS, format_func=_OPTIMISERS.__getitem__
        )
        rate = one_of(
            f"{optimiser}-rate",
            "Learning rate",
            _RATES,
            _SGD_RATE if optimiser == "sgd" else training["learning_rate"],
            widget=st.select_slider,
            format_func="{:g}".format,
            help="Adam scales each step by the gradient's usual size, so it wants a lower rate.",
        )
        epochs = number(
            "epochs",
            "Epochs",
            1,
            10_000,
            round(training["epochs"]),
            widget=st.number_input,
            help="Passes over the training speech. The run ends sooner if its minutes are up.",
        )
        minutes = one_of(
            "minutes",
            "Minutes, at most",
            _MINUTES,
            training.get("minutes", 10.0),
            widget=st.select_slider,
            format_func="{:g}".format,
            help="The schedule is squeezed so that the learning rate reaches zero by then.",
        )
    return Design(cell, layers, units, both, features, optimiser, rate, minutes, epochs)
