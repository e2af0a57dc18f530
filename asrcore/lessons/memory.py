"""Lesson 2: what the cells of a trained network hold, and how far back its gradient reaches."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from asrcore.errors import InputError
from asrcore.networks.cells import Cell, Lstm, step_by_step
from asrcore.networks.rnn import CtcRnn
from asrcore.recognition.models import model_names
from asrcore.recognition.neural import Array
from asrcore.store import find_model

STEPS_BACK = 60
FADED = 0.01


def plain_rnns(bidirectional: bool) -> list[str]:
    """Return the networks that are built like the paper's six, the user's own among them."""
    names = []
    for name in model_names("ctc"):
        with suppress(InputError, KeyError):
            network = find_model(name).recipe["network"]
            if network["kind"] == "rnn" and network.get("bidirectional", False) == bidirectional:
                names.append(name)
    return names


@dataclass(frozen=True, eq=False)
class Inside:
    """The gates and states of one layer, on one recording."""

    values: dict[str, Array]  # by the letters of the equations, each (steps, units), slowest first
    terms: dict[str, Array]  # likewise, what a step computes on the way and does not keep
    difference: float  # the largest between this layer's output and that of torch's own cell

    @property
    def keeping_gate(self) -> Array | None:
        """An LSTM's forget gate or a GRU's update gate. A simple RNN has none."""
        return self.values.get("f", self.values.get("z"))

    @property
    def liveliest(self) -> int:
        """The unit, among the slower half, whose keeping gate or else whose state varies most."""
        watched = self.values["h"] if self.keeping_gate is None else self.keeping_gate
        return int(watched[:, : watched.shape[1] // 2 + 1].std(axis=0).argmax())

    def half_life(self, unit: int) -> float | None:
        """Return the steps in which a unit's memory halves, or None if no gate keeps it."""
        gate = self.keeping_gate
        if gate is None:
            return None
        return float(np.log(0.5) / np.log(np.clip(gate[:, unit].mean(), 1e-6, 1 - 1e-6)))

    def wires(self, unit: int) -> dict[str, Array]:
        """Return the values on every wire of one unit's cell, each (steps,)."""
        on = {name: value[:, unit] for name, value in (self.values | self.terms).items()}
        for state in {"c", "h"} & on.keys():
            on[f"old {state}"] = np.pad(on[state][:-1], (1, 0))
        if "f" in on:
            on |= {"kept": on["f"] * on["old c"], "new": on["i"] * on["g"]}
            on["tanh c"] = np.tanh(on["c"])
        elif "z" in on:
            on |= {"kept": on["z"] * on["old h"], "new": (1 - on["z"]) * on["ĥ"]}
            on |= {"1 − z": 1 - on["z"], "r Uh": on["r"] * on["Uh"]}
        return on


@torch.no_grad()
def look_inside(network: CtcRnn, features: Array, layer: int) -> Inside:
    """Run the network as it is, then one of its layers again, a step at a time."""
    network = _own_copy(network)
    cell = network.get_submodule(f"layers.{layer}.forwards")
    calls = []
    cell.register_forward_hook(lambda _, inputs, outputs: calls.append((inputs[0], outputs[0])))
    network(torch.from_numpy(features)[None])
    x, fused_output = calls[0]
    cell = step_by_step(cell)
    steps = list(cell.steps(x))
    values = {name: torch.cat([step[name] for step in steps]).numpy() for name in steps[0]}
    terms = _terms(cell, x[0], torch.from_numpy(values["h"]))

    memory = values.get("c", values["h"])
    spread = memory.var(axis=0)
    rate_of_change = (np.diff(memory, axis=0) ** 2).sum(axis=0) / (spread + 1e-9)
    # A ReLU unit that never fires is not slow, and has nothing to show, so it comes last.
    order = np.argsort(np.where(spread > 0, rate_of_change, np.inf))
    difference = float(np.abs(values["h"] - fused_output[0].numpy()).max())
    values, terms = ({key: it[:, order] for key, it in part.items()} for part in (values, terms))
    return Inside(values, terms, difference)


def _terms(cell: Cell, x: Tensor, h: Tensor) -> dict[str, Array]:
    """Return the parts of a cell's equations that its drawing shows, besides gates and states."""
    wx = cell.W(x).split(cell.units, dim=1)
    uh = cell.U(pad(h[:-1], (0, 0, 1, 0))).split(cell.units, dim=1)
    if isinstance(cell, Lstm):
        return {"g": torch.tanh(wx[2] + uh[2]).numpy()}
    return {"Wx": wx[-1].numpy(), "Uh": uh[-1].numpy()}  # a GRU's last rows are its candidate's


def gradient_reach(network: CtcRnn, features: Array, step: int) -> NDArray[np.float64]:
    """Return the gradient of one step's answer at the input 0, 1, 2… steps before it."""
    network, stride = _own_copy(network), network.stride
    first = max(step - STEPS_BACK, 0) * stride
    frames = torch.from_numpy(features[: (step + 1) * stride])[None]
    state = network(frames[:, :first]).state
    x = frames[:, first:].clone().requires_grad_()
    answer = network(x, state=state).heads["letters"][0, -1]
    # The lead over the rest, since the log probability of a sure answer has hardly any gradient.
    ranked = answer.sort(descending=True).values
    (gradient,) = torch.autograd.grad(ranked[0] - ranked[1:].logsumexp(0), x)
    by_step = gradient.double().reshape(-1, stride * x.shape[2])
    sizes = by_step.norm(dim=1).flip(0).numpy()
    return sizes / max(sizes.max(), 1e-300)  # as shares of the largest


def steps_to_fade(reach: NDArray[np.floating]) -> int | None:
    """Return from how many steps back the gradient stays under `FADED`, or None if never."""
    steps = int(np.flatnonzero(reach >= FADED).max(initial=-1)) + 1
    return steps if steps < len(reach) else None


def _own_copy(network: CtcRnn) -> CtcRnn:
    """Copy a network to the CPU: visitors share it, and cuDNN gives no gradient here."""
    return deepcopy(network).cpu()
