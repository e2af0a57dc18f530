"""A trained phoneme predictor, and the settings that were tuned for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from asrcore.decoding.beam import Floats, Ints
from asrcore.decoding.pprnn.indications import LOOK_AHEAD, START, Reading
from asrcore.errors import InputError
from asrcore.files import cached_until_changed
from asrcore.language.alphabet import FRAME_UNITS
from asrcore.networks.build import expect, load_network
from asrcore.networks.elman import Elman
from asrcore.store import ModelFolder, find_model

PPRNN = "pprnn"  # Elman's network, as in the talk
GATED = "pprnn-lstm"  # for the search
SETTINGS = "thresholds.json"
_STEPS_AT_ONCE = 2048


@dataclass(frozen=True)
class Thresholds:
    """A predictor's settings, which `scripts/measure_words.py` tunes on validation speech."""

    s_e: float = 0.7  # a peak above it starts a word
    rise: float = 0.0  # from the S_e before, for a peak; at -2 every phoneme may be one
    e_indication: float = 4.0  # a phoneme above it is a suspect
    gain: float = 8.0  # nats by which a repair must help
    # The weight of each of `error_features` in the joint indication.
    joint: tuple[float, ...] = (-0.53, -0.77, 0.22, 0.2, 0.16, 0.44)
    language_weight: float = 1.25  # these two steer the step from phonemes to words
    word_bonus: float = -1.0
    # The search's (weight, bonus), by the hop of the frame network in milliseconds.
    search: dict[int, tuple[float, float]] = field(default_factory=lambda: {16: (2.0, 1.0)})

    @classmethod
    def of(cls, folder: ModelFolder) -> "Thresholds":
        return folder.read_json(SETTINGS, cls._parse) or cls()

    @classmethod
    def _parse(cls, saved: dict[str, Any]) -> "Thresholds":
        search = {
            int(milliseconds): (float(weight), float(bonus))
            for milliseconds, (weight, bonus) in saved.pop("search").items()
        }
        joint = tuple(map(float, saved.pop("joint", cls.joint)))
        if len(joint) != len(cls.joint):
            raise ValueError(joint)
        numbers = {name: float(value) for name, value in saved.items()}
        return cls(**numbers, joint=joint, search=search or cls().search)

    def search_weights(self, hop: float) -> tuple[float, float]:
        """Return the nearest hop's weight and bonus, scaled: more frames repeat the evidence."""
        nearest = min(self.search, key=lambda ms: abs(ms - 1000 * hop))
        weight, bonus = self.search[nearest]
        scale = nearest / (1000 * hop)
        return weight * scale, bonus * scale


class Predictor:
    """A PPRNN. It runs on the CPU, where steps this small cost less than a trip to a GPU."""

    def __init__(self, folder: ModelFolder) -> None:
        if folder.task != "next-symbol":
            raise InputError(f"{folder.name}: does not predict phonemes")
        self.name, self.thresholds = folder.name, Thresholds.of(folder)
        self._path = folder.path
        self.network = expect(
            load_network(folder, torch.device("cpu"), inputs=FRAME_UNITS, outputs=FRAME_UNITS + 1),
            Elman,
        )
        self.memory_size: int = self.network.memory_size
        self.look_ahead = int(folder.recipe["task"].get("look_ahead", LOOK_AHEAD))
        self.vocabulary: list[str] = folder.config["run"].get("words", "").split()  # none if open

    def __reduce__(self) -> tuple[Any, ...]:
        """Make another process load the folder once, so that no piece carries the weights."""
        return load_predictor, (self._path,)

    def step(self, labels: Ints, memory: Floats) -> tuple[Floats, Floats]:
        logits, after = self.network.step(torch.from_numpy(labels), torch.from_numpy(memory))
        return logits[:, :FRAME_UNITS].log_softmax(1).numpy(), after.numpy()

    def read(self, labels: Sequence[int]) -> Reading:
        """Run the network over phonemes, given as positions in FRAME_PHONES without silence."""
        stream = torch.tensor([[START, *labels, *[START] * self.look_ahead]])
        parts, state = [], None
        for piece in stream.split(_STEPS_AT_ONCE, dim=1):
            part, state = self.network(piece, state)
            parts.append(part[0])
        logits = torch.cat(parts).double()
        predictions = logits[: len(labels), :FRAME_UNITS].softmax(1)
        boundary = logits[1 + self.look_ahead :, FRAME_UNITS].sigmoid()
        return Reading(np.array(labels, np.int64), predictions.numpy(), boundary.numpy())


def load_predictor(name: str | Path = PPRNN) -> Predictor:
    return _load(find_model(name).path)


@cached_until_changed(8)
def _load(path: Path) -> Predictor:
    return Predictor(ModelFolder(path))
