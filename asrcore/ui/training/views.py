"""The views of the Training page."""

from pathlib import Path

import streamlit as st

from asrcore.decoding.greedy import greedy_text
from asrcore.errors import InputError
from asrcore.figures import ctc_panels
from asrcore.figures.curves import curves, race_curves
from asrcore.figures.panels import waveform
from asrcore.figures.timeline import time_axis
from asrcore.store import EXAMPLE
from asrcore.studies import comparison, training_replay
from asrcore.studies.training_curves import (
    AXES,
    METRICS,
    SPLITS,
    TASKS,
    Curves,
    facts_table,
    long_table,
    metric,
    named_apart,
    read_curves,
    seed_notes,
    with_seeds_merged,
)
from asrcore.ui.shared import choices, controls
from asrcore.ui.shared.choices import Scope
from asrcore.ui.shared.control_bar import control_bar
from asrcore.ui.shared.output import chart, download_csv, rounded_table
from asrcore.ui.shared.player import player
from asrcore.ui.shared.text import plain, show_error, word_diff
from asrcore.ui.shared.visitors import is_host

Runs = dict[str, Curves]

_BADGES = {
    comparison.HOLDS: ":green-badge[:material/check: Holds]",
    comparison.FAILS: ":orange-badge[:material/close: Does not hold]",
    comparison.UNSETTLED: ":gray-badge[:material/balance: Too close to call]",
}
_RECIPES = (
    "The same layers, speech and processor, trained two ways.  \n"
    "**The paper's recipe**: SGD with Nesterov momentum, ten utterances a batch, and an output "
    "every 10 ms.  \n**Ours**: AdamW, two minutes of speech a batch, an output every 30 ms, "
    "augmentation, and outputs that start at each symbol's frequency."
)


def show_curves(runs: Runs) -> None:
    chosen = _choose_runs(runs)
    measured = {name: None for run in chosen for _, name in run.series}
    names = [name for name in METRICS | measured if name in measured]
    if names:
        _show_measure(chosen, names)
    else:
        st.info("Choose a run. A new one has curves from its first validation on.")
    if is_host():
        where = "The `--out` folder of `asrcore train`. Runs in `~/.asrcore/models` are listed."
        controls.text("run-folder", "Add a run's folder", help=where)


def _show_measure(chosen: list[Curves], names: list[str]) -> None:
    with control_bar(3):
        name = controls.one_of(
            "measure", "Measure", names, format_func=lambda name: metric(name).label
        )
        axis = controls.one_of(
            "against", "Against", [a for a in AXES if _has_axis(chosen, AXES[a][0])]
        )
        smoothing = controls.number("smoothing", "Smoothing", 0.0, 0.9, 0.0, 0.1, format="%.1f")
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        present = [split for split in SPLITS if any((split, name) in r.series for r in chosen)]
        splits = controls.any_of(
            "on",
            "On",
            present,
            present[:1],
            widget=controls.pills,
            format_func=SPLITS.__getitem__,
            wrap=True,
        )
        logarithmic = controls.toggle("logarithmic", "Logarithmic scale", True)
        if any(run.seeds for run in chosen) and controls.toggle("seeds-apart", "Each seed apart"):
            chosen = [seed for run in chosen for seed in run.seeds or [run]]
    splits = [split for split in present if split in splits]
    figure = curves(chosen, name, splits, axis, logarithmic, smoothing)
    chart(figure, "curves", name=f"{name} against {axis.lower()}")
    for note in seed_notes(chosen, name, splits[0]) if splits else ():
        st.caption(plain(note))
    lines = zip(("Solid", "Dotted", "Dashed"), splits, strict=False)
    st.caption(
        f"**{plain(metric(name).label)}**: {metric(name).meaning} "
        + " ".join(f"{line}: {SPLITS[split]}." for line, split in lines)
        + " Minutes count training steps only, and CPU minutes leave out a GPU's work. Most"
        " shipped runs shared a GPU, so compare them by epochs or hours of speech."
    )
    download_csv(lambda: long_table(chosen, name), f"{name}-curves", label="Curves as CSV")
    rounded_table(facts_table(chosen), "training-runs", height="content", placeholder="")


def _has_axis(runs: list[Curves], column: str) -> bool:
    """Return whether any run recorded this column. A run on text has no hours of speech."""
    return column == "step" or any(rows[column].any() for r in runs for rows in r.series.values())


def _choose_runs(runs: Runs) -> list[Curves]:
    added = []
    if is_host() and (path := choices.chosen("run-folder", "").strip(" \"'")):
        try:
            run = named_apart(read_curves(Path(path).expanduser().resolve()), runs)
            runs, added = runs | {run.name: run}, [run.name]
        except InputError as error:
            show_error(error)
    present = {run.folder.task: None for run in runs.values()}
    tasks = [task for task in TASKS | present if task in present]
    first = runs[added[0]].folder.task if added else None
    left, right = st.columns([1, 3], gap="medium")
    task = controls.one_of(
        "task",
        "Task",
        tasks,
        first,
        widget=left.selectbox,
        format_func=lambda task: TASKS.get(task, task),
    )
    merged = with_seeds_merged(run for run in runs.values() if run.folder.task == task)
    offered = {run.first_name: run for run in merged}
    first_names = {seed.name: run.first_name for run in merged for seed in run.seeds or [run]}
    usual = [first_names[name] for name in (*comparison.PUBLISHED, *added) if name in first_names]
    chosen = controls.any_of(
        "runs",
        "Runs",
        list(offered),
        list(dict.fromkeys(usual or offered)),
        widget=right.multiselect,
        wrap=True,
        scope=Scope(" ".join([task, *added])),  # a new folder joins the usual runs
        format_func=lambda name: offered[name].name,
    )
    return [offered[name] for name in chosen]


def show_conclusions(experiment: comparison.Experiment) -> None:
    st.subheader("Which of the paper's conclusions hold?", anchor=False)
    conclusions = experiment.conclusions()
    for row in (conclusions[:3], conclusions[3:]):
        for cell, conclusion in zip(st.columns(3, border=True), row, strict=True):
            claim = f"**{conclusion.claim}**"
            cell.markdown(f"{_BADGES[conclusion.verdict]}  \n{claim}  \n{conclusion.evidence}")
    st.caption(experiment.rule())

    st.subheader("Its table beside ours", anchor=False)
    rounded_table(experiment.validation_table(), "validation-beside-the-paper", height="content")
    rounded_table(experiment.training_table(), "training-beside-the-paper", height="content")
    st.caption(
        f"{experiment.differences()} **Loss** is the CTC loss: −ln of the probability given to the "
        "true letters, per utterance. **CER** and **WER** are character and word errors per "
        "reference character or word, decoded greedily."
    )


def show_paper_plots(runs: Runs) -> None:
    st.subheader("Its four plots, from our runs", anchor=False)
    six = [runs[name] for name in comparison.PUBLISHED if name in runs]
    for name in ("loss", "loss_squared"):
        for cell, split in zip(st.columns(2), ("train", "valid"), strict=True):
            title = f"{SPLITS[split].capitalize()} {metric(name).label.lower()}"
            with cell:
                chart(curves(six, name, [split], height=330, title=title), key=f"{split}-{name}")
    st.caption(
        f"{METRICS['loss_squared'].meaning} The validation curves are of a fixed part of "
        "dev-clean, so they end near the table's figures, not on them."
    )


def show_recipes(runs: Runs) -> None:
    race = comparison.recipe_race(runs)
    if race.empty:
        st.info("The runs of the two recipes are missing.")
        return
    st.markdown(_RECIPES)
    axis = controls.one_of(
        "race", "Against", ["CPU minutes", "Hours of speech"], widget=controls.buttons
    )
    for side, cell, goal in zip(st.columns(2), race.Cell, race["Loss reached"], strict=False):
        with side:
            st.subheader(cell.upper(), anchor=False)
            chart(
                race_curves([runs[name] for name in comparison.RECIPE_RUNS[cell]], goal, axis), cell
            )
    rounded_table(race, "time-to-reach-a-loss-by-recipe", placeholder="not reached")
    st.caption(
        "*Loss reached* is the lowest validation loss (CTC, per utterance) that the paper's recipe "
        "got to in its time. The other columns say when each run was first measured at or below it."
        " Each recipe ran once, and the first, far higher losses are off the top of the plots."
    )


def show_replay(runs: Runs) -> None:
    names = [
        name
        for name, run in runs.items()
        if run.folder.task == "ctc" and (run.folder.path / EXAMPLE).exists()
    ]
    if not names:
        st.info("No run has kept its example clip's posteriors yet.")
        return
    bar = control_bar(2)
    run = runs[controls.one_of("network", "Network", names, "bigru", widget=bar.selectbox)]
    kept = training_replay.snapshots(run)
    steps = list(kept)
    options = steps if len(steps) > 1 else steps * 2  # a slider needs two ends
    step = controls.one_of("step", "Training step", options, widget=bar.select_slider)
    emissions = kept[step]
    clip, reference = training_replay.example_clip()
    phase = training_replay.phase(emissions)
    onward = "Move the slider to train on." if step < steps[-1] else ""
    st.markdown(f"**{phase}.** {training_replay.PHASES[phase]} {onward}")
    word_diff(reference, greedy_text(emissions.log_probs, emissions.alphabet))
    panels = [
        waveform(clip.samples),
        ctc_panels.posteriors(emissions, note=f"after {step:,} steps"),
    ]
    figure = time_axis([*panels, ctc_panels.best_path(emissions)], clip.duration)
    player(clip, figure, f"{run.name} step {step}")
