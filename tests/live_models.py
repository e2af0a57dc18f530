"""Tiny networks with random weights. Streaming must be exact whatever the weights are."""

import json
from dataclasses import asdict

import torch
from safetensors.torch import save_file

from asrcore.language.alphabet import ENGLISH_LETTERS, ENGLISH_PHONES
from asrcore.networks.build import build_front_end, build_network
from asrcore.store import CONFIG, FORMAT_VERSION, WEIGHTS, ModelFolder
from asrcore.training.recipe import read_recipe


def random_model(path, recipe, *settings, alphabet=None):
    recipe = read_recipe(recipe, settings)
    alphabet = alphabet or (ENGLISH_LETTERS if recipe["task"]["kind"] == "ctc" else ENGLISH_PHONES)
    torch.manual_seed(0)
    if recipe["task"]["kind"] == "smoother":
        network = build_network(recipe["network"], inputs=40, outputs=40)
    else:
        network = build_network(
            recipe["network"],
            inputs=build_front_end(recipe["features"]).width,
            outputs=len(alphabet),
        )
    path.mkdir(parents=True)
    # Larger weights make the likeliest label change from frame to frame.
    save_file(
        {k: v * 2 if v.dim() > 1 else v for k, v in network.state_dict().items()}, path / WEIGHTS
    )
    config = {"format_version": FORMAT_VERSION, "recipe": recipe, "run": {"finished": True}}
    config["alphabet"] = asdict(alphabet)
    (path / CONFIG).write_text(json.dumps(config))
    return ModelFolder(path)
