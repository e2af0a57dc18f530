"""The talk's tables: the phoneme errors that are left after each stage of the Delft chain."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.corpora.phone_labels import Interval, find_labels, frame_labels, read_phones
from asrcore.errors import InputError
from asrcore.evaluation import bootstrap
from asrcore.language.alphabet import FRAME_PHONES, FRAME_UNITS, PHONES
from asrcore.language.error_rates import ErrorCounts, compare_texts, count_errors
from asrcore.language.lexicon import pronounce
from asrcore.recognition.alignment.phone_aligner import align_phones
from asrcore.recognition.chain import SMOOTHERS, Chain, Stage
from asrcore.recognition.delft.recnet import FrameRecogniser
from asrcore.recognition.models import model_names
from asrcore.recognition.results import Emissions
from asrcore.sound.audio import Recording
from asrcore.store import ModelFolder

SCORES_FILE = "phoneme-scores.json"
HMM_SCORES_FILE = "hmm-scores.json"
KINDS = ("correct", "insertions", "deletions", "substitutions")


# After the smoothers come the talk's all-neural chain and its HMM chain, then our default.
EVERY_STAGE = (
    *map(Stage, SMOOTHERS),
    Stage("elman-2", "rule"),
    Stage("elman-ahead", "rule"),
    Stage("hmm", "rule"),
    Stage.chosen(),
)


@dataclass(frozen=True)
class Reference:
    """The true phonemes. They have no times if the text could not be aligned with the speech."""

    phonemes: list[str]
    timed: list[Interval] | None = None

    @classmethod
    def of(cls, recording: Recording, text: str, labels: Path | None = None) -> "Reference":
        """Read a label file, or else align the text, which finds the pronunciations used."""
        timed = read_phones(labels) if labels else None
        with suppress(InputError):
            timed = timed or align_phones(recording, text).phones
        if timed is None:
            return cls([phone for word in pronounce(text) for phone in word])
        return cls([phone.label for phone in timed if phone.label in PHONES], timed)

    @property
    def spoken(self) -> list[Interval]:
        return [phone for phone in self.timed or () if phone.label in PHONES]


@dataclass
class Tally:
    """One stage's errors, utterance by utterance."""

    stage: Stage
    with_words: bool = True
    phonemes: list[ErrorCounts] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    words: ErrorCounts = field(default_factory=ErrorCounts)
    # Frames by (true label, label given). A correction changes phonemes, so it has none.
    confusions: NDArray[np.int64] = field(
        default_factory=lambda: np.zeros((FRAME_UNITS, FRAME_UNITS), np.int64)
    )

    def add(self, chain: Chain, reference: Reference, text: str = "", speaker: str = "") -> None:
        self.phonemes.append(count_errors(reference.phonemes, chain.phonemes))
        self.speakers.append(speaker)
        if self.with_words:
            self.words += compare_texts(text, " ".join(w.word for w in chain.words)).words
        if reference.timed and self.stage.correction == "none":
            truth = frame_labels(reference.timed, chain.model.hop, len(chain.path))
            np.add.at(self.confusions, (truth[truth >= 0], chain.path[truth >= 0]), 1)

    def row(self) -> dict[str, Any]:
        """Return the error rates of the phonemes, of the frames and of the words."""
        total = sum(self.phonemes, ErrorCounts())
        length = max(total.reference_length, 1)
        errors = [counts.errors for counts in self.phonemes]
        lengths = [counts.reference_length for counts in self.phonemes]
        right, frames = self.confusions.diagonal(), self.confusions.sum(axis=1)
        return {
            "stage": self.stage.name,
            **{kind: getattr(total, kind) / length for kind in KINDS},
            "total": total.rate,
            "total_interval": bootstrap.interval(errors, lengths, self.speakers),
            "frame_accuracy": _share(right, frames),
            "speech_frame_accuracy": _share(right[1:], frames[1:]),
            "chain_wer": self.words.rate if self.with_words else None,
        }


class Sample(NamedTuple):
    """An utterance, with the frame network's output for it and its true phonemes."""

    utterance: Utterance
    emissions: Emissions
    reference: Reference


def emit_all(
    model: FrameRecogniser, utterances: Sequence[Utterance], alignments: Path | None = None
) -> Iterator[Sample]:
    """Run the model on each utterance. One that cannot be read is left out."""
    for utterance in tqdm(utterances, f"{model.name}: phonemes", leave=False, disable=None):
        try:
            recording = utterance.read()
        except InputError:
            continue
        reference = Reference.of(recording, utterance.text, find_labels(utterance, alignments))
        yield Sample(utterance, model.emit(recording), reference)


def tally_stages(
    model: FrameRecogniser, samples: Iterable[Sample], stages: Sequence[Stage], words: bool = True
) -> list[Tally]:
    """Count each stage's errors. Words are decoded only where a chain may end."""
    tallies = []
    for stage in stages:
        is_end = stage in (Stage("hmm"), stages[-1]) or stage.correction != "none"
        tallies.append(Tally(stage, with_words=words and is_end))
    for utterance, emissions, reference in samples:
        for tally in tallies:
            chain = Chain(model, emissions, tally.stage)
            tally.add(chain, reference, utterance.text, utterance.speaker)
    return tallies


def errors_with_true_boundaries(
    model: FrameRecogniser, samples: Iterable[Sample], prior_weight: float
) -> float:
    """Return the share of phonemes that the network names wrongly when told their true frames.

    These errors remain however well a smoother places the boundaries.
    """
    wrong = []
    for _, emissions, reference in samples:
        scores = model.scaled(emissions, prior_weight)
        for start, end, phone in reference.spoken:
            first = round(start / model.hop)
            frames = scores[first : max(round(end / model.hop), first + 1)]
            wrong.append(FRAME_PHONES[frames.sum(axis=0).argmax()] != phone)
    return float(np.mean(wrong))


def score_phonemes(
    folder: ModelFolder,
    corpus: Corpus,
    smoother: str | None = None,
    correct: str | None = None,
    device: str | None = None,
) -> list[dict[str, Any]]:
    """Return a row for every stage, or for those up to the named smoother or correction."""
    installed = ("none", "hmm", *model_names("smoother"))
    stages = [stage for stage in EVERY_STAGE if stage.smoother in installed]
    if smoother or correct:
        last = Stage.chosen(smoother, correct)
        stages = list(dict.fromkeys([Stage("none"), Stage(last.smoother), last]))
    model = FrameRecogniser(folder, device)
    samples = emit_all(model, corpus.utterances)
    return [tally.row() for tally in tally_stages(model, samples, stages)]


def saved_scores(folder: ModelFolder, file: str = SCORES_FILE) -> dict[str, Any] | None:
    """Return what `scripts/measure_phonemes.py` saved for this model, if anything."""
    return folder.read_json(file, dict)


def _share(part: NDArray[np.int64], whole: NDArray[np.int64]) -> float | None:
    return float(part.sum() / whole.sum()) if whole.any() else None
