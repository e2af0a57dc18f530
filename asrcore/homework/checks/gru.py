"""Check a student's GRU against `networks.cells.Gru`, and its gradients against autograd's."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch

from asrcore.homework.checking import Checks, Function
from asrcore.homework.comparing import Case, Tolerance, compare
from asrcore.homework.gru_weights import GATES, Weights, by_name, gru_cell, random_gru, trained_gru
from asrcore.homework.materials import example_recording

check = Checks()

Array = np.ndarray


class Gates(NamedTuple):
    r: Array
    z: Array


class Deltas(NamedTuple):
    delta_r: Array
    delta_z: Array
    delta_h: Array


class ThroughTime(NamedTuple):
    gradients: Weights
    totals: Array


class Run(NamedTuple):
    """What our cell computes on a sequence. Every array but `dh0` has a row for each step."""

    values: dict[str, Array]  # r, z, ĥ and h
    gradients: Weights
    totals: Array  # the gradient at each state
    dh0: Array


def _run(dhs: Array, xs: Array, h0: Array, w: Weights) -> Run:
    """Run our cell with these weights, and differentiate the loss sum(dhs * states)."""
    cell = gru_cell(w)
    first = torch.tensor(h0[None], requires_grad=True)
    steps = list(cell.steps(torch.tensor(xs[None]), {"h": first}))
    states = [step["h"] for step in steps]
    loss = (torch.cat(states) * torch.tensor(dhs)).sum()
    dh0, *found = torch.autograd.grad(loss, [first, *states, *cell.parameters()])
    return Run(
        {name: torch.cat([step[name] for step in steps]).detach().numpy() for name in steps[0]},
        by_name(*found[len(xs) :]),
        torch.cat(found[: len(xs)]).numpy(),
        dh0[0].numpy(),
    )


def _step(dh: Array, x: Array, h: Array, w: Weights) -> Run:
    return _run(dh[None], x[None], h, w)


def _value(name: str, x: Array, h: Array, w: Weights) -> Array:
    """Return r, z, ĥ or h of one step."""
    return _step(h, x, h, w).values[name][0]


@cache
def _sequences() -> list[Case]:
    """Return cases of (dhs, xs, h0, w): three small random cells, and a trained one on speech."""
    random = np.random.default_rng(3)
    layers = {
        f"a random cell of {inputs} inputs and {units} units": (
            random.normal(size=(steps, inputs)),
            {name: 2 * values for name, values in random_gru(inputs, units, random).items()},
        )
        for steps, inputs, units in [(3, 2, 3), (6, 4, 4), (9, 7, 5)]
    }
    speech, weights = trained_gru(example_recording("morning"))
    layers["the trained model's first layer, on speech"] = speech[10:40], weights
    cases = []
    for description, (xs, w) in layers.items():
        dhs, h0 = random.normal(size=(len(xs), len(w["c_h"]))), random.uniform(-1, 1, len(w["c_h"]))
        cases.append(Case(description, (dhs, xs, h0, w)))
    return cases


def _backward_cases(hint: str = "") -> list[Case]:
    """Return cases of (dh, x, h, w) for one step."""
    return [
        Case(description, (dhs[0], xs[0], h0, w), hint)
        for description, (dhs, xs, h0, w), _ in _sequences()
    ]


def _forward_cases(hint: str = "") -> list[Case]:
    """Return cases of (x, h, w) for one step."""
    return [case._replace(arguments=case.arguments[1:]) for case in _backward_cases(hint)]


def _changing(ours: Function, change: Function) -> Function:
    """Return `ours`, with some of its weights replaced by those that `change` makes of them."""
    return lambda x, h, w: ours(x, h, w | change(w))


def _transposed(w: Weights) -> Weights:
    return {name: values.T for name, values in w.items() if name.startswith("U")}


def _without_biases(w: Weights) -> Weights:
    return {name: 0 * values for name, values in w.items() if name.startswith("b")}


_TRANSPOSED = "A matrix is the wrong way round: `h @ U` is not `U @ h`."
_NO_BIAS = "A bias is missing."


@check.exercise
def gates(student: Function) -> str:
    def ours(x: Array, h: Array, w: Weights) -> Gates:
        return Gates(_value("r", x, h, w), _value("z", x, h, w))

    mistakes: dict[str, Function] = {
        "The two gates have changed places.": lambda x, h, w: Gates(*ours(x, h, w)[::-1]),
        _TRANSPOSED: _changing(ours, _transposed),
        _NO_BIAS: _changing(ours, _without_biases),
    }
    return compare(student, ours, _forward_cases("A gate lies between 0 and 1."), mistakes)


@check.exercise
def candidate(student: Function) -> str:
    ours = partial(_value, "ĥ")

    def reading(past: Function) -> Function:
        """Return a candidate that takes `past(r, h, U, c)` from the old state."""
        return lambda x, h, w: np.tanh(
            w["W_h"] @ x + w["b_h"] + past(_value("r", x, h, w), h, w["U_h"], w["c_h"])
        )

    too_early = (
        "Your reset gate acts before the matrix, as in the GRU's first paper. "
        "Torch's acts later, and so does ours."
    )
    mistakes: dict[str, Function] = {
        too_early: reading(lambda r, h, u, c: u @ (r * h) + c),
        f"{too_early} Mind `c_h` too.": reading(lambda r, h, u, c: u @ (r * h)),
        "`c_h` is not where the equation has it.": reading(lambda r, h, u, c: r * (u @ h) + c),
        "`c_h` is missing.": reading(lambda r, h, u, c: r * (u @ h)),
        "The reset gate does nothing in your candidate.": reading(lambda r, h, u, c: u @ h + c),
        _TRANSPOSED: reading(lambda r, h, u, c: r * (h @ u + c)),
    }
    return compare(student, ours, _forward_cases("A candidate lies between −1 and 1."), mistakes)


@check.exercise
def gru_step(student: Function) -> str:
    def mixing(mix: Function) -> Function:
        return lambda x, h, w: mix(h, *(_value(name, x, h, w) for name in "rzĥ"))

    mistakes: dict[str, Function] = {
        "Some books write it your way. Here, what does a unit do when its `z` is 1?": (
            mixing(lambda h, r, z, new: (1 - z) * h + z * new)
        ),
        "The wrong gate does the mixing.": mixing(lambda h, r, z, new: r * h + (1 - r) * new),
    }
    return compare(student, partial(_value, "h"), _forward_cases(), mistakes)


@check.exercise
def gru_states(student: Function) -> str:
    def ours(xs: Array, h0: Array, w: Weights) -> Array:
        return _run(np.zeros((len(xs), len(h0))), xs, h0, w).values["h"]

    mistakes: dict[str, Function] = {
        "Every step starts from `h0`, so nothing is remembered.": (
            lambda xs, h0, w: np.array([_value("h", x, h0, w) for x in xs])
        ),
        "Leave `h0` itself out.": lambda xs, h0, w: np.vstack([h0, ours(xs, h0, w)]),
        "The first step starts from `h0`, which need not be zero.": (
            lambda xs, h0, w: ours(xs, 0 * h0, w)
        ),
        "Return the state after every step, not only the last.": (
            lambda xs, h0, w: ours(xs, h0, w)[-1]
        ),
    }
    cases = [case._replace(arguments=case.arguments[1:]) for case in _sequences()]
    return compare(student, ours, cases, mistakes)


@check.exercise
def numerical_gradient(student: Function) -> str:
    def cubes(point: Array) -> float:
        return float((point**3).sum())

    dh, x, h, w = _backward_cases()[0].arguments

    def loss(point: Array) -> float:
        return float(dh @ _value("h", x, point, w))

    def ours(function: Function, point: Array, epsilon: float) -> Array:
        # A central difference of a cube is off by exactly epsilon squared.
        return 3 * point**2 + epsilon**2 if function is cubes else _step(dh, x, point, w).dh0

    hint = "Move one entry at a time, and put it back before you move the next."
    cases = [
        Case("a sum of cubes at [1, 2], with an epsilon of 0.1", (cubes, np.array([1.0, 2]), 0.1)),
        Case("a sum of the cubes of a matrix", (cubes, np.arange(6.0).reshape(2, 3), 0.01)),
        Case("a loss on our GRU's step", (loss, h, 1e-5)),
    ]
    mistakes: dict[str, Function] = {
        "How far apart are your two points?": lambda function, point, epsilon: (
            2 * ours(function, point, epsilon)
        ),
        "You step to one side only, which is far less exact.": lambda function, point, epsilon: (
            ours(function, point, epsilon) + 3 * point * epsilon
        ),
    }
    cases = [case._replace(hint=hint) for case in cases]
    return compare(student, ours, cases, mistakes, Tolerance(1e-3, 1e-4))


def _deltas(dh: Array, x: Array, h: Array, w: Weights) -> Deltas:
    # A bias is added straight to its sum, so it has the sum's gradient.
    gradients = _step(dh, x, h, w).gradients
    return Deltas(*(gradients[f"b_{gate}"] for gate in GATES))


@check.exercise
def deltas(student: Function) -> str:
    def scaled(factors: Function) -> Function:
        """Return deltas that are off by the three factors of `factors(r, z, ĥ, h, w)`."""

        def mistake(dh: Array, x: Array, h: Array, w: Weights) -> Deltas:
            found = factors(*(_value(name, x, h, w) for name in "rzĥ"), h, w)
            return Deltas(*map(np.multiply, _deltas(dh, x, h, w), found))

        return mistake

    mistakes: dict[str, Function] = {
        "Those stop at the gates' outputs. Go on through the sigmoids.": scaled(
            lambda r, z, new, h, w: (1 / (r - r**2), 1 / (z - z**2), 1)
        ),
        "The slope of the tanh is missing.": scaled(
            lambda r, z, new, h, w: (1 / (1 - new**2), 1, 1 / (1 - new**2))
        ),
        "`z` appears twice in the new state, and both places count.": scaled(
            lambda r, z, new, h, w: (1, h / (h - new), 1)
        ),
        "When `z` grows, which of the two does the new state move towards?": scaled(
            lambda r, z, new, h, w: (1, -1, 1)
        ),
        "What exactly does `r` multiply? Your version lacks a part of it.": scaled(
            lambda r, z, new, h, w: (1 - w["c_h"] / (w["U_h"] @ h + w["c_h"]), 1, 1)
        ),
        "How much of the candidate reaches the new state?": scaled(
            lambda r, z, new, h, w: (1 / (1 - z), 1, 1 / (1 - z))
        ),
    }
    hint = "Get `delta_h` right first, since `delta_r` is made from it."
    return compare(student, _deltas, _backward_cases(hint), mistakes)


@check.exercise
def state_gradient(student: Function) -> str:
    def off_by(error: Function) -> Function:
        """Return our gradient plus `error(dh, r, z, deltas, w)`."""

        def mistake(dh: Array, x: Array, h: Array, w: Weights) -> Array:
            r, z = _value("r", x, h, w), _value("z", x, h, w)
            return _step(dh, x, h, w).dh0 + error(dh, r, z, _deltas(dh, x, h, w), w)

        return mistake

    def untransposed(dh: Array, r: Array, z: Array, d: Deltas, w: Weights) -> Array:
        sums = zip(GATES, (d.delta_r, d.delta_z, r * d.delta_h), strict=True)
        return np.sum([(w[f"U_{gate}"] - w[f"U_{gate}"].T) @ delta for gate, delta in sums], axis=0)

    mistakes: dict[str, Function] = {
        "One way is missing: the one that passes through no matrix at all.": off_by(
            lambda dh, r, z, d, w: -z * dh
        ),
        "The gates read the old state too.": off_by(
            lambda dh, r, z, d, w: -d.delta_r @ w["U_r"] - d.delta_z @ w["U_z"]
        ),
        "The reset gate scales what the candidate reads, and so its gradient too.": off_by(
            lambda dh, r, z, d, w: ((1 - r) * d.delta_h) @ w["U_h"]
        ),
        "The reset gate is on the wrong side of the matrix. Undo the last operation first.": off_by(
            lambda dh, r, z, d, w: r * (d.delta_h @ w["U_h"]) - (r * d.delta_h) @ w["U_h"]
        ),
        "Going backwards, a matrix is transposed.": off_by(untransposed),
    }
    cases = _backward_cases("The old state appears four times in the equations.")
    return compare(student, lambda *step: _step(*step).dh0, cases, mistakes)


@check.exercise
def weight_gradients(student: Function) -> str:
    def ours(dh: Array, x: Array, h: Array, w: Weights) -> Weights:
        return _step(dh, x, h, w).gradients

    def ungated(*names: str) -> Function:
        def mistake(dh: Array, x: Array, h: Array, w: Weights) -> Weights:
            right, r = ours(dh, x, h, w), _value("r", x, h, w)
            return right | {name: (right[name].T / r).T for name in names}

        return mistake

    mistakes = {
        "Two of the weights stand behind the reset gate.": ungated("U_h", "c_h"),
        "`U_h` stands behind the reset gate.": ungated("U_h"),
        "`c_h` stands behind the reset gate.": ungated("c_h"),
    }
    cases = _backward_cases("A matrix has a row for each delta, and a column for each input.")
    return compare(student, ours, cases, mistakes)


def _faulty_loop(dhs: Array, xs: Array, h0: Array, w: Weights, fault: str) -> ThroughTime:
    """Backpropagate with one fault: "no carry", "no sum", "late state" or "last loss only"."""
    states = np.vstack([h0, _run(dhs, xs, h0, w).values["h"]])
    gradients = {name: np.zeros_like(values) for name, values in w.items()}
    totals, carried = np.zeros_like(dhs), np.zeros_like(h0)
    for t in reversed(range(len(xs))):
        is_ignored = fault == "last loss only" and t < len(xs) - 1
        totals[t] = (0 if is_ignored else dhs[t]) + (0 if fault == "no carry" else carried)
        step = _step(totals[t], xs[t], states[t + 1 if fault == "late state" else t], w)
        carried = step.dh0
        for name, values in step.gradients.items():
            gradients[name] = values + (0 if fault == "no sum" else gradients[name])
    return ThroughTime(gradients, totals)


@check.exercise
def backpropagate(student: Function) -> str:
    def ours(dhs: Array, xs: Array, h0: Array, w: Weights) -> ThroughTime:
        run = _run(dhs, xs, h0, w)
        return ThroughTime(run.gradients, run.totals)

    faults = {
        "Nothing flows from one step to the step before it.": "no carry",
        "All steps share the weights, but only one step's gradient is left in yours.": "no sum",
        "A step's gradients need the state from before that step.": "late state",
        "Every state has a loss of its own, not only the last.": "last loss only",
    }
    mistakes = {hint: partial(_faulty_loop, fault=fault) for hint, fault in faults.items()}
    cases = [case._replace(hint="Start at the last step.") for case in _sequences()]
    return compare(student, ours, cases, mistakes)
