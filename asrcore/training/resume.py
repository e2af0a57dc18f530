"""Decide whether a request continues the run that its folder holds, and by which recipe."""

import json
import math
from pathlib import Path

from asrcore.corpora.corpus import AUDIO_KEY
from asrcore.errors import InputError
from asrcore.language.alphabet import Alphabet
from asrcore.store import CONFIG, ModelFolder
from asrcore.training.checkpoint import SKIPPED, Run
from asrcore.training.recipe import Recipe, RequestedRecipe, Settings, flatten, unflatten

# These may differ when a run resumes; any other change would make it a different run.
FREE_SETTINGS = (
    "training.epochs",
    "training.minutes",
    "training.stop_after_cpu_minutes",
    "training.checkpoint_seconds",
    "training.validations_per_epoch",
    "augmentation.noise_folder",
    "augmentation.room_folder",
    "task.alignments",
)
# Folders of format 1 do not name their recipe, so it is recognised by what it then held.
FORMAT_1_RECIPES = Path(__file__).with_name("format-1-recipes.json")


def find_saved_run(out: Path) -> ModelFolder | None:
    """Return the run in `out`, if there is one. Refuse a folder that a new run would spoil."""
    if (out / CONFIG).exists():
        return ModelFolder(out)
    if any(path.suffix in (".safetensors", ".gz") for path in out.iterdir()):
        raise InputError(f"{out}: holds a model without its {CONFIG}; choose another --out")
    return None


def recipe_to_resume(saved: ModelFolder, request: RequestedRecipe) -> Recipe:
    """Return the recipe that the saved run goes on with, or refuse a request for another run.

    Shipped recipes change between releases. So if the request names the one that the run began
    from, the saved recipe stands in for it, and only the user's own settings are compared.
    """
    old, new = flatten(saved.recipe), flatten(request)
    if _began_from_same_recipe(saved, request):
        new = old | request.own_settings
    free = () if saved.config["run"].get("finished") else FREE_SETTINGS
    if changed := [key for key in differences(old, new) if key not in free]:
        raise InputError(
            f"{saved.path}: holds a run with another {changed[0]}; choose another --out"
        )
    return unflatten(new)


def language_to_resume(saved: ModelFolder, language: str | None) -> str:
    """Return the saved run's language, or refuse a request for another."""
    own = Alphabet.of(saved).language
    if language not in (None, own):
        raise InputError(f"{saved.path}: holds a run in the language {own}; choose another --out")
    return own


def check_same_inputs(saved: ModelFolder, run: Run) -> None:
    """Refuse to continue a run from another parent, or on other audio, text or labels."""
    facts = saved.config["run"]
    if facts.get("parent") != run.facts.get("parent"):
        raise InputError(f"{saved.path}: holds a run with another parent; choose another --out")
    if "fingerprint" in facts:
        same_data = facts["fingerprint"] == run.task.fingerprint
    else:
        same_data = _same_names_and_size(saved, run)
    if not same_data:
        raise InputError(f"{saved.path}: holds a run on other training data; choose another --out")


def differences(old: Settings, new: Settings) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]


def _began_from_same_recipe(saved: ModelFolder, request: RequestedRecipe) -> bool:
    if not request.shipped:
        return False
    if saved.config["format_version"] > 1:
        return bool(saved.config["run"].get("shipped_recipe") == request.shipped)
    released: Settings = json.loads(FORMAT_1_RECIPES.read_bytes()).get(request.shipped, {})
    old = flatten(saved.recipe)
    # A recipe file that names another `kind` drops that table's inherited keys.
    kept = old.keys() | flatten(request).keys()
    expected = {key: value for key, value in released.items() if key in kept}
    # A contradicting setting is left for the caller to find, so that it is the one named.
    return set(differences(old, expected)) <= {*FREE_SETTINGS, *request.own_settings}


def _same_names_and_size(saved: ModelFolder, run: Run) -> bool:
    """Compare data by all that format 1 recorded of it: the ids, and the hours or words."""
    ids = {key for key in run.task.trained_on if not key.startswith(AUDIO_KEY)}
    if new_ids := ids - saved.trained_on():
        # A newer release may be able to read what an older one had to skip.
        listed = saved.path / SKIPPED
        lines = listed.read_text(encoding="utf-8").splitlines() if listed.exists() else []
        return new_ids <= {line.partition("\t")[0] for line in lines}
    old, new = saved.config["run"], run.facts
    # Sizes need not be equal, since reading audio and normalising text may have changed a little.
    return old.get("utterances") == new.get("utterances") and all(
        math.isclose(old.get(size, 0), new.get(size, 0), rel_tol=0.01, abs_tol=1.5e-4)
        for size in ("hours", "text_words")
    )
