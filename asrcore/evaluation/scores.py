"""One system's error counts on one corpus, a row per utterance. Every figure is a sum of these."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypedDict

import pandas as pd

from asrcore.corpora.corpus import Corpus
from asrcore.errors import InputError
from asrcore.evaluation import bootstrap
from asrcore.evaluation.bootstrap import Interval
from asrcore.files import write_whole
from asrcore.language.error_rates import align, compare_texts
from asrcore.language.normaliser import NORMALISER

FORMAT_VERSION = 2  # version 1 named neither its normaliser nor its corpus's fingerprint
FIRST_NORMALISER = "asrcore 1"
SUFFIX = ".json.gz"
SHORT_SECONDS = 10
ERROR_KINDS = ["substitutions", "deletions", "insertions"]
COUNTS = ["words", *ERROR_KINDS, "characters", "character_errors"]
_SAVED = ["id", "speaker", "duration", *COUNTS, "loss"]  # no text: a corpus has its own licence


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

    @property
    def label(self) -> str:
        return f"{self.model} ({self.decoder})" if self.decoder else self.model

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


class Summary(TypedDict):
    """The figures of `asrcore evaluate`, as docs/scoring.md defines them. Rates are fractions."""

    model: str
    decoder: str
    corpus: str
    utterances: int
    wer: float
    wer_interval: Interval | None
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
    normaliser: str


@dataclass(frozen=True, eq=False)
class Scores:
    system: System
    corpus: str
    table: pd.DataFrame  # _SAVED; and when fresh, reference, hypothesis and seconds
    warnings: tuple[str, ...] = ()
    normaliser: str = NORMALISER
    corpus_fingerprint: str = ""  # of the audio and text of the utterances that were scored

    @classmethod
    def of(
        cls,
        system: System,
        corpus: Corpus,
        outputs: Mapping[str, Output],
        warnings: Iterable[str] = (),
    ) -> "Scores":
        """Score those utterances of the corpus that have an output."""
        scored = [utterance for utterance in corpus.utterances if utterance.id in outputs]
        rows = []
        for utterance in scored:
            output = outputs[utterance.id]
            errors = compare_texts(utterance.text, output.text)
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
                }
            )
        table = pd.DataFrame(rows, columns=[*_SAVED, "reference", "hypothesis", "seconds"])
        table = table.astype({"duration": float, "loss": float, "seconds": float})
        fingerprint = Corpus(corpus.name, scored).fingerprint()
        return cls(system, corpus.name, table, tuple(warnings), NORMALISER, fingerprint)

    def on(self, part: Corpus) -> "Scores":
        """Return the scores of only these utterances, all of which must have been scored."""
        rows = self.table[self.table.id.isin({utterance.id for utterance in part.utterances})]
        table = rows.reset_index(drop=True)
        return replace(self, table=table, corpus_fingerprint=part.fingerprint())

    @cached_property
    def errors(self) -> pd.Series:
        """The number of word errors in each utterance."""
        return self.table[ERROR_KINDS].sum(axis=1)

    @cached_property
    def test_key(self) -> tuple[str, str, frozenset[str]]:
        """A value that is equal for scores of the same speech and text by the same normaliser."""
        return self.normaliser, self.corpus_fingerprint or self.corpus, frozenset(self.table.id)

    @cached_property
    def summary(self) -> Summary:
        table, system = self.table, self.system
        groups, resampled = bootstrap.groups(table.speaker)

        def rate(counts: pd.Series, lengths: pd.Series) -> tuple[float, Interval | None]:
            value = float(counts.sum() / max(lengths.sum(), 1))
            return value, bootstrap.interval_over(groups, counts, lengths)

        def mean(values: pd.Series) -> tuple[float | None, Interval | None]:
            known = values.notna()
            return rate(values.fillna(0), known) if known.any() else (None, None)

        wer, wer_interval = rate(self.errors, table.words)
        cer, cer_interval = rate(table.character_errors, table.characters)
        substituted, substituted_interval = rate(table.substitutions, table.words)
        deleted, deleted_interval = rate(table.deletions, table.words)
        inserted, inserted_interval = rate(table.insertions, table.words)
        loss, loss_interval = mean(table.loss)
        short_loss, short_loss_interval = mean(table.loss.where(table.duration <= SHORT_SECONDS))
        squared_loss, squared_loss_interval = mean(table.loss**2)
        seconds = table.seconds.sum() if "seconds" in table else 0
        return Summary(
            model=system.model,
            decoder=system.decoder,
            corpus=self.corpus,
            utterances=len(table),
            wer=wer,
            wer_interval=wer_interval,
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
            words=int(table.words.sum()),
            substitutions=int(table.substitutions.sum()),
            deletions=int(table.deletions.sum()),
            insertions=int(table.insertions.sum()),
            characters=int(table.characters.sum()),
            character_errors=int(table.character_errors.sum()),
            resampled=resampled,
            times_real_time=float(table.duration.sum() / seconds) if seconds else None,
            parameters=system.parameters,
            megabytes=system.megabytes,
            training_hours=system.hours,
            normaliser=self.normaliser,
        )

    def beside(self, other: "Scores") -> pd.DataFrame:
        """Return the utterances that both scored, with `errors`, `other_errors`, `other_loss`."""
        if self.normaliser != other.normaliser:
            raise InputError(
                f"{self.system.label} and {other.system.label} were scored by different "
                f"normalisers ({self.normaliser}, {other.normaliser}); score the older one again"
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
            "warnings": self.warnings,
            "utterances": table.astype(object).where(table.notna(), None).to_dict("list"),
        }
        path = scores_path(folder, self.corpus, self.system)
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
            table = pd.DataFrame(saved["utterances"])[_SAVED]
            return cls(
                replace(system, modules=tuple(system.modules)),
                saved["corpus"],
                table.astype({"duration": float, "loss": float} | dict.fromkeys(COUNTS, int)),
                tuple(saved["warnings"]),
                str(saved["normaliser"]),
                str(saved["corpus_fingerprint"]),
            )
        except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: not a score file, or damaged") from error


def scores_path(folder: Path, corpus: str, system: System, suffix: str = SUFFIX) -> Path:
    """Return the path of a system's file: FOLDER/corpus/model.decoder.json.gz."""

    def plain(name: str) -> str:
        return re.sub(r"[^\w.-]+", "-", name).strip(".")

    return folder / plain(corpus) / (plain(f"{system.model}.{system.decoder}") + suffix)
