"""What all tasks on speech share: clips, batches of like length, and augmentation."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from asrcore.corpora.corpus import Corpus, Utterance, spread
from asrcore.errors import InputError
from asrcore.language.alphabet import Alphabet
from asrcore.networks.build import build_front_end, build_network, expect, from_table
from asrcore.networks.layers import Output, SpeechNetwork
from asrcore.networks.precision import use_bfloat16
from asrcore.registry import front_end_kind
from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.sound.augment import Augmentation, Augmenter
from asrcore.training.audio_cache import Pcm, cached_audio
from asrcore.training.feature_cache import FeatureCache
from asrcore.training.recipe import Recipe
from asrcore.training.tasks.task import Sources, Task, require_utterances

TargetT = TypeVar("TargetT")
OptionsT = TypeVar("OptionsT", bound="SpeechOptions")

MIN_STEPS = 4  # of the network's output; a shorter clip is left out


@dataclass(frozen=True)
class SpeechOptions:
    """Keys of the `[task]` table. A task with more of them extends this."""

    batch_seconds: float = 120.0
    batch_rows: int = 128  # at most
    longest_seconds: float = 36.0
    validation_clips: int = 400
    # If set, a pretrained encoder's features are kept. Of all augmentation only `tempo` is left.
    feature_cache_gigabytes: float = 0.0


@dataclass(frozen=True, eq=False)
class Clip(Generic[TargetT]):
    id: str
    pcm: Pcm
    target: TargetT
    has_speech: bool = True

    @property
    def seconds(self) -> float:
        return len(self.pcm) / SAMPLE_RATE


@dataclass(frozen=True)
class BatchOutput:
    """The network's output for a batch, and how augmentation moved the sound in time.

    Second t of row i reached the network at (t + lead[i]) * stretch.
    """

    output: Output
    lead: Tensor  # seconds of silence put before each row
    stretch: float


class UnusableError(Exception):
    """An utterance cannot be learnt from. The message says why."""


class SpeechTask(Task, Generic[OptionsT, TargetT]):
    options_class: type[OptionsT]
    no_speech_target: TargetT

    def __init__(self, recipe: Recipe, sources: Sources, device: torch.device) -> None:
        super().__init__(recipe, sources, device)
        self.options = self.read_options(self.options_class)
        self.front_end = build_front_end(recipe["features"]).to(device)
        self.feature_cache = None
        gigabytes = self.options.feature_cache_gigabytes
        if gigabytes and front_end_kind(recipe["features"]).pretrained:
            self.feature_cache = FeatureCache(self.front_end, device, gigabytes)
        if self.bfloat16:  # a pretrained encoder is frozen, so it needs no more
            use_bfloat16(self.front_end, packed=self.feature_cache is not None)

        corpora, validation = sources.training_corpora(), self.select(sources.validation_corpus())
        self.alphabet = self.choose_alphabet(corpora, sources)
        sizes = {"inputs": self.front_end.width, "outputs": len(self.alphabet)}
        network = expect(build_network(recipe["network"], **sizes), SpeechNetwork).to(device)
        self.network = network
        self.stride: int = network.stride  # feature frames per output step
        self.augmentation = from_table(Augmentation, "augmentation", recipe["augmentation"])
        self.augmenter = None
        if self.augmentation != Augmentation():
            noises = _read_sounds("noise_folder", self.augmentation.noise_folder)
            rooms = _read_sounds("room_folder", self.augmentation.room_folder)
            self.augmenter = Augmenter(self.augmentation, noises, device, rooms)

        self.clips: list[Clip[TargetT]] = []
        used, hours = [], defaultdict[str, float](float)
        for corpus in corpora:
            corpus, clips = self._read_clips(self.select(corpus))
            used.append(corpus)
            hours[corpus.name] += sum(clip.seconds for clip in clips) / 3600
            self.clips += clips
        chosen = spread(validation.utterances, self.options.validation_clips)
        validation, self.validation_clips = self._read_clips(replace(validation, utterances=chosen))
        require_utterances(used, "train")
        require_utterances([validation], "validate")

        self.record_corpora(used, validation)
        self.facts = {
            "hours": round(sum(hours.values()), 4),
            "utterances": len(self.clips),
            "corpora": {name: round(value, 4) for name, value in hours.items()},
            "validation": {"corpus": validation.name, "utterances": len(self.validation_clips)},
        }
        for seconds in np.linspace(1, 8, round(self.augmentation.no_speech * len(self.clips))):
            silence = np.zeros(int(seconds * SAMPLE_RATE), np.int16)
            self.clips.append(Clip("", silence, self.no_speech_target, has_speech=False))

    def choose_alphabet(self, corpora: Sequence[Corpus], sources: Sources) -> Alphabet:
        """Return the network's output labels: the task's usual ones, unless the text decides."""
        return self.alphabet

    def select(self, corpus: Corpus) -> Corpus:
        """Return the part worth decoding: all of it, unless a task needs more than the text."""
        return corpus

    @abstractmethod
    def target(self, utterance: Utterance, steps: int) -> TargetT:
        """Return what the network should output in `steps` steps, or raise `UnusableError`."""

    def batches(self, epoch: int) -> list[list[int]]:
        random = np.random.default_rng([self.training.seed, epoch])
        seconds = np.array([clip.seconds for clip in self.clips])
        # A little jitter gives each clip new neighbours in every epoch.
        order = np.argsort(-seconds * random.uniform(0.96, 1.04, len(seconds)))
        batches = list(self._group(order.tolist(), seconds.tolist()))
        return [batches[i] for i in random.permutation(len(batches))]

    def validation_batches(self) -> Iterator[list[Clip[TargetT]]]:
        clips = sorted(self.validation_clips, key=lambda clip: -clip.seconds)
        for batch in self._group(list(range(len(clips))), [clip.seconds for clip in clips]):
            yield [clips[i] for i in batch]

    def forward_batch(self, pcms: Sequence[Pcm]) -> BatchOutput:
        """Pad, augment (in training only), compute features and run the network."""
        augmenter = self.augmenter if self.network.training else None
        if self.feature_cache:
            features, frames = self.feature_cache.features(pcms)
            lead, stretch = torch.zeros(len(pcms)), 1.0
        else:
            features, frames, lead, stretch = self._compute_features(pcms, augmenter)
        if augmenter:
            features, tempo = augmenter.change_tempo(features)
            frames = (frames.double() / tempo).long()
            stretch /= tempo
        with self.autocast():
            output = self.network(features, frames)
        return BatchOutput(output, lead / SAMPLE_RATE, stretch)

    def _compute_features(
        self, pcms: Sequence[Pcm], augmenter: Augmenter | None
    ) -> tuple[Tensor, Tensor, Tensor, float]:
        """Return the features, each row's frames and samples of added lead, and the stretch."""
        lead, tail = self._silences(len(pcms)) if augmenter else torch.zeros(2, len(pcms)).long()
        lengths = lead + torch.tensor([len(pcm) for pcm in pcms]) + tail
        batch = np.zeros((len(pcms), int(lengths.max())), np.int16)
        for row, pcm, start in zip(batch, pcms, lead.tolist(), strict=True):
            row[start : start + len(pcm)] = pcm
        waves = torch.from_numpy(batch).to(self.device) / 32768  # (batch, samples)

        stretch = 1.0
        if augmenter:
            waves, stretch = augmenter(waves, lengths)
            lengths = (lengths.double() * stretch).long()
        features = self.front_end(waves, lengths, augmenter.mask if augmenter else None)
        return features, self.front_end.frames(lengths), lead, stretch

    def _read_clips(self, corpus: Corpus) -> tuple[Corpus, list[Clip[TargetT]]]:
        """Return the corpus without its unusable utterances, and a clip for each of the others."""
        audio = cached_audio(corpus.utterances, corpus.name)
        frames = self.front_end.frames(torch.tensor([len(pcm) for pcm in audio], dtype=torch.long))
        steps = (frames // self.stride).tolist()
        clips, reasons = [], {}
        for utterance, pcm, count in zip(corpus.utterances, audio, steps, strict=True):
            try:
                if isinstance(pcm, str):
                    raise UnusableError(pcm)
                if len(pcm) > self.options.longest_seconds * SAMPLE_RATE:
                    raise UnusableError(f"longer than {self.options.longest_seconds:g} s")
                if count < MIN_STEPS:
                    raise UnusableError("too short")
                clips.append(Clip(utterance.id, pcm, self.target(utterance, count)))
            except UnusableError as why:
                reasons[utterance.id] = str(why)
        return corpus.without(reasons), clips

    def _group(self, longest_first: list[int], seconds: list[float]) -> Iterator[list[int]]:
        """Cut a list of clips into batches that last about `batch_seconds` with their padding."""
        start = 0
        while start < len(longest_first):
            rows = round(self.options.batch_seconds / seconds[longest_first[start]])
            rows = rows if rows < 8 else 8 * round(rows / 8)  # multiples of 8 suit GPU kernels
            rows = max(min(rows, self.options.batch_rows), 1)
            yield longest_first[start : start + rows]
            start += rows

    def _silences(self, rows: int) -> Tensor:
        """Return the samples of silence to put before and after each row, as (2, rows)."""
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
