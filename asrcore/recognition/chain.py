"""The Delft chain: a frame network's posteriors, a smoother, a correction, and then words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats
from asrcore.decoding.phoneme_runs import Run, phoneme_runs
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.recognition.delft.correction import CORRECTIONS, annotate, repair, search, to_words
from asrcore.recognition.delft.predictor import GATED, load_predictor
from asrcore.recognition.delft.recnet import FrameRecogniser, HmmSettings
from asrcore.recognition.delft.smoother import load_smoother
from asrcore.recognition.results import Emissions, Phoneme, PhonemeTranscript, Word

SMOOTHERS = ("none", "hmm", "elman-1", "elman-2", "elman-ahead")


class Stage(NamedTuple):
    smoother: str  # one of SMOOTHERS, or the name or folder of another Elman post-processor
    correction: str = "none"

    @classmethod
    def chosen(cls, smoother: str | None = None, correction: str | None = None) -> "Stage":
        """The search needs no smoother, so it is the default only when none is asked for."""
        if smoother not in (None, "none", "hmm"):
            load_smoother(smoother)  # so that a wrong name is refused before any work
        return cls(smoother or "hmm", correction or ("none" if smoother else "search"))

    @property
    def name(self) -> str:
        first = "raw" if self.smoother == "none" else Path(self.smoother).name
        return first if self.correction == "none" else f"{first} + {self.correction}"


@dataclass(frozen=True, eq=False)
class Chain:
    """One recording's way through the stages. Each is computed when it is first asked for."""

    model: FrameRecogniser
    emissions: Emissions
    stage: Stage
    hmm: HmmSettings | None = None  # in place of the model's own

    @cached_property
    def path(self) -> NDArray[np.int64]:
        """The smoother's label for each frame."""
        if self.stage.smoother == "none":
            return self._log_probs.argmax(axis=1)
        if self.stage.smoother == "hmm":
            return self.model.smooth(self.emissions, self.hmm)
        return load_smoother(self.stage.smoother).smooth(self.emissions)

    @cached_property
    def runs(self) -> list[Run]:
        """The rule mends the smoother's phonemes. The search starts again from the frames."""
        method = self.stage.correction
        if method not in CORRECTIONS:
            raise InputError(f"correction {method}: choose from {', '.join(CORRECTIONS)}")
        if method == "search":
            return search(self.model.scaled(self.emissions), self.model.hop, load_predictor(GATED))
        runs = phoneme_runs(self.path)
        return repair(runs, load_predictor()) if method == "rule" else runs

    @property
    def phonemes(self) -> list[str]:
        return [FRAME_PHONES[run.label] for run in self.runs]

    @cached_property
    def words(self) -> Sequence[Word]:
        return to_words(self.runs, self.model.hop, self._log_probs)

    def transcript(self) -> PhonemeTranscript:
        hop, duration = self.model.hop, self.emissions.duration
        indications, starts_word = annotate(self.runs)
        phonemes = tuple(
            Phoneme(
                FRAME_PHONES[label],
                start * hop,
                min(end * hop, duration),
                float(np.exp(self._log_probs[start:end, label]).mean()),
                float(indication),
                bool(starts),
            )
            for (label, start, end), indication, starts in zip(
                self.runs, indications, starts_word, strict=True
            )
        )
        return PhonemeTranscript(
            self.model.name, *self.stage, duration, phonemes, tuple(self.words)
        )

    @cached_property
    def _log_probs(self) -> Floats:
        return self.emissions.mask_non_speech(self.emissions.log_probs)
