"""Lesson 2: what the cells of a trained network hold, and how far back its gradient reaches."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from asrcore.errors import InputError
from asrcore.networks.cells import step_by_step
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
    difference: float  # the largest between this layer's output and that of torch's own cell

    def half_life(self, unit: int) -> float | None:
        """Return the steps in which a unit's memory halves, or None if no gate keeps it."""
        gate = self.values.get("f", self.values.get("z"))
        if gate is None:
            return None
        return float(np.log(0.5) / np.log(np.clip(gate[:, unit].mean(), 1e-6, 1 - 1e-6)))


@torch.no_grad()
def look_inside(network: CtcRnn, features: Array, layer: int) -> Inside:
    """Run the network as it is, then one of its layers again, a step at a time."""
    network = _own_copy(network)
    cell = network.get_submodule(f"layers.{layer}.forwards")
    calls = []
    cell.register_forward_hook(lambda _, inputs, outputs: calls.append((inputs[0], outputs[0])))
    network(torch.from_numpy(features)[None])
    x, fused_output = calls[0]
    steps = list(step_by_step(cell).steps(x))
    values = {name: torch.cat([step[name] for step in steps]).numpy() for name in steps[0]}

    memory = values.get("c", values["h"])
    spread = memory.var(axis=0)
    rate_of_change = (np.diff(memory, axis=0) ** 2).sum(axis=0) / (spread + 1e-9)
    # A ReLU unit that never fires is not slow, and has nothing to show, so it comes last.
    order = np.argsort(np.where(spread > 0, rate_of_change, np.inf))
    difference = float(np.abs(values["h"] - fused_output[0].numpy()).max())
    return Inside({name: value[:, order] for name, value in values.items()}, difference)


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
