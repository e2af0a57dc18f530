"""Recognition with a frame network: phone posteriors, the HMM's path through them, and words.

This is the hybrid of a recurrent network and an HMM (Robinson, 1994).
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from asrcore.decoding.beam import Floats, Topology, self_loops
from asrcore.decoding.viterbi import split_states, transition_probabilities, viterbi
from asrcore.errors import InputError
from asrcore.networks.recnet import FrameNetwork
from asrcore.recognition.neural import Array, NeuralRecogniser
from asrcore.recognition.results import Emissions
from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.sound.features import FrontEnd
from asrcore.store import ModelFolder, find_model

DEFAULT_MODEL = "recnet-tdnn"
HMM_FILE = "hmm.json"
MOST_STATES = 3
_REPEAT = -4.0  # the log score of saying a phone twice over, as in "this sea"
_PRIOR_WEIGHT = 0.7  # for the searches; see `HmmSettings.prior_weight`


@dataclass(frozen=True)
class HmmSettings:
    """The defaults give the Delft chain's HMM: counted transitions, and outputs as emissions."""

    self_loop_weight: float = 1.0
    emission_weight: float = 1.0  # multiplies the network's log scores
    prior_weight: float = 0.0  # at 1 a posterior is divided by its phone's share of the frames
    states: int = 1  # for each phone, which lasts at least as many frames

    @classmethod
    def of(cls, folder: ModelFolder) -> "HmmSettings":
        """Return the values tuned for a model, or else the defaults."""
        return folder.read_json(HMM_FILE, cls._parse) or cls()

    @classmethod
    def _parse(cls, saved: dict[str, float]) -> "HmmSettings":
        states = int(saved.pop("states", 1))  # format 1 had one state for each phone
        tuned = cls(**{name: float(value) for name, value in saved.items()}, states=states)
        positive = tuned.self_loop_weight > 0 and tuned.emission_weight > 0
        if not (positive and tuned.prior_weight >= 0 and 1 <= states <= MOST_STATES):
            raise ValueError(tuned)
        return tuned


class FrameRecogniser(NeuralRecogniser):
    """A network that gives each frame a posterior for every phone, and for silence."""

    network: FrameNetwork
    front_end: FrontEnd
    decoders = ("beam",)  # phonemes become words only through the lexicon

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        super().__init__(folder, device)
        self.hmm, self.delay = HmmSettings.of(folder), self.network.delay
        self.transitions: NDArray[np.int64] = self.network.transitions.cpu().numpy()
        frames = self.transitions.sum(axis=1) + 1
        self.log_priors = np.log(frames / frames.sum()).astype(np.float32)

    @property
    def look_ahead(self) -> float:
        """The seconds of sound past the middle of a frame that its posteriors depend on."""
        return (self.network.delay - 0.5) * self.hop + self.front_end.window_samples / SAMPLE_RATE

    def scaled(self, emissions: Emissions, prior_weight: float = _PRIOR_WEIGHT) -> Floats:
        """Return scaled likelihoods: log posteriors with the phones' priors divided out."""
        scores = emissions.mask_non_speech(emissions.log_probs) - prior_weight * self.log_priors
        return torch.from_numpy(scores).log_softmax(dim=1).numpy()

    def smooth(self, emissions: Emissions, hmm: HmmSettings | None = None) -> NDArray[np.int64]:
        """Return the label of each frame on the HMM's likeliest path, which starts in silence."""
        hmm = hmm or self.hmm
        path, _ = viterbi(*self.hmm_inputs(emissions, hmm))
        return path // hmm.states

    def hmm_inputs(self, emissions: Emissions, hmm: HmmSettings) -> tuple[Floats, Floats, Floats]:
        """Return the log scores of the HMM's states in each frame, of its moves and its start."""
        scores = hmm.emission_weight * self.scaled(emissions, hmm.prior_weight)
        between_phones = transition_probabilities(self.transitions, hmm.self_loop_weight)
        with np.errstate(divide="ignore"):  # a move that skips a state has a log of -inf
            moves = np.log(split_states(between_phones, hmm.states))
        start = np.where(np.arange(len(moves)) == 0, 0, -np.inf)
        # The network has one output for a phone, so all its states emit the same score.
        return scores.repeat(hmm.states, axis=1), moves, start

    def search_inputs(self, emissions: Emissions) -> tuple[Floats, None, Topology]:
        """Return scaled likelihoods and self-loops. The lexicon says which phone may come next."""
        stay = transition_probabilities(self.transitions).diagonal()
        moves = np.where(np.eye(len(stay), dtype=bool), stay, 1 - stay[:, None])
        return self.scaled(emissions), None, self_loops(np.log(moves), _REPEAT)

    @torch.inference_mode()
    def _run(self, samples: Samples, steps: int) -> tuple[Array, list[Array]]:
        # The network answers late, so the last frames need the sound after them, or silence.
        front_end, delay = self.front_end, self.network.delay
        needed = (steps + delay - 1) * front_end.hop_samples + front_end.window_samples
        wave = np.pad(samples[:needed], (0, max(needed - len(samples), 0)))
        features = front_end(torch.from_numpy(wave)[None].to(self.device))
        log_probs = self.network(features, torch.tensor([steps + delay])).heads["phones"]
        return features[0, :steps].cpu().numpy(), [log_probs[0, delay:].cpu().numpy()]


def load_recnet(name: str | Path = DEFAULT_MODEL, device: str | None = None) -> FrameRecogniser:
    folder = find_model(name)
    if folder.task != "frames":
        raise InputError(f"{name}: not a network that labels frames, as recnet and recnet-tdnn do")
    return FrameRecogniser(folder, device)
