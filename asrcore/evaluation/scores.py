"""One system's error counts on one corpus, a row per utterance. Every figure is a sum of these."""

import gzip
import json
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from asrcore.corpora.corpus import Corpus
from asrcore.errors import InputError
from asrcore.evaluation import bootstrap
from asrcore.files import write_whole
from asrcore.language.error_rates import align, compare_texts

FORMAT_VERSION = 1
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
    fingerprint: str = ""  # of the weights and decoder, to tell when scores are out of date

    @property
    def label(self) -> str:
        return f"{self.model} ({self.decoder})" if self.decoder else self.model


@dataclass(frozen=True)
class Output:
    """What a system made of one utterance."""

    id: str
    text: str
    duration: float | None = None
    seconds: float | None = None  # taken to recognise it
    loss: float | None = None


@dataclass(frozen=True, eq=False)
class Scores:
    system: System
    corpus: str
    table: pd.DataFrame  # _SAVED; and when fresh, reference, hypothesis and seconds
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        system: System,
        corpus: Corpus,
        outputs: Mapping[str, Output],
        warnings: Iterable[str] = (),
    ) -> "Scores":
        """Score the utterances that have an output."""
        rows = []
        for utterance in corpus.utterances:
            if output := outputs.get(utterance.id):
                errors = compare_texts(utterance.text, output.text)
                words, characters = errors.words, errors.characters
                rows.append(
                    (
                        *(utterance.id, utterance.speaker, output.duration, words.reference_length),
                        *(words.substitutions, words.deletions, words.insertions),
                        *(characters.reference_length, characters.errors, output.loss),
                        *(errors.reference, errors.hypothesis, output.seconds),
                    )
                )
        table = pd.DataFrame(rows, columns=[*_SAVED, "reference", "hypothesis", "seconds"])
        table = table.astype(dict.fromkeys(["duration", "loss", "seconds"], float))
        return cls(system, corpus.name, table, tuple(warnings))

    @cached_property
    def errors(self) -> pd.Series:
        return self.table[ERROR_KINDS].sum(axis=1)

    @cached_property
    def utterances_key(self) -> int:
        """Equal for scores of the same utterances."""
        return hash(frozenset(self.table.id))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The figures of `asrcore evaluate`. One that does not apply is None."""
        table, system = self.table, self.system
        group, resampled = bootstrap.groups(table.speaker)
        has_loss = table.loss.notna()
        is_short = has_loss & (table.duration <= SHORT_SECONDS)
        ratios = {
            "wer": (self.errors, table.words),
            "cer": (table.character_errors, table.characters),
            **{f"{kind[:-1]}_rate": (table[kind], table.words) for kind in ERROR_KINDS},
            "loss": (table.loss.fillna(0), has_loss),
            "loss_10s": (table.loss.where(is_short, 0), is_short),
            "loss_squared": (table.loss.fillna(0) ** 2, has_loss),
        }
        found: dict[str, Any] = {"model": system.model, "decoder": system.decoder}
        found |= {"corpus": self.corpus, "utterances": len(table)}
        for name, (tops, bottoms) in ratios.items():
            applies = not name.startswith("loss") or bottoms.any()
            found[name] = float(tops.sum() / max(bottoms.sum(), 1)) if applies else None
            found[f"{name}_interval"] = (
                bootstrap.interval_over(group, tops, bottoms) if applies else None
            )
        seconds = table.seconds.sum() if "seconds" in table else 0
        return found | {
            **{count: int(table[count].sum()) for count in COUNTS},
            "resampled": resampled,
            "times_real_time": float(table.duration.sum() / seconds) if seconds else None,
            "parameters": system.parameters,
            "megabytes": system.megabytes,
            "training_hours": system.hours,
        }

    def beside(self, other: "Scores") -> pd.DataFrame:
        """The utterances that both scored, with `errors` and `other_errors`."""
        theirs = pd.DataFrame({"id": other.table.id, "other_errors": other.errors})
        return self.table.assign(errors=self.errors).merge(theirs, on="id")

    def minus(self, other: "Scores") -> bootstrap.Difference:
        both = self.beside(other)
        return bootstrap.difference(both.errors, both.other_errors, both.words, both.speaker)

    def confusions(self) -> pd.DataFrame:
        """Word errors, commonest first. It needs the text, which a saved file lacks."""
        pairs = zip(self.table.reference, self.table.hypothesis, strict=True)
        edits = (edit for said, heard in pairs for edit in align(said.split(), heard.split()))
        counted = Counter(edit for edit in edits if edit.kind != "correct").most_common()
        rows = [(e.reference or "", e.hypothesis or "", e.kind, n) for e, n in counted]
        return pd.DataFrame(rows, columns=["said", "heard", "error", "times"])

    def save(self, folder: Path) -> Path:
        table = self.table[_SAVED].round({"duration": 3, "loss": 1})
        # Numbers in place of speakers' names, in the same order, so that intervals do not move.
        names = sorted(set(table.speaker) - {""})
        numbers = {name: f"{number:06}" for number, name in enumerate(names)} | {"": ""}
        table["speaker"] = table.speaker.map(numbers)
        columns = {
            name: [None if isinstance(v, float) and math.isnan(v) else v for v in values]
            for name, values in table.to_dict("list").items()
        }
        saved = {"format_version": FORMAT_VERSION, "system": asdict(self.system)}
        saved |= {"corpus": self.corpus, "warnings": self.warnings, "utterances": columns}
        path = scores_path(folder, self.corpus, self.system)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, gzip.compress(json.dumps(saved, separators=(",", ":")).encode(), mtime=0))
        return path

    @classmethod
    def load(cls, path: Path) -> "Scores":
        try:
            saved = json.loads(gzip.decompress(path.read_bytes()))
            table = pd.DataFrame(saved["utterances"])[_SAVED]
            table = table.astype({"duration": float, "loss": float} | dict.fromkeys(COUNTS, int))
            return cls(System(**saved["system"]), saved["corpus"], table, tuple(saved["warnings"]))
        except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: not a score file, or damaged") from error


def scores_path(folder: Path, corpus: str, system: System, suffix: str = SUFFIX) -> Path:
    """FOLDER/corpus/model.decoder.json.gz"""

    def plain(name: str) -> str:
        return re.sub(r"[^\w.-]+", "-", name).strip(".")

    return folder / plain(corpus) / (plain(f"{system.model}.{system.decoder}") + suffix)
