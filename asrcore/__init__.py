"""See how recurrent networks recognise speech.

    asrcore.load("bigru").transcribe("hello.wav")

Each function imports what it needs when it is called, so that importing asrcore is instant.
"""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from pathlib import Path

    from asrcore.corpora.corpus import Corpus
    from asrcore.evaluation.outcome import Evaluation
    from asrcore.evaluation.settings import Values
    from asrcore.recognition.interfaces import Recogniser
    from asrcore.sound.audio import Recording
    from asrcore.store import ModelFolder

    Model = str | Path | ModelFolder | Recogniser

__all__ = ["evaluate", "load", "read_audio", "train"]


def load(
    model: str | Path | ModelFolder | None = None,
    device: str | None = None,
    language: str | None = None,
) -> Recogniser:
    """Load the model with this name, in this folder or at OWNER/NAME, or else the default one.

    `language` tells an outside model what to write. Our own networks remember theirs.
    """
    from asrcore.recognition.models import load_recogniser
    from asrcore.store import ModelFolder

    return load_recogniser(
        model.path if isinstance(model, ModelFolder) else model, device, language
    )


def read_audio(source: str | Path | bytes) -> Recording:
    """Read a file of any common audio or video format, or its bytes, as mono sound at 16 kHz."""
    from asrcore.sound.audio import as_recording

    return as_recording(source)


def evaluate(
    models: Model | Sequence[Model] | None,
    corpus: str | Path | Corpus,
    *,
    hypotheses: str | Path | Sequence[str | Path] = (),
    by: str | Sequence[str] = (),
    language: str | None = None,
    noise: Values[float] = None,
    decoder: Values[str] = None,
    beam_width: Values[int] = None,
    language_weight: Values[float] = None,
    language_model: Values[str | Path] = None,
    n_best: Values[int] = None,
    words: Values[str] = None,
    columns: Mapping[str, str] | None = None,
    device: str | None = None,
) -> Evaluation:
    """Score models and files of transcripts on a corpus, as `asrcore evaluate` does.

    Several values for `noise` or for a decoding option make a sweep. None among them stands for no
    noise, or for the model's own value. `by` names columns of the corpus, or "length".
    """
    from pathlib import Path

    from asrcore.corpora.corpus import Corpus
    from asrcore.corpora.layouts import read_corpus
    from asrcore.errors import InputError
    from asrcore.evaluation.progress import progress_bars
    from asrcore.evaluation.run import evaluate_systems
    from asrcore.evaluation.settings import each, sweep
    from asrcore.recognition.models import default_model

    settings = sweep(
        decoder=decoder,
        noise=noise,
        beam_width=beam_width,
        language_weight=language_weight,
        language_model=language_model,
        n_best=n_best,
        words=words,
    )
    files = [Path(file) for file in each(hypotheses) if file]
    loaded = dict(_named(model) for model in each(models) if model)
    if not (loaded or files):
        loaded[default_model()] = None
    if not isinstance(corpus, Corpus):
        corpus = read_corpus(corpus, "test", columns)
    with progress_bars(pace=2) as progress:
        evaluation = evaluate_systems(
            corpus,
            list(loaded),
            files,
            settings=settings,
            language=language,
            by=[column for column in each(by) if column],
            progress=progress,
            device=device,
            load=loaded.get,
            columns=columns,
        )
    if not evaluation.results:
        raise InputError(evaluation.failures[0])
    for line in (*evaluation.failures, *evaluation.warnings):
        warnings.warn(line, stacklevel=2)
    return evaluation


def train(
    recipe: str | Path,
    train: str | Path | Sequence[str | Path],
    valid: str | Path,
    out: str | Path,
    *,
    settings: Mapping[str, object] | None = None,
    parent: Model | None = None,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    device: str | None = None,
) -> ModelFolder:
    """Train a network into the folder `out`, or resume the run there, as `asrcore train` does.

    `settings` changes the recipe, as in `{"network.units": 64}`. `parent` is the model to start
    from. `load` and `evaluate` take the folder that is returned.
    """
    import json

    from asrcore.evaluation.settings import each
    from asrcore.training.recipe import read_recipe
    from asrcore.training.train import train as run_training

    changes = [  # JSON spells numbers, strings and lists as TOML does
        f"{key}={json.dumps(value, default=str, ensure_ascii=False)}"
        for key, value in (settings or {}).items()
    ]
    return run_training(
        read_recipe(recipe, changes),
        [corpus for corpus in each(train) if corpus],
        valid,
        out,
        device,
        parent=_named(parent)[0] if parent else None,
        columns=columns,
        language=language,
    )


def _named(model: Model) -> tuple[str, Recogniser | None]:
    """Return the name or folder that finds a model, and the model itself if it is loaded."""
    from pathlib import Path

    from asrcore.store import ModelFolder

    if isinstance(model, str | Path):
        return str(model), None
    if isinstance(model, ModelFolder):
        return str(model.path), None
    return str(model.info.folder.path) if model.info.folder else model.name, model
