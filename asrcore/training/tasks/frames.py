"""Learn the phone of every frame, from alignments or from TIMIT's labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import nll_loss

from asrcore.corpora.corpus import Corpus, Utterance
from asrcore.corpora.phone_labels import (
    NO_LABELS,
    UNLABELLED,
    find_labels,
    frame_labels,
    read_phones,
)
from asrcore.decoding.viterbi import count_transitions
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_UNITS
from asrcore.networks.recnet import FrameNetwork
from asrcore.sound.audio import SAMPLE_RATE
from asrcore.training.audio_cache import Pcm
from asrcore.training.metrics import Metrics, MetricSums, Scores
from asrcore.training.recipe import Recipe
from asrcore.training.tasks.speech import Clip, SpeechOptions, SpeechTask, UnusableError
from asrcore.training.tasks.task import BatchLoss, Sources

# Labels are kept finer than frames, because cropping and changes of speed move the frames.
TICK = 0.005
TICK_SAMPLES = round(TICK * SAMPLE_RATE)

Ticks = NDArray[np.int8]  # a phone for each tick


@dataclass(frozen=True)
class FrameOptions(SpeechOptions):
    alignments: str = ""  # a folder written by `asrcore align`; else labels lie beside the audio
    crop_seconds: float = 4.0


class FrameTask(SpeechTask[FrameOptions, Ticks]):
    network: FrameNetwork
    options_class = FrameOptions
    no_speech_target = np.zeros(0, np.int8)

    def __init__(self, recipe: Recipe, sources: Sources, device: torch.device) -> None:
        super().__init__(recipe, sources, device)
        # The HMM's transitions are counted on the label in the middle of each frame.
        hop = self.front_end.hop / TICK
        paths = (
            clip.target[np.arange(hop / 2, len(clip.target) - 1, hop).astype(int)]
            for clip in self.clips
            if clip.has_speech
        )
        counts = count_transitions(paths, FRAME_UNITS)
        self.network.transitions.copy_(torch.from_numpy(counts))
        self.add_to_fingerprint(b"".join(clip.target.tobytes() for clip in self.clips))

    def select(self, corpus: Corpus) -> Corpus:
        return labelled_part(corpus, self.options.alignments)

    def target(self, utterance: Utterance, steps: int) -> Ticks:
        path = find_labels(utterance, self.options.alignments)
        assert path
        try:
            phones = read_phones(path)
        except InputError as error:
            raise UnusableError(f"unreadable labels: {error}") from error
        return frame_labels(phones, TICK, round((steps + 2) * self.front_end.hop / TICK))

    def batches(self, epoch: int) -> list[list[int]]:
        """Return batches that hold each clip as many times as it takes crops to cover it."""
        random = np.random.default_rng([self.training.seed, epoch])
        crops = [max(round(clip.seconds / self.options.crop_seconds), 1) for clip in self.clips]
        order = random.permutation(np.repeat(np.arange(len(crops)), crops)).tolist()
        rows = self.options.batch_rows
        return [order[start : start + rows] for start in range(0, len(order), rows)]

    def compute_loss(self, rows: Sequence[int]) -> BatchLoss:
        places = torch.rand(len(rows)).tolist()
        crops = [self._crop(self.clips[row], at) for row, at in zip(rows, places, strict=True)]
        pcms, ticks = zip(*crops, strict=True)
        log_probs, labels = self._forward(pcms, ticks)
        loss, metrics = frame_loss(log_probs, labels.to(self.device))
        seconds = sum(map(len, pcms)) / SAMPLE_RATE
        return BatchLoss(loss, int((labels != UNLABELLED).sum()), seconds, metrics)

    def validate(self) -> Scores:
        sums = MetricSums()
        for clips in self.validation_batches():
            log_probs, labels = self._forward([c.pcm for c in clips], [c.target for c in clips])
            _, metrics = frame_loss(log_probs, labels.to(self.device))
            sums.add(metrics)
        return {"valid": sums.means()}

    def _crop(self, clip: Clip[Ticks], where: float) -> tuple[Pcm, Ticks]:
        """Return a stretch of the clip and its labels. `where` runs from 0 to 1."""
        size = round(self.options.crop_seconds / TICK)
        spare = max(len(clip.pcm) // TICK_SAMPLES - size, 0)
        # Overshooting both ends keeps them from being drawn less often than the middle.
        start = min(max(round(where * (spare + size) - size / 2), 0), spare)
        ticks = clip.target[start : start + size]
        return clip.pcm[start * TICK_SAMPLES : (start + size) * TICK_SAMPLES], ticks

    def _forward(self, pcms: Sequence[Pcm], ticks: Sequence[Ticks]) -> tuple[Tensor, Tensor]:
        """Return log posteriors (batch, steps, phones), and on the CPU each step's label."""
        batch = self.forward_batch(pcms)
        log_probs = batch.output.heads["phones"]
        # A column of silence on either side stands for whatever was added around the speech.
        table = np.zeros((len(ticks), max(map(len, ticks)) + 2), np.int8)
        for row, labels in zip(table, ticks, strict=True):
            row[1 : 1 + len(labels)] = labels

        # Undo the network's delay and the augmentation, to find the tick that each step names.
        steps = torch.arange(log_probs.shape[1])
        middles = (steps - self.network.delay + 0.5) * self.front_end.hop
        seconds = middles / batch.stretch - batch.lead[:, None]
        columns = (seconds / TICK + 1).long().clamp(0, table.shape[1] - 1)
        real = (middles > 0) & (steps < batch.output.lengths[:, None])
        return log_probs, torch.from_numpy(table).gather(1, columns).long().where(real, UNLABELLED)


def labelled_part(corpus: Corpus, alignments: str) -> Corpus:
    """Return the corpus without the utterances that have no phone labels."""
    unlabelled = [u.id for u in corpus.utterances if not find_labels(u, alignments)]
    return corpus.without(dict.fromkeys(unlabelled, NO_LABELS))


def frame_loss(log_probs: Tensor, labels: Tensor) -> tuple[Tensor, Metrics]:
    """Return the summed cross entropy of (batch, steps, phones), and the frame accuracies."""
    loss = nll_loss(log_probs.flatten(0, 1), labels.flatten(), reduction="sum")
    right = log_probs.argmax(dim=2) == labels
    frames, speech = labels != UNLABELLED, labels > 0
    return loss, {
        "loss": (loss.detach(), frames.sum()),
        "frame_accuracy": (right.sum(), frames.sum()),
        "speech_frame_accuracy": ((right & speech).sum(), speech.sum()),
    }
