"""A transducer taken apart: the grid of one text, greedy decoding, and what it expects unheard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchaudio.functional import rnnt_loss

from asrcore.decoding.beam import Floats
from asrcore.decoding.greedy import Span
from asrcore.decoding.transducer import Emission, transducer_search
from asrcore.decoding.transducer_loss import Band, forward_variables, transducer_losses
from asrcore.errors import InputError
from asrcore.language.alphabet import FRAME_PHONES, SPACE
from asrcore.language.lexicon import pronounce
from asrcore.networks.stream_rnn import UPSAMPLE
from asrcore.networks.transducer import Transducer
from asrcore.recognition.delft.predictor import Predictor
from asrcore.recognition.models import model_info, model_names
from asrcore.recognition.results import Emissions
from asrcore.recognition.transducer import TransducerRecogniser
from asrcore.registry import CTC_WITH_TRANSDUCER, task_kind

_STEPS_AT_ONCE = 32  # the joiner is ten times as wide as its output


def transducer_models() -> list[str]:
    folders = (model_info(name).folder for name in model_names("ctc"))
    return [f.name for f in folders if f and task_kind(f.recipe["task"]) is CTC_WITH_TRANSDUCER]


@dataclass(frozen=True, eq=False)
class Heard:
    """A clip as the transducer reads it, and what greedy decoding writes for it."""

    encoded: Floats  # (steps, width)
    hop: float
    delay: float  # seconds by which a step comes after the sound that it is about
    written: tuple[Emission, ...]

    @classmethod
    def of(cls, model: TransducerRecogniser, emissions: Emissions) -> "Heard":
        if not emissions.encoded:
            raise InputError("no speech was heard: say a few words")
        encoded = model.encode(emissions.encoded[0])
        written = transducer_search(model.network.transducer, encoded, width=1).emissions
        delay = model.network.delay * emissions.hop
        return cls(encoded.float().numpy(force=True), UPSAMPLE * emissions.hop, delay, written)

    @property
    def labels(self) -> list[int]:
        return [emission.label for emission in self.written]

    def time(self, step: int) -> float:
        """Return the second of the sound that a step is about."""
        return step * self.hop - self.delay

    def letters(self, names: Sequence[str]) -> list[Span]:
        """Return what was written, in steps."""
        return [Span(names[e.label], e.step, e.step + 1, e.confidence) for e in self.written]


@dataclass(frozen=True, eq=False)
class Grid:
    """The grid of one text. Its maps are (steps, letters + 1)."""

    alpha: Floats  # as shares of each step's sum
    gamma: Floats  # the share of the text's probability that passes through each point
    loss: float
    torchaudio_loss: float


def fill_grid(transducer: Transducer, heard: Heard, labels: Sequence[int]) -> Grid:
    text = torch.tensor([labels], dtype=torch.long)
    log_probs = _join(transducer, heard.encoded, labels)[None]
    steps, letters = torch.tensor([len(heard.encoded)]), torch.tensor([len(labels)])

    # The loss falls with a move's log probability by the share of all paths that make that move.
    written, *moves = Band.of(log_probs.double(), text)
    band = Band(written, *(move.clone().requires_grad_() for move in moves))
    loss = transducer_losses(band, steps, letters)
    by_blank, by_letter = torch.autograd.grad(loss, (band.blank, band.symbol))
    alpha = forward_variables(band).detach().softmax(dim=2)

    theirs = rnnt_loss(log_probs, text.int(), steps.int(), letters.int(), blank=0)
    gamma = -(by_blank + by_letter)
    return Grid(alpha[0].numpy(), gamma[0].numpy(), loss.item(), theirs.item())


class Decision(NamedTuple):
    """One choice of the greedy decoder."""

    written: int  # letters so far
    probabilities: Floats  # of each label
    label: int  # the chosen one; the blank ends the step


def decisions(transducer: Transducer, heard: Heard, step: int) -> list[Decision]:
    """Return the choices that are made in one step."""
    before = sum(emission.step < step for emission in heard.written)
    chosen = [emission.label for emission in heard.written if emission.step == step]
    so_far = heard.labels[: before + len(chosen)]
    chances = _join(transducer, heard.encoded[step : step + 1], so_far)[0].exp().numpy()
    return [Decision(u, chances[u], label) for u, label in enumerate([*chosen, 0], before)]


@torch.no_grad()
def expectations(transducer: Transducer, labels: Sequence[int]) -> Floats:
    """Return (letters + 1, labels): the chances with no sound, before each letter and after all."""
    chances = transducer.expect(_predict(transducer, labels)).exp().numpy(force=True)
    return np.pad(chances, ((0, 0), (1, 0)))  # with no sound there is no blank


class Surprise(NamedTuple):
    """How unexpected each symbol of a text was to a network that read the ones before it."""

    symbols: list[str]
    bits: Floats
    starts_word: NDArray[np.bool_]

    @property
    def at_starts(self) -> float:
        return float(self.bits[self.starts_word].mean())

    @property
    def inside(self) -> float:
        """The mean of the other symbols, or 0 if every word has only one."""
        others = self.bits[~self.starts_word]
        return float(others.mean()) if len(others) else 0.0


def letter_surprise(chances: Floats, text: str, labels: Sequence[int]) -> Surprise:
    starts = np.array([before == SPACE for before in SPACE + text[:-1]])
    return Surprise(list(text), -np.log2(chances[np.arange(len(labels)), labels]), starts)


def phoneme_surprise(pprnn: Predictor, text: str) -> Surprise:
    words = pronounce(text)
    phonemes = [phone for word in words for phone in word]
    reading = pprnn.read([FRAME_PHONES.index(phone) for phone in phonemes])
    chances = reading.predictions[np.arange(len(phonemes)), reading.labels]
    starts = np.array([place == 0 for word in words for place in range(len(word))])
    return Surprise([phone.lower() for phone in phonemes], -np.log2(chances), starts)


@torch.no_grad()
def _join(transducer: Transducer, encoded: Floats, labels: Sequence[int]) -> Tensor:
    """Return the log probabilities at every point, as (steps, letters + 1, labels)."""
    predicted = _predict(transducer, labels)
    sound = transducer.project(torch.tensor(encoded, device=predicted.device))
    parts = [transducer.join(part[:, None], predicted) for part in sound.split(_STEPS_AT_ONCE)]
    return torch.cat(parts).cpu()


def _predict(transducer: Transducer, labels: Sequence[int]) -> Tensor:
    device = transducer.output.bias.device
    return transducer.predict(torch.tensor([labels], dtype=torch.long, device=device))[0]
