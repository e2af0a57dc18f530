"""Score models and files of transcripts on a corpus, all on the same utterances."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import Corpus
from asrcore.corpora.files import Files
from asrcore.errors import InputError
from asrcore.evaluation.groups import find_column
from asrcore.evaluation.hypotheses import read_hypotheses
from asrcore.evaluation.journal import open_journal
from asrcore.evaluation.outcome import UNREADABLE, Evaluation
from asrcore.evaluation.overlap import training_overlap
from asrcore.evaluation.recognise import recognise_corpus
from asrcore.evaluation.result import Result
from asrcore.evaluation.scores import Scores, System
from asrcore.evaluation.seeds import experiment_of
from asrcore.evaluation.settings import Setting, decodings, sweep, with_setting
from asrcore.evaluation.systems import describe
from asrcore.language.identification import language_code
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.interfaces import Recogniser
from asrcore.recognition.models import load_recogniser, model_info

Source = TypeVar("Source", str, Path)


def evaluate_systems(
    corpus: Corpus,
    models: Sequence[str] = (),
    hypotheses: Sequence[Path] = (),
    *,
    decoders: Sequence[str] = (),
    settings: Sequence[Setting] = (),
    language: str | None = None,
    by: Sequence[str] = (),
    earlier: Evaluation | None = None,
    progress: Callable[[str, int, int], object] = lambda model, done, total: None,
    device: str | None = None,
    load: Callable[[str], Recogniser | None] = lambda model: None,
    files: Files | None = None,
    columns: Columns | None = None,
    journals: Path | None = None,
    resume: bool = False,
) -> Evaluation:
    """Score models and files of transcripts. A recording that cannot be read counts for none.

    Each model follows those of `settings`, or else of `decoders`, that it can, or else it uses its
    best decoder. One that fails is named in `failures`, and the others go on. A file of transcripts
    that cannot be read, or an unknown column in `by`, raises `InputError` before any model runs.
    All texts are normalised by the rules of `language`, which by default is the models'.

    `earlier` is an evaluation of this corpus to add to. It sets the language, and its systems do
    not run again. `progress` gets a model, the utterances that it has done, and their total. It is
    called after each utterance and each piece of a long one. It may wait, or stop the work by
    raising anything but an `InputError`. `files` holds the transcripts if they are not on the disk,
    and `columns` names their headings. Models' transcripts are kept under `journals`, for a later
    `resume`. `load` gives a model if it is loaded already.
    """
    settings = settings or sweep(decoder=decoders)
    if not models and any(s.noise is not None or s.options.changes for s in settings):
        raise InputError("noise and decoding options need a model; transcripts stay as they are")
    evaluation = earlier or Evaluation(corpus, scoring_language(models, language))
    if by:
        names = dict.fromkeys(find_column(corpus, name) for name in by)
        evaluation = replace(evaluation, by=tuple(names))
    for path, name in _distinct_names(hypotheses).items():
        given = read_hypotheses(corpus, path, name, evaluation.language, files, columns)
        evaluation = evaluation.adding([given])
    # An outside Whisper model is told the language if it is known, and otherwise detects it.
    known_language = evaluation.language if language or evaluation.language != "en" else None
    for model, name in _distinct_names(models).items():
        try:
            recogniser = load(model) or load_recogniser(model, device, known_language)
            systems, notes = _systems(model, name, recogniser, settings)
            written = recogniser.info.language
            if recogniser.info.folder and written != evaluation.language:
                notes.append(f"{name} writes {written}, and is scored as {evaluation.language}")
            for result in evaluation.results:
                systems.pop(result.scores.system, None)
            if systems:
                report = partial(progress, name)
                evaluation = _add_model(evaluation, recogniser, systems, report, journals, resume)
            evaluation = replace(evaluation, notes=(*evaluation.notes, *notes))
        except InputError as error:
            evaluation = replace(evaluation, failures=(*evaluation.failures, str(error)))
    return evaluation


def scoring_language(models: Iterable[str], code: str | None = None) -> str:
    """Return the language of `code`, or else the models'. An English one may join any other."""
    if code is not None:
        return language_code(code)
    languages = set()
    for model in models:
        with suppress(InputError):  # it is named among the failures when it is loaded
            languages.add(model_info(model).language)
    others = sorted(languages - {"en"})
    if len(others) > 1:
        raise InputError(f"the models write {' and '.join(others)}; name the speech's --language")
    return others[0] if others else "en"


def evaluate(
    model: str,
    corpus: Corpus,
    decoders: Sequence[str] = (),
    device: str | None = None,
    progress: Callable[[int], object] = lambda done: None,
    journals: Path | None = None,
    resume: bool = False,
    load: Callable[[str], Recogniser | None] = lambda model: None,
) -> Evaluation:
    """Score one model, with those of `decoders` that it has, or else with its best.

    `progress` gets the number of utterances done. `load` gives a model that is loaded already.
    """
    evaluation = evaluate_systems(
        corpus,
        [model],
        decoders=decoders,
        progress=lambda model, done, total: progress(done),
        device=device,
        load=load,
        journals=journals,
        resume=resume,
    )
    if evaluation.failures:
        raise InputError(evaluation.failures[0])
    return evaluation


def _systems(
    model: str, name: str, recogniser: Recogniser, settings: Sequence[Setting]
) -> tuple[dict[System, BeamSettings | None], list[str]]:
    """Return the record and the search's settings of each way to score a model, and any notes."""
    experiment, seed = experiment_of(recogniser.info.folder)
    followed, notes = decodings(recogniser, settings)
    systems = {}
    for noise, (decoder, beam) in followed:
        system = replace(describe(model, decoder), model=name, experiment=experiment, seed=seed)
        systems[with_setting(system, recogniser, noise, beam)] = beam
    return systems, notes


def _add_model(
    evaluation: Evaluation,
    recogniser: Recogniser,
    systems: dict[System, BeamSettings | None],
    progress: Callable[[int, int], object],
    folder: Path | None,
    resume: bool,
) -> Evaluation:
    corpus, language = evaluation.corpus, evaluation.language
    total = len(corpus.utterances)
    with ExitStack() as stack:
        journals = {
            stack.enter_context(open_journal(folder, corpus, system, language, resume)): beam
            for system, beam in systems.items()
        }
        errors = recognise_corpus(recogniser, corpus, journals, lambda done: progress(done, total))
    if len(errors) == total:
        first = next(iter(errors.values()), "it has none")
        raise InputError(f"no recording of {corpus.name} can be read: {first}")
    corpus = corpus.without({key: UNREADABLE + error for key, error in errors.items()})

    name, model_folder = next(iter(systems)).model, recogniser.info.folder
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
        scores = Scores.of(journal.system, corpus, journal.outputs, language=language)
        results.append(Result(scores, caveats, model_folder))
    return replace(evaluation, corpus=corpus).adding(results)


def _distinct_names(sources: Sequence[Source]) -> dict[Source, str]:
    """Name each model or file by the end of its path, with as many folders as set it apart."""
    parts = {}
    for source in sources:
        is_bare_name = str(source) == Path(source).name  # perhaps a model's, and no file's
        parts[source] = Path(source if is_bare_name else os.path.abspath(source)).parts
        if isinstance(source, str) and not os.path.exists(source):
            parts[source] = (source,)  # such as OWNER/NAME
    names = {}
    for source, own in parts.items():
        others = [other for other in parts.values() if other != own]
        length = 1
        while any(other[-length:] == own[-length:] for other in others):
            length += 1
        names[source] = "/".join(own[-length:])
    return names
