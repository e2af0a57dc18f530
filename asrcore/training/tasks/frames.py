"""Learn the phone of every frame, from alignments or from TIMIT's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import nll_loss

from asrcore.corpora.corpus import Utterance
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
from asrcore.sound.audio import SAMPLE_RATE
from asrcore.training.audio_cache import Pcm
from asrcore.training.recipe import Recipe
from asrcore.training.tasks.speech import Clip, SpeechOptions, SpeechTask, UnusableError
from asrcore.training.tasks.task import Measured, Metrics, Scores

# Labels are kept finer than frames, because cropping and changes of speed move the frames.
TICK = 0.005
TICK_SAMPLES = round(TICK * SAMPLE_RATE)


@dataclass(frozen=True)
class FrameOptions(SpeechOptions):
    alignments: str = ""  # a folder written by `asrcore align`; else labels lie beside the audio
    crop_seconds: float = 4.0


class FrameTask(SpeechTask):
    Options = FrameOptions

    def __init__(
        self, recipe: Recipe, train: Sequence[Path], valid: Path, device: torch.device
    ) -> None:
        super().__init__(recipe, train, valid, device)
        hop = self.front_end.hop / TICK
        paths = (
            clip.target[np.arange(hop / 2, len(clip.target) - 1, hop).astype(int)]
            for clip in self.clips
            if clip.target is not None
        )
        counts = count_transitions(paths, FRAME_UNITS)
        self.network.transitions.copy_(torch.from_numpy(counts))

    def select(self, utterances: list[Utterance]) -> list[Utterance]:
        labelled = [u for u in utterances if find_labels(u, self.settings.alignments)]
        if not labelled:
            self.skipped |= {u.id: NO_LABELS for u in utterances}
        return labelled

    def target(self, utterance: Utterance, steps: int) -> NDArray[np.int8]:
        path = find_labels(utterance, self.settings.alignments)
        assert path
        try:
            phones = read_phones(path)
        except InputError as error:
            raise UnusableError(f"unreadable labels: {error}") from error
        return frame_labels(phones, TICK, round((steps + 2) * self.front_end.hop / TICK))

    def plan(self, epoch: int) -> list[list[int]]:
        """Each clip as many times as it takes crops to cover it."""
        random = np.random.default_rng([self.training.seed, epoch])
        crops = [max(round(clip.seconds / self.settings.crop_seconds), 1) for clip in self.clips]
        order = random.permutation(np.repeat(np.arange(len(crops)), crops)).tolist()
        rows = self.settings.batch_rows
        return [order[start : start + rows] for start in range(0, len(order), rows)]

    def measure(self, rows: Sequence[int]) -> Measured:
        clips = map(self._crop, (self.clips[row] for row in rows), torch.rand(len(rows)).tolist())
        pcms, ticks = zip(*clips, strict=True)
        log_probs, labels = self._listen(pcms, ticks)
        loss, metrics = judge_frames(log_probs, labels.to(self.device))
        seconds = sum(map(len, pcms)) / SAMPLE_RATE
        return Measured(loss, int((labels != UNLABELLED).sum()), seconds, metrics)

    def validate(self) -> Scores:
        results = []
        for clips in self.validation_batches():
            log_probs, labels = self._listen([c.pcm for c in clips], [c.target for c in clips])
            results.append(judge_frames(log_probs, labels.to(self.device))[1])
        return {"valid": mean_metrics(results)}

    def example(self) -> None:  # type: ignore[override]
        return None

    def _crop(self, clip: Clip, where: float) -> tuple[Pcm, NDArray[np.int8]]:
        size = round(self.settings.crop_seconds / TICK)
        spare = max(len(clip.pcm) // TICK_SAMPLES - size, 0)
        # Overshooting both ends keeps them from being heard less often than the middle.
        start = min(max(round(where * (spare + size) - size / 2), 0), spare)
        ticks = np.zeros(0, np.int8) if clip.target is None else clip.target[start : start + size]
        return clip.pcm[start * TICK_SAMPLES : (start + size) * TICK_SAMPLES], ticks

    def _listen(
        self, pcms: Sequence[Pcm], ticks: Sequence[NDArray[np.int8]]
    ) -> tuple[Tensor, Tensor]:
        """Log posteriors (batch, steps, phones), and each step's delayed label, on the CPU."""
        heard = self.hear(pcms)
        log_probs = heard.output.heads["phones"]
        # A column of silence on either side stands for whatever was added around the speech.
        table = np.zeros((len(ticks), max(map(len, ticks)) + 2), np.int8)
        for row, labels in zip(table, ticks, strict=True):
            row[1 : 1 + len(labels)] = labels

        steps = torch.arange(log_probs.shape[1])
        middles = (steps - self.network.delay + 0.5) * self.front_end.hop
        seconds = middles / heard.stretch - heard.lead[:, None]
        columns = (seconds / TICK + 1).long().clamp(0, table.shape[1] - 1)
        real = (middles > 0) & (steps < heard.output.lengths[:, None])
        return log_probs, torch.from_numpy(table).gather(1, columns).long().where(real, UNLABELLED)


def judge_frames(log_probs: Tensor, labels: Tensor) -> tuple[Tensor, Metrics]:
    """The summed cross entropy of (batch, steps, phones), and how many frames are right."""
    loss = nll_loss(log_probs.flatten(0, 1), labels.flatten(), reduction="sum")
    right, frames, speech = log_probs.argmax(dim=2) == labels, labels != UNLABELLED, labels > 0
    return loss, {
        "loss": (loss.detach(), frames.sum()),
        "frame_accuracy": (right.sum(), frames.sum()),
        "speech_frame_accuracy": ((right & speech).sum(), speech.sum()),
    }


def mean_metrics(batches: Sequence[Metrics]) -> dict[str, float]:
    return {
        name: sum(float(b[name][0]) for b in batches)
        / max(sum(float(b[name][1]) for b in batches), 1)
        for name in batches[0]
    }
