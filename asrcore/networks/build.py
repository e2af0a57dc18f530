"""Turn the tables of a recipe into modules."""

from collections.abc import Callable, Mapping
from inspect import signature
from pkgutil import resolve_name
from typing import Any, TypeVar

import torch
from torch import nn

from asrcore.errors import InputError
from asrcore.registry import front_end_kind, network_kind
from asrcore.sound.features import SpeechFrontEnd
from asrcore.store import WEIGHTS, ModelFolder

SIGNED_SETTINGS = ("gate_bias",)  # every other number of a recipe is a size, a rate or a chance

T = TypeVar("T")


def build_front_end(table: Mapping[str, Any]) -> SpeechFrontEnd:
    front_end = from_table(resolve_name(front_end_kind(table).module), "features", table)
    return expect(front_end, SpeechFrontEnd)


def build_network(table: Mapping[str, Any], **sizes: int) -> nn.Module:
    """Return a new network. `sizes` are its `inputs` and `outputs`, which no recipe sets."""
    settings = {key: value for key, value in table.items() if key != "kind"}
    return from_table(resolve_name(network_kind(table).module), "network", settings | sizes)


def load_network(folder: ModelFolder, device: torch.device, **sizes: int) -> nn.Module:
    """Return the trained network of a model folder, ready to run."""
    network = build_network(folder.recipe["network"], **sizes)
    try:
        network.load_state_dict({k: torch.from_numpy(v) for k, v in folder.weights().items()})
    except RuntimeError as error:
        raise InputError(f"{folder.path}: {WEIGHTS} does not fit the recipe") from error
    return network.to(device).eval().requires_grad_(False)


def expect(module: nn.Module, kind: type[T]) -> T:
    """Return the module as the kind that its user needs, or refuse the recipe that named it."""
    if not isinstance(module, kind):
        raise InputError(f"the recipe needs a {kind.__name__}, not a {type(module).__name__}")
    return module


def from_table(make: Callable[..., T], section: str, table: Mapping[str, Any]) -> T:
    """Call `make` with a recipe's table, naming any setting that it cannot take."""
    parameters = signature(make).parameters
    for key, value in table.items():
        if key not in parameters:
            raise InputError(f"{section}.{key}: no such setting; try {', '.join(parameters)}")
        wanted = type(parameters[key].default)
        if wanted in (bool, int, float, str):
            if type(value) is not wanted and (wanted, type(value)) != (float, int):
                raise InputError(f"{section}.{key}: expected {wanted.__name__}, got {value!r}")
            if wanted is not str and not (value >= 0 or key in SIGNED_SETTINGS):
                raise InputError(f"{section}.{key}: cannot be {value}")
    try:
        return make(**table)
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"{section}: {error}") from error
