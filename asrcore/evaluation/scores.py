"""One system's error counts on one corpus, a row per utterance. Every figure is a sum of these."""

import gzip
import hashlib
import json
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import stdev
from typing import TYPE_CHECKING, Literal, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from asrcore.corpora.corpus import Corpus
from asrcore.display import Displayed, plot
from asrcore.errors import InputError
from asrcore.evaluation import bootstrap
from asrcore.evaluation.bootstrap import Interval
from asrcore.files import write_whole
from asrcore.language.error_rates import align, compare_texts
from asrcore.language.normaliser import NORMALISER

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

FORMAT_VERSION = 2  # version 1 named neither its normaliser nor its corpus's fingerprint
FIRST_NORMALISER = "asrcore 1"
SUFFIX = ".json.gz"
SHORT_SECONDS = 10
ERROR_KINDS = ["substitutions", "deletions", "insertions"]
COUNTS = ["words", *ERROR_KINDS, "characters", "character_errors"]
_SAVED = ["id", "speaker", "duration", *COUNTS, "loss"]  # no text: a corpus has its own licence
_FRESH = ["reference", "hypothesis", "seconds", "oracle_errors"]

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class System:
    """What was scored. `pretrained` learnt elsewhere, and `given` is a file of transcripts."""

    model: str
    decoder: str
    kind: Literal["scratch", "pretrained", "given"]
    parameters: int | None = None
    megabytes: float | None = None
    hours: float | None = None  # of training speech, pretraining included
    fingerprint: str = ""  # MODEL+CODE, two hashes that tell when scores are stale
    modules: tuple[str, ...] = ()  # CODE covers these and what they import
    noise: float | None = None  # the ratio of signal to added noise, in decibels
    beam_width: int | None = None  # as used, if the decoder is our beam search
    language_weight: float | None = None
    # The name and value of the noise, and of each setting that is not the model's own.
    changes: tuple[tuple[str, str], ...] = ()
    experiment: str = ""  # the same for training runs that differ only in their seed
    seed: int | None = None
    runs: int = 1  # more for the mean of several seeds, of which `model` is the first

    @property
    def name(self) -> str:
        return self.model if self.runs == 1 else f"{self.model}, {self.runs} seeds"

    @property
    def setting(self) -> str:
        """The changes in words, such as "noise 10 dB, beam width 4". Plain scores have none."""
        return ", ".join(" ".join(change) for change in self.changes)

    @property
    def label(self) -> str:
        details = ", ".join(filter(None, [self.decoder, self.setting]))
        return f"{self.name} ({details})" if details else self.name

    @property
    def model_fingerprint(self) -> str:
        return self.fingerprint.partition("+")[0]

    @property
    def code_fingerprint(self) -> str:
        return self.fingerprint.partition("+")[2]


@dataclass(frozen=True)
class Output:
    """What a system made of one utterance."""

    id: str
    text: str
    duration: float | None = None
    seconds: float | None = None  # taken to recognise it
    loss: float | None = None
    caveat: str = ""  # why the system got only a part of the file, if it did
    oracle: str | None = None  # of the n best readings, the closest to the reference


class Summary(TypedDict):
    """The figures of `asrcore evaluate`, as docs/scoring.md defines them. Rates are fractions."""

    model: str
    decoder: str
    noise: float | None
    beam_width: int | None
    language_weight: float | None
    setting: str
    corpus: str
    utterances: int
    wer: float
    wer_interval: Interval | None
    oracle_wer: float | None
    cer: float
    cer_interval: Interval | None
    substitution_rate: float
    substitution_rate_interval: Interval | None
    deletion_rate: float
    deletion_rate_interval: Interval | None
    insertion_rate: float
    insertion_rate_interval: Interval | None
    loss: float | None
    loss_interval: Interval | None
    loss_10s: float | None
    loss_10s_interval: Interval | None
    loss_squared: float | None
    loss_squared_interval: Interval | None
    words: int
    substitutions: int
    deletions: int
    insertions: int
    characters: int
    character_errors: int
    resampled: str
    times_real_time: float | None
    parameters: int | None
    megabytes: float | None
    training_hours: float | None
    seed: int | None
    normaliser: str
    language: str


@dataclass(frozen=True, eq=False)
class Scores(Displayed):
    system: System
    corpus: str
    table: pd.DataFrame  # the columns of _SAVED, and of _FRESH unless it is from a file
    warnings: tuple[str, ...] = ()
    normaliser: str = NORMALISER
    corpus_fingerprint: str = ""  # of the audio and text of the utterances that were scored
    language: str = "en"  # by whose rules the texts were normalised
    runs: tuple["Scores", ...] = ()  # if these are the mean of several seeds, each one's scores

    @classmethod
    def of(
        cls,
        system: System,
        corpus: Corpus,
        outputs: Mapping[str, Output],
        warnings: Iterable[str] = (),
        language: str = "en",
    ) -> "Scores":
        """Score those utterances of the corpus that have an output."""
        scored = [utterance for utterance in corpus.utterances if utterance.id in outputs]
        rows = []
        for utterance in scored:
            output = outputs[utterance.id]
            errors = compare_texts(utterance.text, output.text, language)
            oracle_errors = None
            if output.oracle is not None:
                closest = compare_texts(utterance.text, output.oracle, language)
                oracle_errors = min(closest.words.errors, errors.words.errors)
            rows.append(
                {
                    "id": utterance.id,
                    "speaker": utterance.speaker,
                    "duration": output.duration,
                    "words": errors.words.reference_length,
                    "substitutions": errors.words.substitutions,
                    "deletions": errors.words.deletions,
                    "insertions": errors.words.insertions,
                    "characters": errors.characters.reference_length,
                    "character_errors": errors.characters.errors,
                    "loss": output.loss,
                    "reference": errors.reference,
                    "hypothesis": errors.hypothesis,
                    "seconds": output.seconds,
                    "oracle_errors": oracle_errors,
                }
            )
        table = pd.DataFrame(rows, columns=[*_SAVED, *_FRESH])
        table = table.astype(dict.fromkeys(["duration", "loss", "seconds", "oracle_errors"], float))
        fingerprint = Corpus(corpus.name, scored).fingerprint()
        return cls(system, corpus.name, table, tuple(warnings), NORMALISER, fingerprint, language)

    def on(self, part: Corpus) -> "Scores":
        """Return the scores of only these utterances, all of which must have been scored."""
        if len(part.utterances) == len(self.table):
            return self
        narrowed = self.only([utterance.id for utterance in part.utterances])
        return replace(narrowed, corpus_fingerprint=part.fingerprint())

    def only(self, ids: Collection[str]) -> "Scores":
        """Return the scores of these ids, all of which must have been scored."""
        rows = self._row_numbers
        table = self.table.take(sorted(rows[key] for key in ids)).reset_index(drop=True)
        return replace(self, table=table, runs=tuple(run.only(ids) for run in self.runs))

    @cached_property
    def _row_numbers(self) -> dict[str, int]:
        return {key: number for number, key in enumerate(self.table.id.tolist())}

    @cached_property
    def errors(self) -> pd.Series:
        """The number of word errors in each utterance."""
        return self.table[ERROR_KINDS].sum(axis=1)

    @cached_property
    def test_key(self) -> tuple[str, str, str, frozenset[str]]:
        """A value that is equal for scores of the same speech and text by the same normaliser."""
        content = self.corpus_fingerprint or self.corpus
        return self.normaliser, self.language, content, frozenset(self.table.id)

    @cached_property
    def wer_spread(self) -> float | None:
        """The standard deviation of the seeds' WERs, if these scores are their mean."""
        return stdev(run.summary["wer"] for run in self.runs) if self.runs else None

    @cached_property
    def summary(self) -> Summary:
        table, system = self.table, self.system
        groups, resampled = bootstrap.groups(table.speaker)

        def column(name: str) -> Floats:
            return table[name].to_numpy(float)

        def rate(counts: Floats, lengths: Floats) -> tuple[float, Interval | None]:
            value = float(counts.sum() / max(lengths.sum(), 1))
            return value, bootstrap.interval_over(groups, counts, lengths)

        def mean(values: Floats) -> tuple[float | None, Interval | None]:
            known = ~np.isnan(values)
            return rate(np.nan_to_num(values), known * 1.0) if known.any() else (None, None)

        # A breakdown asks this of thousands of groups, for which pandas would be slow.
        words, substitutions, deletions, insertions, characters, character_errors = map(
            column, COUNTS
        )
        losses, durations = column("loss"), column("duration")
        wer, wer_interval = rate(substitutions + deletions + insertions, words)
        cer, cer_interval = rate(character_errors, characters)
        substituted, substituted_interval = rate(substitutions, words)
        deleted, deleted_interval = rate(deletions, words)
        inserted, inserted_interval = rate(insertions, words)
        loss, loss_interval = mean(losses)
        short_loss, short_loss_interval = mean(np.where(durations <= SHORT_SECONDS, losses, np.nan))
        squared_loss, squared_loss_interval = mean(losses**2)
        oracle_errors = column("oracle_errors").sum() if "oracle_errors" in table else np.nan
        seconds = np.nansum(column("seconds")) if "seconds" in table else 0
        return Summary(
            model=system.name,
            decoder=system.decoder,
            noise=system.noise,
            beam_width=system.beam_width,
            language_weight=system.language_weight,
            setting=system.setting,
            corpus=self.corpus,
            utterances=len(table),
            wer=wer,
            wer_interval=wer_interval,
            oracle_wer=None
            if np.isnan(oracle_errors)
            else float(oracle_errors / max(words.sum(), 1)),
            cer=cer,
            cer_interval=cer_interval,
            substitution_rate=substituted,
            substitution_rate_interval=substituted_interval,
            deletion_rate=deleted,
            deletion_rate_interval=deleted_interval,
            insertion_rate=inserted,
            insertion_rate_interval=inserted_interval,
            loss=loss,
            loss_interval=loss_interval,
            loss_10s=short_loss,
            loss_10s_interval=short_loss_interval,
            loss_squared=squared_loss,
            loss_squared_interval=squared_loss_interval,
            words=round(words.sum()),
            substitutions=round(substitutions.sum()),
            deletions=round(deletions.sum()),
            insertions=round(insertions.sum()),
            characters=round(characters.sum()),
            character_errors=round(character_errors.sum()),
            resampled=resampled,
            times_real_time=float(durations.sum() / seconds) if seconds else None,
            parameters=system.parameters,
            megabytes=system.megabytes,
            training_hours=system.hours,
            seed=system.seed,
            normaliser=self.normaliser,
            language=self.language,
        )

    def plot(self, other: "Scores | None" = None) -> "Figure":
        """Draw WER by the utterances' length, or each utterance's WER against another system's."""
        return plot(self, other)

    def beside(self, other: "Scores") -> pd.DataFrame:
        """Return the utterances that both scored, with `errors`, `other_errors`, `other_loss`."""
        if self.normaliser != other.normaliser:
            raise InputError(
                f"{self.system.label} and {other.system.label} were scored by different "
                f"normalisers ({self.normaliser}, {other.normaliser}); score the older one again"
            )
        if self.language != other.language:
            raise InputError(
                f"{self.system.label} was scored as {self.language} and {other.system.label} as "
                f"{other.language}; score both with the same --language"
            )
        theirs = {
            "id": other.table.id,
            "other_errors": other.errors,
            "other_loss": other.table.loss,
        }
        return self.table.assign(errors=self.errors).merge(pd.DataFrame(theirs), on="id")

    def minus(self, other: "Scores") -> bootstrap.Difference:
        """Return this WER less the other's, with the interval of a paired bootstrap."""
        both = self.beside(other)
        return bootstrap.difference(both.errors, both.other_errors, both.words, both.speaker)

    def confusions(self) -> pd.DataFrame:
        """Return the word errors, commonest first. This needs the text, which a file lacks."""
        counts = Counter(
            edit
            for reference, hypothesis in zip(
                self.table.reference, self.table.hypothesis, strict=True
            )
            for edit in align(reference.split(), hypothesis.split())
            if edit.kind != "correct"
        )
        rows = [
            (edit.reference or "", edit.hypothesis or "", edit.kind, times)
            for edit, times in counts.most_common()
        ]
        return pd.DataFrame(rows, columns=["reference", "hypothesis", "error", "times"])

    def save(self, folder: Path) -> Path:
        """Write the counts to their file under `folder`, and return its path."""
        table = self.table[_SAVED].round({"duration": 3, "loss": 1})
        # Numbers in place of speakers' names, in the same order, so that intervals do not move.
        names = sorted(set(table.speaker) - {""})
        numbers = {name: f"{number:06}" for number, name in enumerate(names)} | {"": ""}
        table["speaker"] = table.speaker.map(numbers)
        saved = {
            "format_version": FORMAT_VERSION,
            "system": asdict(self.system),
            "corpus": self.corpus,
            "corpus_fingerprint": self.corpus_fingerprint,
            "normaliser": self.normaliser,
            "language": self.language,
            "warnings": self.warnings,
            "utterances": table.astype(object).where(table.notna(), None).to_dict("list"),
        }
        path = scores_path(folder, self.corpus, self.system, self.language)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, gzip.compress(json.dumps(saved, separators=(",", ":")).encode(), mtime=0))
        return path

    @classmethod
    def load(cls, path: Path) -> "Scores":
        """Read a file that `save` wrote, in this release or an earlier one."""
        try:
            saved = json.loads(gzip.decompress(path.read_bytes()))
            if (version := saved["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path}: in format {version} of a newer asrcore; upgrade to open it"
                )
            if version == 1:
                saved |= {"normaliser": FIRST_NORMALISER, "corpus_fingerprint": ""}
            system = System(**saved["system"])
            changes = tuple((str(name), str(value)) for name, value in system.changes)
            table = pd.DataFrame(saved["utterances"])[_SAVED]
            return cls(
                replace(system, modules=tuple(system.modules), changes=changes),
                saved["corpus"],
                table.astype({"duration": float, "loss": float} | dict.fromkeys(COUNTS, int)),
                tuple(saved["warnings"]),
                str(saved["normaliser"]),
                str(saved["corpus_fingerprint"]),
                str(saved.get("language", "en")),
            )
        except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: not a score file, or damaged") from error


def scores_path(
    folder: Path, corpus: str, system: System, language: str, suffix: str = SUFFIX
) -> Path:
    """Return the path of a system's file: FOLDER/corpus/model.decoder.json.gz.

    A language other than English and any changed settings follow the decoder.
    """

    def plain(name: str) -> str:
        return re.sub(r"[^\w.-]+", "-", name).strip(".")

    parts = [system.model, system.decoder]
    if language != "en":
        parts.append(language)
    if system.changes:  # the hash keeps apart those that `plain` would spell alike
        parts += [system.setting[:80], hashlib.sha256(system.setting.encode()).hexdigest()[:6]]
    return folder / plain(corpus) / (plain(".".join(parts)) + suffix)
