"""A recipe is a TOML file with the tables task, features, network, augmentation and training."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asrcore.errors import InputError

RECIPES = Path(__file__).with_name("recipes")
TABLES = ("task", "features", "network", "augmentation", "training")

Recipe = dict[str, dict[str, Any]]
Settings = dict[str, object]  # the same values, by names such as "network.units"


class RequestedRecipe(Recipe):
    """A recipe that knows which of its values came with asrcore, and which the user chose."""

    def __init__(
        self, tables: Recipe, shipped: str = "", inherited: Settings | None = None
    ) -> None:
        super().__init__(tables)
        self.shipped = shipped  # the name of the shipped recipe that it is or extends, if any
        self.inherited = inherited or {}  # the values of that recipe which nothing has replaced

    @property
    def own_settings(self) -> Settings:
        """Return the values from `--set`, from the user's files, or from changing this dict."""
        return {k: value for k, value in flatten(self).items() if self.inherited.get(k) != value}


@dataclass(frozen=True)
class Training:
    """The `[training]` table."""

    epochs: float = 10.0
    minutes: float = 0.0  # if set, the schedule is squeezed to end within this much training
    stop_after_cpu_minutes: float = 0.0  # if set, only the start of the schedule is run
    optimiser: str = "adamw"  # or "sgd", with Nesterov momentum
    learning_rate: float = 2e-3
    momentum: float = 0.9
    weight_decay: float = 0.01
    warm_up_steps: int = 200
    cool_down: float = 0.5  # the last part of the run, over which the rate falls to zero
    decay: float = 0.0  # Keras's: the rate is divided by 1 + decay * step
    clip: float = 1.0  # the longest gradient allowed
    pull_to_parent: float = 0.0  # the share of the way back to its weights, at each full-rate step
    freeze_batch_norm: bool = False  # keep its statistics, which small batches would spoil
    half_precision: bool = False  # float16 on CUDA; bfloat16 on a processor that has it
    validations_per_epoch: float = 4.0
    checkpoint_seconds: float = 120.0
    seed: int = 1

    def __post_init__(self) -> None:
        if self.optimiser not in ("adamw", "sgd"):
            raise ValueError("the optimiser is adamw or sgd")
        for name in ("epochs", "learning_rate", "clip"):
            if not getattr(self, name):
                raise ValueError(f"{name} must be above zero")
        if self.pull_to_parent >= 1:
            raise ValueError("pull_to_parent must be below 1")

    def rate(self, step: int, progress: float) -> float:
        """Return the learning rate: it warms up, stays level, and falls to zero."""
        warm = min((step + 1) / max(self.warm_up_steps, 1), 1)
        cool = min((1 - progress) / self.cool_down, 1) if self.cool_down else 1
        return self.learning_rate * warm * cool / (1 + self.decay * step)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def flatten(recipe: Recipe) -> Settings:
    return {f"{name}.{k}": value for name, table in recipe.items() for k, value in table.items()}


def unflatten(settings: Settings) -> Recipe:
    recipe: Recipe = {table: {} for table in TABLES}
    for name, value in settings.items():
        table, _, key = name.partition(".")
        recipe[table][key] = value
    return recipe


def read_recipe(name: str | Path, settings: Iterable[str] = ()) -> RequestedRecipe:
    """Return a shipped recipe or a file, with settings such as `network.units=64` applied."""
    recipe = _read(str(name), ())
    for setting in settings:
        key, equals, text = setting.partition("=")
        table, _, key = key.strip().partition(".")
        if not (equals and key and table in TABLES):
            raise InputError(f"--set {setting}: write TABLE.KEY=VALUE; tables: {', '.join(TABLES)}")
        try:
            recipe[table][key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            recipe[table][key] = text  # a bare word or a path
        recipe.inherited.pop(f"{table}.{key}", None)
    return recipe


def _read(name: str, children: tuple[Path, ...]) -> RequestedRecipe:
    path = RECIPES / f"{name}.toml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise InputError(f"{name}: neither a recipe file nor one of {', '.join(recipe_names())}")
    if path in children:
        raise InputError(f"{path}: the recipe extends itself")
    try:
        own = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    parent = str(own.pop("extends", ""))
    for key, table in own.items():
        if key not in TABLES or not isinstance(table, dict):
            raise InputError(f"{path}: {key} is not one of the tables {', '.join(TABLES)}")
    if parent and parent not in recipe_names():
        parent = str((path.parent / parent).resolve())
    base = _read(parent, (*children, path)) if parent else RequestedRecipe({})
    tables = {table: _extend(base.get(table, {}), own.get(table, {})) for table in TABLES}
    if path.parent.samefile(RECIPES):
        return RequestedRecipe(tables, path.stem, flatten(tables))
    inherited = {key: value for key, value in base.inherited.items() if key not in flatten(own)}
    return RequestedRecipe(tables, base.shipped, inherited)


def _extend(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Merge two tables. One that names another kind starts afresh, since its keys differ."""
    return base | own if own.get("kind", base.get("kind")) == base.get("kind") else own
