"""A GRU's weights as a dictionary of arrays, named as in the notebook's equations."""

import numpy as np
import torch
from torch import Tensor

from asrcore.homework.materials import ctc_model, features_of, recognise
from asrcore.networks.cells import Gru, step_by_step
from asrcore.sound.audio import Recording

Weights = dict[str, np.ndarray]
GATES = "rzh"  # in the order of their rows in `Gru`


def random_gru(inputs: int, units: int, random: np.random.Generator) -> Weights:
    """Return weights that are uniform within ±1 / √units, as torch's are at first."""
    kinds = {"W": (units, inputs), "U": (units, units), "b": (units,)}
    shapes = {f"{kind}_{gate}": shape for kind, shape in kinds.items() for gate in GATES}
    shapes["c_h"] = (units,)
    return {name: random.uniform(-1, 1, shape) / np.sqrt(units) for name, shape in shapes.items()}


def trained_gru(recording: Recording) -> tuple[np.ndarray, Weights]:
    """Return what the first layer of the model `gru` reads, as (steps, inputs), and its weights."""
    model = ctc_model("gru")
    layer = model.network.get_submodule("layers.0.forwards")
    inputs = []
    with layer.register_forward_pre_hook(lambda _, arguments: inputs.append(arguments[0][0])):
        recognise(model, features_of(model, recording))

    cell = step_by_step(layer)
    weights = by_name(*cell.parameters())
    # Torch has two biases in each equation. Those of the gates simply add up.
    inner_r, inner_z, _ = np.split(cell.U.bias.numpy(), len(GATES))
    weights |= {"b_r": weights["b_r"] + inner_r, "b_z": weights["b_z"] + inner_z}
    return inputs[0].double().numpy(), weights


def gru_cell(w: Weights) -> Gru:
    """Return our own cell with these weights, in double precision."""
    units, inputs = w["W_h"].shape
    parts = {
        "W.weight": [w[f"W_{gate}"] for gate in GATES],
        "W.bias": [w[f"b_{gate}"] for gate in GATES],
        "U.weight": [w[f"U_{gate}"] for gate in GATES],
        "U.bias": [np.zeros(2 * units), w["c_h"]],
    }
    cell = Gru(inputs, units).double()
    cell.load_state_dict({name: torch.tensor(np.concatenate(rows)) for name, rows in parts.items()})
    return cell


def by_name(w: Tensor, b: Tensor, u: Tensor, c: Tensor) -> Weights:
    """Split the parameters of a `Gru`, or their gradients. Of `c`, only the candidate's is kept."""
    return {
        f"{kind}_{gate}": block.double().numpy()
        for kind, values in {"W": w, "U": u, "b": b, "c": c}.items()
        for gate, block in zip(GATES, values.chunk(len(GATES)), strict=True)
        if kind != "c" or gate == "h"
    }
