"""Find training runs that differ only in their seed, and show their scores as one."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from asrcore.evaluation.scores import Scores
from asrcore.store import ModelFolder
from asrcore.training.recipe import Training, flatten

# What a folder records of a run's inputs. Format 1 has "data" where later ones have "fingerprint".
_INPUTS = ("fingerprint", "data", "validation", "parent", "processes")

T = TypeVar("T")


def experiment_of(folder: ModelFolder | None) -> tuple[str, int | None]:
    """Return a hash of all that decided a training run but its seed, and the seed.

    The hash is empty for an unfinished run, which also differs in how long it has trained.
    """
    if folder is None:
        return "", None
    settings, run = flatten(folder.recipe), folder.config["run"]
    seed = settings.pop("training.seed", Training.seed)
    if not (run.get("finished") and isinstance(seed, int)):
        return "", None
    facts = [settings, folder.config.get("alphabet"), [run.get(key) for key in _INPUTS]]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16], seed


def repeats(
    runs: Iterable[T], identify: Callable[[T], tuple[Hashable, int | None]]
) -> list[list[T]]:
    """Group runs by experiment, each in the order of its seeds. `identify` gives those two.

    A run without a seed stands alone. So does a second one with the same seed, which is a copy.
    """
    groups: dict[Hashable, dict[int, T]] = defaultdict(dict)
    for number, run in enumerate(runs):
        experiment, seed = identify(run)
        stands_alone = seed is None or seed in groups.get(experiment, ())
        groups[number if stands_alone else experiment][seed or 0] = run
    return [[by_seed[seed] for seed in sorted(by_seed)] for by_seed in groups.values()]


def merge_seeds(scored: Iterable[Scores]) -> list[Scores]:
    """Return the scores, with the mean in place of those that differ only in their seed."""

    def identify(scores: Scores) -> tuple[Hashable, int | None]:
        system = scores.system
        decoding = (system.decoder, system.changes, system.beam_width, system.language_weight)
        return (system.experiment, decoding, scores.test_key), system.seed

    return [runs[0] if len(runs) == 1 else _mean(runs) for runs in repeats(scored, identify)]


def _mean(runs: list[Scores]) -> Scores:
    """Return each utterance's mean counts. The WER of those is the mean of the runs' WERs."""
    first = runs[0]
    numbers = pd.concat(run.table.set_index("id").select_dtypes("number") for run in runs)
    table = first.table[["id", "speaker"]].join(numbers.groupby("id").mean(), on="id")
    warnings = dict.fromkeys(line for run in runs for line in run.warnings)
    system = replace(first.system, seed=None, runs=len(runs))
    return replace(first, system=system, table=table, warnings=tuple(warnings), runs=tuple(runs))
