"""Start a run from the weights of a trained model, its parent."""

import hashlib

import torch

from asrcore.errors import InputError
from asrcore.store import WEIGHTS, ModelFolder
from asrcore.training.tasks.task import Task


def inherit(task: Task, parent: ModelFolder) -> None:
    """Copy the parent's weights into the task's network, which may have further layers."""
    own, given = task.network.state_dict(), parent.weights()
    for name, weights in given.items():
        if name not in own or own[name].shape != weights.shape:
            raise InputError(f"{parent.name}: its {name} does not fit the recipe's network")
    task.network.load_state_dict({k: torch.from_numpy(v) for k, v in given.items()}, strict=False)
    # What the parent trained on is no fair test of its child either.
    task.trained_on += sorted(parent.trained_on() - set(task.trained_on))


def describe_parent(parent: ModelFolder) -> dict[str, object]:
    """Return what the child's config records of its parent."""
    return {
        "name": parent.name,
        "weights_sha256": hashlib.sha256((parent.path / WEIGHTS).read_bytes()).hexdigest(),
        "hours": parent.config["run"].get("hours"),
    }
