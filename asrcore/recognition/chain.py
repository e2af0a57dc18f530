"""The Delft chain: a frame network's posteriors, a smoother, a correction, and then words.

It follows "Automatic Speech Recognition Using Recurrent Neural Networks", a talk from the
Knowledge-Based Systems group of Delft University of Technology.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.decoding.phoneme_runs import Run, confidences, phoneme_runs
from asrcore.decoding.pprnn.indications import Reading
from asrcore.decoding.pprnn.joint import error_features, joint_indication
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.recognition.delft.correction import (
    CORRECTIONS,
    repair,
    search,
    search_symbols,
    to_words,
)
from asrcore.recognition.delft.predictor import GATED, PPRNN, Predictor, Thresholds, load_predictor
from asrcore.recognition.delft.recnet import FrameRecogniser, HmmSettings
from asrcore.recognition.delft.smoother import load_smoother
from asrcore.recognition.results import Emissions, Phoneme, PhonemeTranscript, Word

SMOOTHERS = ("none", "hmm", "elman-1", "elman-2", "elman-ahead")


class Stage(NamedTuple):
    smoother: str  # one of SMOOTHERS, or the name or folder of another Elman post-processor
    correction: str = "none"

    @classmethod
    def chosen(cls, smoother: str | None = None, correction: str | None = None) -> "Stage":
        """Fill in the defaults. The search, which ignores a smoother, is one only without it."""
        if smoother not in (None, "none", "hmm"):
            load_smoother(smoother)  # so that a wrong name is refused before any work
        return cls(smoother or "hmm", correction or ("none" if smoother else "search"))

    @property
    def name(self) -> str:
        first = "raw" if self.smoother == "none" else Path(self.smoother).name
        return first if self.correction == "none" else f"{first} + {self.correction}"


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictorStages(ABC):
    """The stages from the PPRNN on. Each is computed when it is first asked for."""

    pprnn: str | Path = PPRNN  # the name or folder of a phoneme predictor
    thresholds: Thresholds | None = None  # in place of the predictor's own

    @property
    @abstractmethod
    def correction(self) -> str: ...

    @property
    @abstractmethod
    def hop(self) -> float: ...

    @property
    @abstractmethod
    def log_probs(self) -> Floats | None:
        """Return the frame network's log posteriors, or None if there was no sound."""

    @property
    @abstractmethod
    def uncorrected(self) -> list[Run]: ...

    @abstractmethod
    def _search(self) -> list[Run]: ...

    @cached_property
    def predictor(self) -> Predictor:
        return load_predictor(self.pprnn)

    @cached_property
    def corrector(self) -> Predictor:
        """Return the predictor that corrects. The search takes the gated one in place of pprnn."""
        if self.correction == "search" and self.pprnn == PPRNN:
            return load_predictor(GATED)
        return self.predictor

    @cached_property
    def runs(self) -> list[Run]:
        """Return the phonemes after the correction, with their frames."""
        if self.correction not in CORRECTIONS:
            raise InputError(f"correction {self.correction}: choose from {', '.join(CORRECTIONS)}")
        if self.correction == "search":
            return self._search()
        if self.correction == "rule":
            return repair(self.uncorrected, self.corrector, self.thresholds)
        return self.uncorrected

    @property
    def phonemes(self) -> list[str]:
        return [run.phoneme for run in self.runs]

    @cached_property
    def words(self) -> Sequence[Word]:
        thresholds = self.thresholds or self.predictor.thresholds
        return to_words(self.runs, self.hop, thresholds, self.log_probs)


@dataclass(frozen=True, eq=False)
class Chain(PredictorStages):
    """One recording's way through the stages."""

    model: FrameRecogniser
    emissions: Emissions
    stage: Stage
    hmm: HmmSettings | None = None  # in place of the model's own

    @property
    def correction(self) -> str:
        return self.stage.correction

    @property
    def hop(self) -> float:
        return self.model.hop

    @cached_property
    def log_probs(self) -> Floats:
        return self.emissions.mask_non_speech(self.emissions.log_probs)

    @cached_property
    def path(self) -> NDArray[np.int64]:
        """Return the smoother's label for each frame."""
        if self.stage.smoother == "none":
            return self.log_probs.argmax(axis=1)
        if self.stage.smoother == "hmm":
            return self.model.smooth(self.emissions, self.hmm)
        return load_smoother(self.stage.smoother).smooth(self.emissions)

    @cached_property
    def uncorrected(self) -> list[Run]:
        return phoneme_runs(self.path)

    def joint_indication(self, runs: Sequence[Run], reading: Reading) -> Floats:
        """Return the chance of an error at each run, given the predictor's reading of them."""
        features = error_features(runs, self.log_probs, reading.predictions)
        return joint_indication(features, self.predictor.thresholds.joint)

    def transcript(self) -> PhonemeTranscript:
        duration = self.emissions.duration
        reading = self.predictor.read([run.label for run in self.runs])
        confidence = confidences(self.runs, self.log_probs).tolist()
        e_indication = reading.e_indication.tolist()
        joint = self.joint_indication(self.runs, reading).tolist()
        starts_word = reading.starts_by_output().tolist()
        phonemes = tuple(
            Phoneme(
                run.phoneme,
                start=run.start * self.hop,
                end=min(run.end * self.hop, duration),
                confidence=confidence[i],
                error_indication=e_indication[i],
                starts_word=starts_word[i],
                joint_indication=joint[i],
            )
            for i, run in enumerate(self.runs)
        )
        smoother, words = self.stage.smoother, tuple(self.words)
        return PhonemeTranscript(
            self.model.name, smoother, self.correction, duration, phonemes, words
        )

    def _search(self) -> list[Run]:
        """Search the frames afresh, so that the smoother has no effect."""
        return search(self.model.scaled(self.emissions), self.hop, self.corrector)


@dataclass(frozen=True, eq=False)
class TypedChain(PredictorStages):
    """The way of typed phonemes through the same stages. Each lasts one unit of time."""

    typed: Sequence[str]
    correction: str = "none"

    hop = 0.5  # a phoneme has two frames, which leaves room to restore one after it
    log_probs = None

    @cached_property
    def uncorrected(self) -> list[Run]:
        labels = map(FRAME_PHONES.index, self.typed)
        return [Run(label, 2 * i, 2 * i + 2) for i, label in enumerate(labels)]

    def _search(self) -> list[Run]:
        return search_symbols(self.uncorrected, self.corrector)
