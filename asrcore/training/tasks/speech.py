"""What all tasks that hear speech share: clips, batches of like length, and augmentation."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.networks.build import build_front_end, build_network, from_table
from asrcore.networks.layers import Output
from asrcore.networks.precision import use_bfloat16
from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.sound.augment import Augmentation, Augmenter
from asrcore.training.audio_cache import Pcm, cached_audio
from asrcore.training.recipe import Recipe
from asrcore.training.tasks.task import Task


@dataclass(frozen=True)
class SpeechOptions:
    """Keys of the `[task]` table. A task with more of them extends this."""

    batch_seconds: float = 120.0
    batch_rows: int = 128  # at most
    longest_seconds: float = 36.0
    validation_clips: int = 400


@dataclass(frozen=True, eq=False)
class Clip:
    id: str
    pcm: Pcm
    target: Any  # whatever the task's `target` made; None for a clip without speech

    @property
    def seconds(self) -> float:
        return len(self.pcm) / SAMPLE_RATE


@dataclass(frozen=True)
class Heard:
    """The network's output for a batch. Second t of row i was heard at (t + lead[i]) * stretch."""

    output: Output
    lead: Tensor
    stretch: float


class UnusableError(Exception):
    """An utterance cannot be learnt from. The message says why."""


class SpeechTask(Task):
    Options: type[SpeechOptions] = SpeechOptions

    def __init__(
        self, recipe: Recipe, train: Sequence[Path], valid: Path, device: torch.device
    ) -> None:
        super().__init__(recipe, train, valid, device)
        self.settings = self.options(self.Options)
        self.front_end = build_front_end(recipe["features"]).to(device)
        if self.bfloat16:
            use_bfloat16(self.front_end)  # a pretrained encoder is frozen, so it needs no more
        sizes = {"inputs": self.front_end.width, "outputs": len(self.alphabet)}
        self.network = build_network(recipe["network"], **sizes).to(device)
        self.augmentation = from_table(Augmentation, "augmentation", recipe["augmentation"])
        self.augmenter = None
        if self.augmentation != Augmentation():
            noises = _read_sounds("noise_folder", self.augmentation.noise_folder)
            rooms = _read_sounds("room_folder", self.augmentation.room_folder)
            self.augmenter = Augmenter(self.augmentation, noises, device, rooms)

        corpora = [read_corpus(path) for path in train]
        validation = read_corpus(valid, split="dev")
        self.clips: list[Clip] = []
        hours: dict[str, float] = {}
        for corpus in corpora:
            clips = list(self._usable(self.select(corpus.utterances), corpus.name))
            hours[corpus.name] = hours.get(corpus.name, 0) + sum(c.seconds for c in clips) / 3600
            self.clips += clips
        chosen = spread(self.select(validation.utterances), self.settings.validation_clips)
        self.validation_clips = list(self._usable(chosen, validation.name))
        for clips, use in ((self.clips, "train"), (self.validation_clips, "validate")):
            if not clips:
                first = "".join(f" ({k}: {why})" for k, why in list(self.skipped.items())[-1:])
                raise InputError(f"no usable utterance to {use} on{first}")

        self.trained_on = [clip.id for clip in self.clips]
        self.facts = {
            "hours": round(sum(hours.values()), 4),
            "utterances": len(self.clips),
            "corpora": {name: round(value, 4) for name, value in hours.items()},
            "validation": {"corpus": validation.name, "utterances": len(self.validation_clips)},
        }
        for seconds in np.linspace(1, 8, round(self.augmentation.no_speech * len(self.clips))):
            self.clips.append(Clip("", np.zeros(int(seconds * SAMPLE_RATE), np.int16), None))

        self.example_samples = example_clips()[0].read().samples

    def select(self, utterances: list[Utterance]) -> list[Utterance]:
        """The utterances worth decoding: all of them, unless a task needs more than their text."""
        return utterances

    @abstractmethod
    def target(self, utterance: Utterance, steps: int) -> Any:
        """What the network should say in `steps` output steps. May raise `UnusableError`."""

    def plan(self, epoch: int) -> list[list[int]]:
        random = np.random.default_rng([self.training.seed, epoch])
        seconds = np.array([clip.seconds for clip in self.clips])
        # A little jitter gives each clip new neighbours in every epoch.
        order = np.argsort(-seconds * random.uniform(0.96, 1.04, len(seconds)))
        batches = list(self._batches(order.tolist(), seconds.tolist()))
        return [batches[i] for i in random.permutation(len(batches))]

    def validation_batches(self) -> Iterator[list[Clip]]:
        clips = sorted(self.validation_clips, key=lambda clip: -clip.seconds)
        for batch in self._batches(list(range(len(clips))), [clip.seconds for clip in clips]):
            yield [clips[i] for i in batch]

    def hear(self, pcms: Sequence[Pcm]) -> Heard:
        """Pad, augment (in training only), compute features and run the network."""
        augmenter = self.augmenter if self.network.training else None
        lead, tail = self._silences(len(pcms)) if augmenter else torch.zeros(2, len(pcms)).long()
        lengths = lead + torch.tensor([len(pcm) for pcm in pcms]) + tail
        batch = np.zeros((len(pcms), int(lengths.max())), np.int16)
        for row, pcm, start in zip(batch, pcms, lead.tolist(), strict=True):
            row[start : start + len(pcm)] = pcm
        waves, stretch = torch.from_numpy(batch).to(self.device) / 32768, 1.0
        if augmenter:
            waves, stretch = augmenter(waves, lengths)
            lengths = (lengths.double() * stretch).long()
        features = self.front_end(waves, lengths, augmenter.mask if augmenter else None)
        frames = self.front_end.frames(lengths)
        if augmenter:
            features, tempo = augmenter.change_tempo(features)
            frames, stretch = (frames.double() / tempo).long(), stretch / tempo
        with self.autocast():
            output = self.network(features, frames)
        return Heard(output, lead / SAMPLE_RATE, stretch)

    def example(self) -> Tensor:
        heads = self.hear([(self.example_samples * 32767).astype(np.int16)]).output.heads
        return next(iter(heads.values()))[0]

    def _usable(self, utterances: list[Utterance], name: str) -> Iterator[Clip]:
        audio = cached_audio(utterances, name)
        frames = self.front_end.frames(torch.tensor([len(pcm) for pcm in audio], dtype=torch.long))
        steps = (frames // self.network.stride).tolist()
        for utterance, pcm, count in zip(utterances, audio, steps, strict=True):
            try:
                if isinstance(pcm, str):
                    raise UnusableError(pcm)
                if len(pcm) > self.settings.longest_seconds * SAMPLE_RATE:
                    raise UnusableError(f"longer than {self.settings.longest_seconds:g} s")
                if count < 4:
                    raise UnusableError("too short")
                yield Clip(utterance.id, pcm, self.target(utterance, count))
            except UnusableError as why:
                self.skipped[utterance.id] = str(why)

    def _batches(self, longest_first: list[int], seconds: list[float]) -> Iterator[list[int]]:
        start = 0
        while start < len(longest_first):
            rows = round(self.settings.batch_seconds / seconds[longest_first[start]])
            rows = rows if rows < 8 else 8 * round(rows / 8)  # GPU kernels like eights
            rows = max(min(rows, self.settings.batch_rows), 1)
            yield longest_first[start : start + rows]
            start += rows

    def _silences(self, rows: int) -> Tensor:
        """(2, rows): samples of silence to put before and after each row. Mostly short."""
        longest = SAMPLE_RATE * (3.0 if torch.rand(()) < 0.05 else 0.4)
        chosen = torch.rand(2, rows) < self.augmentation.silence
        return (chosen * torch.rand(2, rows) * longest).long()


def _read_sounds(setting: str, folder: str) -> list[Samples]:
    if not folder:
        return []
    files = [Utterance("", path, "") for path in sorted(Path(folder).absolute().rglob("*.*"))]
    pcms = [pcm for pcm in cached_audio(files, folder) if not isinstance(pcm, str)]
    if not pcms:
        raise InputError(f"augmentation.{setting}: found no recordings in {folder}")
    return [pcm.astype(np.float32) for pcm in pcms]
