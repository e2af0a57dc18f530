"""Teach an Elman network to clean up a frame network's output.

On perfect input it would never use its context, and on real input a third of its examples are
wrong. So the talk mixes the two, in training only:

    method I    norm(α · Recnet + (1 − α) · truth)
    method II   norm(Recnet, with the true phoneme set to 1)
"""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad
from tqdm import tqdm

from asrcore.corpora.corpus import Corpus, Utterance, spread
from asrcore.corpora.phone_labels import (
    UNLABELLED,
    find_labels,
    frame_labels,
    read_phones,
)
from asrcore.files import write_whole
from asrcore.language.alphabet import FRAME_UNITS
from asrcore.networks.build import build_network, expect
from asrcore.networks.elman import Elman
from asrcore.recognition.delft.recnet import load_recnet
from asrcore.store import WEIGHTS, home
from asrcore.training.metrics import MetricSums, Scores
from asrcore.training.recipe import Recipe
from asrcore.training.tasks.frames import frame_loss, labelled_part
from asrcore.training.tasks.task import BatchLoss, Sources, Task, require_utterances


@dataclass(frozen=True)
class SmootherOptions:
    model: str = "recnet"  # whose output it learns from
    alignments: str = ""
    method: int = 1
    alpha: float = 0.9  # Recnet's share in method I
    look_ahead: int = 0  # frames
    steadiness: float = 0.0  # the weight of a penalty on change from frame to frame
    clips: int = 1000
    validation_clips: int = 100
    rows: int = 64
    steps: int = 64

    def __post_init__(self) -> None:
        if self.method not in (1, 2) or self.alpha > 1:
            raise ValueError("the method is 1 or 2, and alpha is at most 1")
        if not self.rows or self.steps < self.look_ahead + 2:
            raise ValueError("needs a row, and more steps than the look-ahead")


def mix(posteriors: Tensor, labels: Tensor, method: int, alpha: float) -> Tensor:
    """Return Recnet's probabilities (..., phones), moved towards the true labels (...)."""
    truth = one_hot(labels.clamp(min=0), posteriors.shape[-1]) * (labels >= 0)[..., None]
    mixed = alpha * posteriors + (1 - alpha) * truth if method == 1 else posteriors.maximum(truth)
    return mixed / mixed.sum(dim=-1, keepdim=True).clamp(min=1e-9)


class SmootherTask(Task):
    def __init__(self, recipe: Recipe, sources: Sources, device: torch.device) -> None:
        super().__init__(recipe, sources, device)
        self.options = options = self.read_options(SmootherOptions)
        self.network = expect(
            build_network(recipe["network"], inputs=FRAME_UNITS, outputs=FRAME_UNITS), Elman
        )
        self.network.to(device)
        self.recnet = load_recnet(options.model, str(device))
        self.recnet_hash = hashlib.sha256((self.recnet.folder.path / WEIGHTS).read_bytes()).digest()

        corpora = self._choose(sources.training_corpora(), options.clips, "train")
        [valid] = self._choose([sources.validation_corpus()], options.validation_clips, "validate")
        chosen = [utterance for corpus in corpora for utterance in corpus.utterances]
        self.posteriors, self.labels = self._stream(chosen)
        self.validation = self._stream(valid.utterances)

        self.record_corpora(corpora, valid)
        self.add_to_fingerprint(self.recnet_hash + self.labels.byte().cpu().numpy().tobytes())
        hours = len(self.labels) * self.recnet.hop / 3600
        self.facts = {"hours": round(hours, 4), "utterances": len(chosen)}

    def batches(self, epoch: int) -> list[list[int]]:
        """Return batches of the frames at which rows start."""
        random, options = np.random.default_rng([self.training.seed, epoch]), self.options
        batches = max(len(self.labels) // (options.rows * options.steps), 1)
        return list(random.integers(len(self.labels), size=(batches, options.rows)).tolist())

    def compute_loss(self, rows: Sequence[int]) -> BatchLoss:
        options = self.options
        frames = (torch.tensor(rows)[:, None] + torch.arange(options.steps)) % len(self.labels)
        labels = self.labels[frames]
        posteriors = mix(self.posteriors[frames].float(), labels, options.method, options.alpha)
        log_probs, labels = self._forward(posteriors, labels)
        loss, metrics = frame_loss(log_probs, labels)
        loss = loss + options.steadiness * log_probs.exp().diff(dim=1).square().sum()
        return BatchLoss(loss, labels.numel(), frames.numel() * self.recnet.hop, metrics)

    def validate(self) -> Scores:
        """Return the scores on Recnet's own output, since in use there is no truth to mix in."""
        posteriors, labels = self.validation
        steps = min(512, len(labels))
        whole = len(labels) // steps * steps
        rows = posteriors[:whole].view(-1, steps, FRAME_UNITS).float()
        log_probs, labels = self._forward(rows, labels[:whole].view(-1, steps))
        _, metrics = frame_loss(log_probs, labels)
        return {"valid": MetricSums().add(metrics).means()}

    def _forward(self, posteriors: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Return log posteriors, and their labels, which are `look_ahead` frames old."""
        late = pad(labels, (self.options.look_ahead, 0), value=UNLABELLED)[:, : labels.shape[1]]
        return self.network(posteriors)[0].log_softmax(dim=2), late

    def _choose(self, corpora: Sequence[Corpus], most: int, use: str) -> list[Corpus]:
        """Return the corpora cut down to `most` labelled utterances in all, evenly spread."""
        corpora = [labelled_part(corpus, self.options.alignments) for corpus in corpora]
        chosen = set(spread([u for corpus in corpora for u in corpus.utterances], most))
        corpora = [replace(c, utterances=[u for u in c.utterances if u in chosen]) for c in corpora]
        require_utterances(corpora, use)
        return corpora

    def _stream(self, utterances: list[Utterance]) -> tuple[Tensor, Tensor]:
        """Return Recnet's probabilities (frames, phones) and the labels (frames,), end to end."""
        posteriors = self._outputs(utterances)
        paths = (find_labels(u, self.options.alignments) for u in utterances)
        labels = [
            frame_labels(read_phones(path), self.recnet.hop, len(output))
            for path, output in zip(filter(None, paths), posteriors, strict=True)
        ]
        return (
            torch.from_numpy(np.concatenate(posteriors)).to(self.device),
            torch.from_numpy(np.concatenate(labels)).long().to(self.device),
        )

    def _outputs(self, utterances: list[Utterance]) -> list[np.ndarray]:
        """Return Recnet's probabilities. They are cached, since a sweep needs them many times."""
        key = hashlib.sha256(self.recnet_hash + repr(self.recnet.folder.recipe).encode())
        for utterance in utterances:
            key.update(utterance.audio_fingerprint().encode())
        path = home() / "cache" / f"{key.hexdigest()[:24]}.npz"
        if not path.exists():
            progress = tqdm(utterances, f"running {self.recnet.name}", unit="clip", disable=None)
            outputs = (np.exp(self.recnet.emit(u.read()).log_probs) for u in progress)
            np.savez(file := io.BytesIO(), *(output.astype(np.float16) for output in outputs))
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, file.getvalue())
        with np.load(path) as saved:
            return list(saved.values())
