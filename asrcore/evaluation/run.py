"""Score models and files of transcripts on a corpus, all on the same utterances."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import Corpus
from asrcore.corpora.files import Files
from asrcore.errors import InputError
from asrcore.evaluation.hypotheses import read_hypotheses
from asrcore.evaluation.journal import open_journal
from asrcore.evaluation.overlap import training_overlap
from asrcore.evaluation.recognise import recognise_corpus
from asrcore.evaluation.result import Result
from asrcore.evaluation.scores import Scores, System
from asrcore.evaluation.systems import describe
from asrcore.recognition.interfaces import Recogniser
from asrcore.recognition.models import load_recogniser

_UNREADABLE = "unreadable: "

Source = TypeVar("Source", str, Path)


@dataclass(frozen=True)
class Evaluation:
    """Several systems' results on one corpus."""

    corpus: Corpus  # the utterances that all of them share; its account says why others are gone
    results: tuple[Result, ...] = ()
    failures: tuple[str, ...] = ()  # a line for each model that could not be scored

    @cached_property
    def scores(self) -> list[Scores]:
        """One for each system and decoder, in the order in which they were added."""
        return [result.on(self.corpus) for result in self.results]

    @property
    def unreadable(self) -> list[str]:
        """A line for each recording that could not be read."""
        reasons = self.corpus.left_out.values()
        return [line.removeprefix(_UNREADABLE) for line in reasons if line.startswith(_UNREADABLE)]

    def adding(self, results: Sequence[Result]) -> "Evaluation":
        """Return this evaluation with more results. One takes the place of its namesake."""
        by_label = {result.scores.system.label: result for result in (*self.results, *results)}
        return replace(self, results=tuple(by_label.values()))


def evaluate_systems(
    corpus: Corpus,
    models: Sequence[str] = (),
    hypotheses: Sequence[Path] = (),
    *,
    decoders: Sequence[str] = (),
    earlier: Evaluation | None = None,
    progress: Callable[[str, int, int], object] = lambda model, done, total: None,
    load: Callable[[str], Recogniser] = load_recogniser,
    files: Files | None = None,
    columns: Columns | None = None,
    journals: Path | None = None,
    resume: bool = False,
) -> Evaluation:
    """Score models and files of transcripts. A recording that cannot be read counts for none.

    Each model uses those of `decoders` that it has, or else its best. One that fails is named in
    `failures`, and the others go on. A file of transcripts that cannot be read raises `InputError`
    before any model runs.

    `earlier` is an evaluation of this corpus to add to; its systems do not run again.
    `progress` gets a model, the utterances that it has done, and their total. It is called after
    each utterance and each piece of a long one. It may wait, or stop the work by raising anything
    but an `InputError`. `files` holds the transcripts if they are not on the disk, and `columns`
    names their headings. Models' transcripts are kept under `journals`, for a later `resume`.
    """
    evaluation = earlier or Evaluation(corpus)
    for path, name in _distinct_names(hypotheses).items():
        evaluation = evaluation.adding([read_hypotheses(corpus, path, name, files, columns)])
    for model, name in _distinct_names(models).items():
        try:
            recogniser = load(model)
            chosen = [decoder for decoder in decoders if decoder in recogniser.decoders]
            systems = [
                replace(describe(model, decoder), model=name)
                for decoder in dict.fromkeys(chosen or recogniser.decoders[:1])
            ]
            report = partial(progress, name)
            evaluation = _add_model(evaluation, recogniser, systems, report, journals, resume)
        except InputError as error:
            evaluation = replace(evaluation, failures=(*evaluation.failures, str(error)))
    return evaluation


def evaluate(
    model: str,
    corpus: Corpus,
    decoders: Sequence[str] = (),
    device: str | None = None,
    progress: Callable[[int], object] = lambda done: None,
    journals: Path | None = None,
    resume: bool = False,
    load: Callable[[str], Recogniser] | None = None,
) -> Evaluation:
    """Score one model, with those of `decoders` that it has, or else with its best.

    `progress` gets the number of utterances done. `load` gives a model that is loaded already.
    """
    evaluation = evaluate_systems(
        corpus,
        [model],
        decoders=decoders,
        progress=lambda model, done, total: progress(done),
        load=load or (lambda model: load_recogniser(model, device)),
        journals=journals,
        resume=resume,
    )
    if evaluation.failures:
        raise InputError(evaluation.failures[0])
    return evaluation


def _add_model(
    evaluation: Evaluation,
    recogniser: Recogniser,
    systems: list[System],
    progress: Callable[[int, int], object],
    folder: Path | None,
    resume: bool,
) -> Evaluation:
    corpus = evaluation.corpus
    total = len(corpus.utterances)
    with ExitStack() as stack:
        journals = [stack.enter_context(open_journal(folder, corpus, s, resume)) for s in systems]
        errors = recognise_corpus(recogniser, corpus, journals, lambda done: progress(done, total))
    if len(errors) == total:
        first = next(iter(errors.values()), "it has none")
        raise InputError(f"no recording of {corpus.name} can be read: {first}")
    corpus = corpus.without({key: _UNREADABLE + error for key, error in errors.items()})

    name, model_folder = systems[0].model, recogniser.info.folder
    trained_on, namesakes = training_overlap(model_folder, corpus)
    results = []
    for journal in journals:
        caveats: dict[str, set[str]] = {
            f"{name} trained on this speech, so its scores flatter it": trained_on,
            f"{name} trained on recordings with these names, and perhaps on these": namesakes,
        }
        for output in journal.outputs.values():
            if output.caveat:
                caveats.setdefault(output.caveat, set()).add(output.id)
        scores = Scores.of(journal.system, corpus, journal.outputs)
        results.append(Result(scores, caveats, model_folder))
    return replace(evaluation, corpus=corpus).adding(results)


def _distinct_names(sources: Sequence[Source]) -> dict[Source, str]:
    """Name each model or file by the end of its path, with as many folders as set it apart."""
    parts = {}
    for source in sources:
        is_bare_name = str(source) == Path(source).name  # perhaps a model's, and no file's
        parts[source] = Path(source if is_bare_name else os.path.abspath(source)).parts
    names = {}
    for source, own in parts.items():
        others = [other for other in parts.values() if other != own]
        length = 1
        while any(other[-length:] == own[-length:] for other in others):
            length += 1
        names[source] = "/".join(own[-length:])
    return names
