"""Training runs as curves: what their histories hold, and what each measure means."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from asrcore.corpora.account import abridged
from asrcore.errors import InputError
from asrcore.evaluation.seeds import experiment_of, repeats
from asrcore.files import cached_until_changed
from asrcore.store import ModelFolder, model_paths, open_model

# Label -> the history's column, and what to divide it by.
AXES = {
    "Epochs": ("epoch", 1),
    "Hours of speech": ("hours", 1),
    "Minutes": ("seconds", 60),
    "CPU minutes": ("cpu_seconds", 60),
    "Steps": ("step", 1),
}
SPLITS = {"valid": "validation", "valid-10s": "validation, clips up to 10 s", "train": "training"}
# Losses of different tasks are in different units, so only runs of one task share a plot.
TASKS = {
    "ctc": "Spelling with CTC",
    "frames": "Phonemes of frames",
    "smoother": "Smoothers",
    "next-symbol": "The next phoneme",
}


@dataclass(frozen=True)
class Metric:
    label: str
    meaning: str = ""
    percent: bool = False


METRICS = {
    "cer": Metric("CER", "Wrong, missing and extra characters, per reference character.", True),
    "wer": Metric("WER", "Wrong, missing and extra words, per reference word.", True),
    "transducer_cer": Metric("Transducer CER", "The CER of the transducer's greedy text.", True),
    "transducer_wer": Metric("Transducer WER", "The WER of the transducer's greedy text.", True),
    "loss": Metric(
        "Loss",
        "−ln of the probability given to the truth: per utterance for CTC, "
        "and otherwise per frame or phoneme.",
    ),
    "loss_squared": Metric(
        "Mean squared loss",
        "Each utterance's loss squared, then averaged: our reading of the paper's “MSE”.",
    ),
    "frame_accuracy": Metric("Frame accuracy", "Frames whose likeliest phone is right.", True),
    "speech_frame_accuracy": Metric(
        "Frame accuracy in speech", "Frames whose likeliest phone is right, silence apart.", True
    ),
    "accuracy": Metric("Accuracy", "How often the likeliest phoneme is the right one.", True),
    "perplexity": Metric("Perplexity", "e to the loss: the effective number of choices."),
    "parsing_errors": Metric(
        "Parsing errors", "Missed and false word boundaries, per true boundary.", True
    ),
    "gradient_norm": Metric("Gradient norm", "The length of the gradient, before it is clipped."),
    "learning_rate": Metric("Learning rate", "The size of the optimiser's step."),
}


def metric(name: str) -> Metric:
    return METRICS.get(name) or Metric(name.replace("_", " ").capitalize())


@dataclass(frozen=True, eq=False)
class Curves:
    """One run's training history, or the mean of several that differ only in their seed."""

    folder: ModelFolder
    series: dict[tuple[str, str], pd.DataFrame]  # rows in order, by split and metric
    suffix: str = ""  # tells it from another run of the same name
    seeds: tuple["Curves", ...] = ()  # the runs of a mean, whose series also have a `spread`

    @property
    def first_name(self) -> str:
        """The name of the run, or of a mean's first run."""
        return self.folder.name + self.suffix

    @property
    def name(self) -> str:
        return f"{self.first_name}, {len(self.seeds)} seeds" if self.seeds else self.first_name

    @property
    def facts(self) -> dict:
        return dict(self.folder.config["run"])

    def last(self, split: str, name: str) -> float | None:
        rows = self.series.get((split, name))
        return None if rows is None else float(rows.value.iloc[-1])


@cached_until_changed(128)
def read_curves(path: Path) -> Curves:
    folder = open_model(path)
    history = folder.history()
    numbers = history.columns.difference(["split", "metric"])
    history[numbers] = history[numbers].apply(pd.to_numeric, errors="coerce")
    return Curves(folder, dict(iter(history.dropna().groupby(["split", "metric"]))))  # type: ignore[arg-type]


def all_curves() -> tuple[dict[str, Curves], list[str]]:
    """Return every run by name, ours and the user's, and a line for each damaged folder."""
    found: dict[str, Curves] = {}
    problems = []
    for path in model_paths():
        try:
            run = named_apart(read_curves(path), found)
            found[run.name] = run
        except InputError as error:
            problems.append(str(error))
    return found, problems


def named_apart(run: Curves, others: dict[str, Curves]) -> Curves:
    """Mark a run's name as the user's if a different run has that name already."""
    while run.name in others and others[run.name].folder != run.folder:
        run = replace(run, suffix=f"{run.suffix} (yours)")
    return run


def with_seeds_merged(runs: Iterable[Curves]) -> list[Curves]:
    """Return the runs, with their mean in place of those that differ only in their seed."""
    groups = repeats(runs, lambda run: experiment_of(run.folder))
    return [group[0] if len(group) == 1 else _mean(group) for group in groups]


def _mean(seeds: list[Curves]) -> Curves:
    shared = [key for key in seeds[0].series if all(key in run.series for run in seeds)]
    series = {key: _mean_series([run.series[key] for run in seeds]) for key in shared}
    return replace(seeds[0], series=series, seeds=tuple(seeds))


def _mean_series(series: list[pd.DataFrame]) -> pd.DataFrame:
    """Return the mean of each column, and the standard deviation of the values as `spread`.

    Seeds batch the speech differently, so their steps differ. Each is read at the same shares of
    its own run as the first was measured at.
    """
    shares = [rows.step / max(rows.step.max(), 1) for rows in series]

    def aligned(column: str) -> list[np.ndarray]:
        pairs = zip(shares, series, strict=True)
        return [np.interp(shares[0], share, rows[column]) for share, rows in pairs]

    means = {
        column: np.mean(aligned(column), axis=0) for column in series[0].select_dtypes("number")
    }
    return series[0].assign(**means, spread=np.std(aligned("value"), axis=0, ddof=1))


def long_table(runs: Iterable[Curves], name: str) -> pd.DataFrame:
    """Return every measurement of one metric, for a download."""
    parts = [
        rows.assign(run=run.name)
        for run in runs
        for (_, measured), rows in run.series.items()
        if measured == name
    ]
    return pd.concat(parts) if parts else pd.DataFrame()


def seed_notes(runs: Iterable[Curves], name: str, split: str) -> list[str]:
    """Return a sentence for each mean of several seeds, with its last value and spread."""
    measure, lines = metric(name), []
    scale, unit = (100, "%") if measure.percent else (1, "")
    for run in runs:
        if run.seeds and (split, name) in run.series:
            last = run.series[split, name].iloc[-1]
            lines.append(
                f"{run.name} ends at {scale * last.value:.4g} ± {scale * last.spread:.2g}{unit} "
                f"on {SPLITS[split]}: the mean and standard deviation of "
                f"{abridged([seed.name for seed in run.seeds])}, which differ only in their seed."
            )
    return lines


def facts_table(runs: Iterable[Curves]) -> pd.DataFrame:
    rows = [
        {
            "Run": run.first_name,
            "Parameters": run.facts.get("parameters"),
            "Training hours": round(run.facts.get("hours") or 0, 1) or None,
            "Epochs": run.facts.get("epochs"),
            "Minutes": round(run.facts.get("seconds", 0) / 60, 1),
            "Device": run.facts.get("device"),
            "Finished": bool(run.facts.get("finished")),
        }
        for shown in runs
        for run in shown.seeds or [shown]
    ]
    return pd.DataFrame(rows)
