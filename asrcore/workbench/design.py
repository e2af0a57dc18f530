"""Turn the Workbench's choices into the arguments of `asrcore train`."""

from dataclasses import dataclass
from pathlib import Path

from asrcore.training.recipe import Settings, flatten, read_recipe

FEATURES: dict[str, Settings] = {
    "26 MFCCs": {"features.kind": "mfcc", "features.coefficients": 26},
    "13 MFCCs": {"features.kind": "mfcc", "features.coefficients": 13},
    "40 log-mel bands": {"features.kind": "log-mel"},
}


@dataclass(frozen=True)
class Design:
    cell: str
    layers: int
    units: int
    bidirectional: bool
    features: str  # one of FEATURES
    optimiser: str
    learning_rate: float
    minutes: float
    epochs: float

    def settings(self) -> Settings:
        return FEATURES[self.features] | {
            "network.cell": self.cell,
            "network.layers": self.layers,
            "network.units": self.units,
            "network.bidirectional": self.bidirectional,
            "training.optimiser": self.optimiser,
            "training.learning_rate": self.learning_rate,
            "training.epochs": self.epochs,
            "training.minutes": self.minutes,
        }


@dataclass(frozen=True)
class Material:
    """What to train on, and the recipe that suits it."""

    recipe: str
    train: Path
    valid: Path
    utterances: int = 0

    def settings(self) -> Settings:
        if self.recipe == "phrases":
            return {}
        # Small batches and frequent, quick validations, so that curves grow as one watches.
        return {
            "task.batch_seconds": 60,
            "task.validation_clips": 60,
            "training.warm_up_steps": 50,
            "training.validations_per_epoch": max(self.utterances // 200, 1),
            "training.checkpoint_seconds": 30,
        }


def train_arguments(design: Design, material: Material, out: Path) -> list[str]:
    """Return the command's arguments, with a `--set` for each choice that the recipe lacks."""
    recipe = flatten(read_recipe(material.recipe))
    arguments = ["train", material.recipe, "--train", str(material.train)]
    arguments += ["--valid", str(material.valid), "--out", str(out)]
    for name, value in (design.settings() | material.settings()).items():
        if recipe.get(name) != value:
            arguments += ["--set", f"{name}={str(value).lower()}"]
    return arguments
