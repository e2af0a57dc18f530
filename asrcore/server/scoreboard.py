"""Score a visitor's own test set, one system at a time, and keep what has been scored."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from asrcore.corpora.columns import Columns
from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.corpora.files import HeldFiles
from asrcore.errors import InputError
from asrcore.evaluation.outcome import Evaluation
from asrcore.evaluation.run import evaluate_systems
from asrcore.evaluation.settings import Setting, with_noise
from asrcore.recognition.interfaces import Recogniser
from asrcore.recognition.results import Progress
from asrcore.server.budget import BUDGET, NoRoomError
from asrcore.server.uploads import Upload, read_recording
from asrcore.sound.audio import SAMPLE_RATE, Recording

PLAYED_SECONDS = 50  # which is under 2 MB for the browser
_ROW_BYTES = (
    1000  # roughly what an utterance takes beside its text, and again in each system's table
)


@dataclass(frozen=True)
class ModelEntry:
    name: str
    version: Hashable  # of its weights
    settings: tuple[Setting, ...]
    load: Callable[[str], Recogniser] = field(compare=False)

    @property
    def label(self) -> str:
        return f"{self.name} {self.settings}"

    @property
    def tables(self) -> int:
        return len(self.settings)

    def add_to(self, earlier: Evaluation, progress: Progress) -> Evaluation:
        evaluation = evaluate_systems(
            earlier.corpus,
            [self.name],
            settings=self.settings,
            earlier=earlier,
            progress=lambda model, done, total: progress(done / total),
            load=self.load,
        )
        if evaluation.failures:
            raise InputError(evaluation.failures[0])
        return evaluation


@dataclass(frozen=True)
class HypothesesEntry:
    """A file of transcripts by the visitor's own system."""

    file: Upload
    columns: Columns = field(hash=False)
    tables = 1

    @property
    def label(self) -> str:
        return self.file.name

    def add_to(self, earlier: Evaluation, progress: Progress) -> Evaluation:
        return evaluate_systems(
            earlier.corpus,
            hypotheses=[Path(self.file.name)],
            earlier=earlier,
            files=HeldFiles({self.file.name: self.file.content}),
            columns=self.columns,
        )


Entry = ModelEntry | HypothesesEntry


class Scoreboard:
    """Systems can be entered while `run` is at work in another thread."""

    def __init__(self, read: Callable[[], Corpus], language: str) -> None:
        self.evaluation: Evaluation | None = None  # None until the corpus has been read
        self.problems: list[str] = []
        self._read, self._language = read, language
        self._entered: Sequence[Entry] = ()
        self._scored: dict[str, Entry] = {}  # by label, as a namesake takes a system's place
        self._failed: set[Entry] = set()
        self._played: dict[tuple[str, float | None], Recording] = {}

    def enter(self, entries: Sequence[Entry]) -> None:
        """Ask for these systems' scores. Those that are there already are not made again."""
        self._entered, self._failed, self.problems = entries, set(), []

    @property
    def waiting(self) -> list[Entry]:
        settled = {*self._scored.values(), *self._failed}
        return [entry for entry in self._entered if entry not in settled]

    def run(self, progress: Progress) -> None:
        """Score whatever is waiting. A system that fails adds to `problems`, and the rest go on."""
        try:
            if not self.evaluation:
                self.evaluation = Evaluation(_within_budget(self._read()), self._language)
        except InputError as error:
            self._entered, self.problems = (), [str(error)]
            return
        finished = 0

        def report(fraction: float) -> None:
            progress((finished + fraction) / (finished + max(len(self.waiting), 1)))

        while waiting := self.waiting:
            entry = waiting[0]
            try:
                self._count_more_tables(self.evaluation, entry.tables)
                with _refusing_if_full():
                    self.evaluation = entry.add_to(self.evaluation, report)
                self._scored[entry.label] = entry
            except InputError as error:
                self._failed.add(entry)
                self.problems.append(str(error))
            finished += 1
            report(0)

    def utterance(self, utterance_id: str) -> Utterance:
        assert self.evaluation
        return next(u for u in self.evaluation.corpus.utterances if u.id == utterance_id)

    def recording_of(self, utterance_id: str, noise: float | None) -> Recording:
        """Return an utterance as the models heard it. It counts against the memory budget."""
        with _refusing_if_full():
            recording = with_noise(self.utterance(utterance_id).read(), noise)
        name = utterance_id if noise is None else f"{utterance_id}, with noise at {noise:g} dB"
        # A copy, since a part of a long file would keep all of that file in memory.
        recording = replace(recording, samples=recording.samples.copy(), name=name)
        BUDGET.admit(recording, recording.samples.nbytes, name)
        return recording

    def opening_of(self, utterance_id: str, noise: float | None) -> Recording:
        """Return the first `PLAYED_SECONDS` of the same. The last two asked for are kept."""
        key = utterance_id, noise
        if not (opening := self._played.get(key)):
            samples = self.recording_of(utterance_id, noise).samples
            opening = Recording(samples[: PLAYED_SECONDS * SAMPLE_RATE].copy())
        others = [item for item in self._played.items() if item[0] != key]
        self._played = dict([*others[-1:], (key, opening)])
        return opening

    def _count_more_tables(self, evaluation: Evaluation, more: int) -> None:
        corpus = evaluation.corpus
        table_bytes = sum(_ROW_BYTES + 2 * len(utterance.text) for utterance in corpus.utterances)
        tables = len(evaluation.results) + more + 1  # with the corpus itself
        BUDGET.admit(self, tables * table_bytes, corpus.name)


class _FullError(Exception):
    """Carries a `NoRoomError` past the scoring, which would leave the utterance out for it."""


@contextmanager
def _refusing_if_full() -> Iterator[None]:
    try:
        yield
    except _FullError as error:
        raise InputError(str(error)) from error


class _BudgetedUtterance(Utterance):
    def read_whole(self) -> Recording:
        if not self.file.content:  # one of our own examples
            return super().read_whole()
        try:
            return read_recording(self.file.content(), str(self.audio))
        except NoRoomError as error:
            raise _FullError(error) from error
        except InputError as error:
            raise InputError(self._with_origin(str(error))) from error


def _within_budget(corpus: Corpus) -> Corpus:
    """Return the corpus with utterances whose decoded sound counts against the memory budget."""
    names = [part.name for part in fields(Utterance)]
    utterances: list[Utterance] = [
        _BudgetedUtterance(**{name: getattr(utterance, name) for name in names})
        for utterance in corpus.utterances
    ]
    return replace(corpus, utterances=utterances)
