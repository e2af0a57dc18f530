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
    """Networks built like the comparison's six, the user's own among them."""
    names = []
    for name in model_names("ctc"):
        with suppress(InputError, KeyError):
            network = find_model(name).recipe["network"]
            if network["kind"] == "rnn" and network.get("bidirectional", False) == bidirectional:
                names.append(name)
    return names


@dataclass(frozen=True, eq=False)
class Inside:
    """One layer on one recording."""

    values: dict[str, Array]  # by the letters of the equations, each (steps, units), slowest first
    difference: float  # the largest between this layer's output and that of torch's own cell

    def half_life(self, unit: int) -> float | None:
        """Steps in which a memory halves, at the mean of the gate that keeps it, if any does."""
        gate = self.values.get("f", self.values.get("z"))
        if gate is None:
            return None
        return float(np.log(0.5) / np.log(np.clip(gate[:, unit].mean(), 1e-6, 1 - 1e-6)))


@torch.no_grad()
def look_inside(network: CtcRnn, features: Array, layer: int) -> Inside:
    """Run the network as it is, then one of its layers again, a step at a time."""
    network = _own_copy(network)
    cell, seen = network.get_submodule(f"layers.{layer}.forwards"), []
    cell.register_forward_hook(lambda _, given, result: seen.append((given[0], result[0])))
    network(torch.from_numpy(features)[None])
    x, theirs = seen[0]
    steps = list(step_by_step(cell).steps(x))
    values = {name: torch.cat([step[name] for step in steps]).numpy() for name in steps[0]}

    memory = values.get("c", values["h"])
    spread = memory.var(axis=0)
    restlessness = (np.diff(memory, axis=0) ** 2).sum(axis=0) / (spread + 1e-9)
    # A ReLU unit that never fires is not slow, and has nothing to show, so it comes last.
    order = np.argsort(np.where(spread > 0, restlessness, np.inf))
    difference = float(np.abs(values["h"] - theirs[0].numpy()).max())
    return Inside({name: value[:, order] for name, value in values.items()}, difference)


def gradient_reach(network: CtcRnn, features: Array, step: int) -> NDArray[np.float64]:
    """The gradient of one step's answer at the input 0, 1, 2… steps before, over its largest."""
    network, stride = _own_copy(network), network.stride
    first = max(step - STEPS_BACK, 0) * stride
    frames = torch.from_numpy(features[: (step + 1) * stride])[None]
    state = network(frames[:, :first]).state
    x = frames[:, first:].clone().requires_grad_()
    answer = network(x, state=state).heads["letters"][0, -1]
    # The lead over the rest, since the log probability of a sure answer has hardly any gradient.
    ranked = answer.sort(descending=True).values
    (gradient,) = torch.autograd.grad(ranked[0] - ranked[1:].logsumexp(0), x)
    sizes = gradient.double().reshape(-1, stride * x.shape[2]).norm(dim=1).flip(0).numpy()
    return sizes / max(sizes.max(), 1e-300)


def steps_to_fade(reach: NDArray[np.floating]) -> int | None:
    """From how far back the gradient stays under `FADED`. None if it is still above at the end."""
    steps = int(np.flatnonzero(reach >= FADED).max(initial=-1)) + 1
    return steps if steps < len(reach) else None


def _own_copy(network: CtcRnn) -> CtcRnn:
    """Visitors share a loaded network, and cuDNN gives no gradient outside training."""
    return deepcopy(network).cpu()
