"""Lesson 8: how well a linear probe reads the phonemes from each layer (Alain and Bengio, 2016).

The probe is linear discriminant analysis, which needs no search and does well on little data. It
is always fitted on other recordings than the one that it is tested on: neighbouring frames are
nearly copies, so a probe that had seen one would get the next for free.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np
import torch
from numpy.typing import NDArray

from asrcore.decoding.forced_alignment import force_align
from asrcore.errors import InputError
from asrcore.evaluation.bootstrap import Interval, interval_over
from asrcore.language.alphabet import FRAME_PHONES
from asrcore.language.lexicon import pronounce
from asrcore.lessons.network.activations import Activation, record
from asrcore.lessons.network.layers import Blueprint, Layer
from asrcore.lessons.network.subjects import FRONT_END, Subject
from asrcore.recognition.delft.recnet import FrameRecogniser
from asrcore.recognition.neural import Array
from asrcore.sound.audio import Recording
from asrcore.sound.features import FrontEnd

MFCCS = "MFCCs"
FRAME_SECONDS = 0.02  # every layer is read at the same times, whatever its own step
# Beside a probe fitted on more speech, a gap between two layers can be off by about this much.
SMALLEST_GAP = 0.1
_SHRINKAGE = 0.6  # of the covariance towards a sphere; the best on dev-clean for the example clips
_PROBED = ("convolution", "recurrent", "attention", "other")

Numbers = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Labels:
    """The frames of a recording that hold speech. Silence is easy, and would flatter a probe."""

    times: NDArray[np.float64]
    phonemes: Numbers  # positions in FRAME_PHONES
    segments: Numbers  # the frames of one spoken phoneme share a number, from 0 on


@dataclass(frozen=True, eq=False)
class Frames:
    labels: Labels
    layers: dict[str, Array]  # by title, from the MFCCs up, each (frames, units)


def label_frames(recnet: FrameRecogniser, recording: Recording, text: str) -> Labels:
    """Label the frames by a forced alignment of the text's phonemes with a Recnet's output.

    CTC's trellis serves, with silence in the place of the blank.
    """
    target = [FRAME_PHONES.index(phone) for phone, _ in groupby(chain(*pronounce(text)))]
    alignment = force_align(recnet.scaled(recnet.emit(recording)), target)
    if alignment is None:
        raise InputError("the text has more phonemes than fit into the recording")
    steps = np.arange(0, len(alignment.path), max(round(FRAME_SECONDS / recnet.hop), 1))
    steps = steps[alignment.path[steps] > 0]
    segments = np.unique(alignment.states[steps], return_inverse=True)[1]
    return Labels((steps + 0.5) * recnet.hop, alignment.path[steps], segments)


def probed_layers(blueprint: Blueprint) -> dict[str, list[Layer]]:
    """Return a network's main layers by title. The two directions of a layer count as one."""
    main: dict[str, list[Layer]] = {}
    for layer in blueprint.layers.values():
        is_main = layer.parent in ("", FRONT_END) and layer.name != FRONT_END
        if is_main and layer.kind in _PROBED and layer.time_axis is not None:
            main.setdefault(layer.title, []).append(layer)
    return main


def read_frames(
    subject: Subject, blueprint: Blueprint, recording: Recording, labels: Labels
) -> Frames:
    """Return what the MFCCs and each main layer hold at the labelled frames."""
    front_end, main = FrontEnd(), probed_layers(blueprint)
    mfccs = front_end(torch.from_numpy(recording.samples)[None])[0].numpy()
    layers = {MFCCS: Activation(mfccs.shape, mfccs, front_end.hop).at(labels.times)}
    recorded = record(subject, blueprint, recording, [it.name for it in chain(*main.values())])
    for title, abreast in main.items():
        layers[title] = np.hstack([recorded.of[it.name].at(labels.times) for it in abreast])
    return Frames(labels, layers)


@dataclass(frozen=True, eq=False)
class Probe:
    """Gives each phoneme the score h · w + b, and guesses the one with the highest."""

    phonemes: Numbers  # those that it has seen
    weights: Array  # (units, phonemes)
    biases: Array
    directions: Array  # (units, 2): those along which the phonemes' means lie furthest apart

    @classmethod
    def fit(cls, x: Array, labels: Numbers, shrinkage: float = _SHRINKAGE) -> "Probe":
        phonemes, index, counts = np.unique(labels, return_inverse=True, return_counts=True)
        centre, spread = x.mean(axis=0), _spread(x)
        x, shares = (x - centre) / spread, (counts / len(x)).astype(np.float32)
        means = np.stack([x[index == k].mean(axis=0) for k in range(len(phonemes))])
        within = x - means[index]
        covariance = (1 - shrinkage) * (within.T @ within) / len(x)
        covariance[np.diag_indices(x.shape[1])] += shrinkage * within.var() + 1e-6
        weights = np.linalg.solve(covariance, means.T)
        biases = np.log(shares) - (means.T * weights).sum(axis=0) / 2

        # Fisher's directions are mixtures of the weights, which makes their eigenproblem small.
        roots = np.sqrt(shares)
        mixtures = np.linalg.eigh(roots[:, None] * (means @ weights) * roots).eigenvectors[:, -2:]
        weights /= spread[:, None]  # so that it takes a layer's values as they are
        return cls(phonemes, weights, biases - centre @ weights, (weights * roots) @ mixtures)

    def guess(self, x: Array) -> Numbers:
        return self.phonemes[(x @ self.weights + self.biases).argmax(axis=1)]


@dataclass(frozen=True, eq=False)
class Probes:
    of: dict[str, Probe]  # by the layer's title
    commonest: int  # the phoneme of the most frames that they were fitted on
    frames: int  # how many those were

    @classmethod
    def fit(cls, clips: Sequence[Frames], shrinkage: float = _SHRINKAGE) -> "Probes":
        labels = np.concatenate([clip.labels.phonemes for clip in clips])
        probes = {
            title: Probe.fit(np.vstack([clip.layers[title] for clip in clips]), labels, shrinkage)
            for title in clips[0].layers
        }
        return cls(probes, int(np.bincount(labels).argmax()), len(labels))


@dataclass(frozen=True, eq=False)
class Probed:
    """One layer's frames of a recording that its probe has not seen."""

    title: str
    units: int
    guesses: Numbers
    right: NDArray[np.bool_]
    interval: Interval  # of the accuracy
    by_probe: Array  # (frames, 2), along the probe's directions
    by_variance: Array  # likewise, along the first two principal components

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())


def probe_layers(probes: Probes, frames: Frames) -> list[Probed]:
    """Test each layer's probe, and project the layer's frames to two dimensions."""
    results: list[Probed] = []
    for title, x in frames.layers.items():
        probe = probes.of[title]
        guesses = probe.guess(x)
        right = guesses == frames.labels.phonemes
        by_probe = _settled(x @ probe.directions, results[-1].by_probe if results else None)
        by_variance = _settled(_principal(x), results[-1].by_variance if results else None)
        interval = _interval(right, frames.labels) or (0.0, 1.0)
        results.append(Probed(title, x.shape[1], guesses, right, interval, by_probe, by_variance))
    return results


def is_clearly_better(one: Probed, other: Probed, labels: Labels) -> bool:
    """Tell whether one layer's lead is beyond both the clip's chance and the probe's own bias."""
    lead = one.right.astype(int) - other.right
    if lead.mean() < SMALLEST_GAP:
        return False
    interval = _interval(lead, labels)
    return interval is not None and interval[0] > 0


def _interval(values: NDArray[np.generic], labels: Labels) -> Interval | None:
    """Return the 95% interval of a mean over frames. Whole phonemes are drawn, not frames."""
    return interval_over(labels.segments, values, np.ones(len(values)))


def _spread(x: Array) -> Array:
    """Return each unit's standard deviation, but no less than a tenth of the usual one.

    A ReLU unit that hardly fires in these frames must not be blown up where it does fire.
    """
    spread = x.std(axis=0)
    return np.maximum(spread, spread.mean() / 10 + 1e-6)


def _principal(x: Array) -> Array:
    """Return the standardised frames along their first two principal components."""
    standard = (x - x.mean(axis=0)) / _spread(x)
    # Subspace iteration finds two components in a fraction of the time that all would take.
    basis = np.random.default_rng(0).normal(size=(x.shape[1], 8)).astype(np.float32)
    for _ in range(8):
        basis = np.linalg.qr(standard.T @ (standard @ basis)).Q
    left, sizes, _ = np.linalg.svd(standard @ basis, full_matrices=False)
    return (left[:, :2] * sizes[:2]).astype(np.float32)


def _settled(points: Array, before: Array | None) -> Array:
    """Centre and scale the points, and turn them to lie as the layer before does (Procrustes)."""
    points = points - points.mean(axis=0)
    points /= points.std() + 1e-9
    if before is None:
        return points
    left, _, right = np.linalg.svd(points.T @ before)
    return points @ left @ right
