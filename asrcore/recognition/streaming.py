"""Run causal networks a chunk at a time. Their state carries on, so chunk size changes nothing."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asrcore.errors import InputError
from asrcore.language.alphabet import ENGLISH_PHONEMES
from asrcore.networks.build import expect
from asrcore.recognition.delft.smoother import ElmanSmoother
from asrcore.recognition.neural import Array, CtcRecogniser, NeuralRecogniser
from asrcore.sound.audio import Samples
from asrcore.sound.features import FrontEnd


class NetworkStream:
    """Gives, chunk by chunk, the features and log posteriors that `model.emit` gives at once."""

    def __init__(self, model: NeuralRecogniser) -> None:
        if not model.info.streams:
            raise InputError(
                f"{model.name} needs the end of an utterance before it can answer; "
                "choose a one-direction network, such as gru"
            )
        self.model, self._front_end = model, expect(model.front_end, FrontEnd)
        self.phoneme_log_probs: Array | None = None  # a second head's, for the latest steps given
        self._samples = 0  # fed so far
        self._steps = 0  # computed so far
        self._front_state: Any = None
        self._network_state: Any = None

    @torch.inference_mode()
    def feed(self, samples: Samples) -> tuple[Array, Array]:
        """Return the features and the log posteriors that these samples complete."""
        wave = torch.tensor(samples, device=self.model.device)[None]
        features, self._front_state = self._front_end.stream(wave, self._front_state)
        self._samples += len(samples)
        if features.shape[1] or isinstance(self.model, CtcRecogniser):
            log_probs = self._run(features)
        else:  # a frame network cannot take an empty chunk
            log_probs = np.zeros((0, len(self.model.alphabet)), np.float32)
        return features[0].cpu().numpy(), log_probs

    @torch.inference_mode()
    def finish(self) -> Array:
        """Return the last steps of a network that answers late."""
        model = self.model
        if isinstance(model, CtcRecogniser):  # a length tells it that the sound ends here
            nothing = torch.zeros(1, 0, self._front_end.width, device=model.device)
            return self._run(nothing, lengths=torch.tensor([0]))
        # A frame network is fed silence until it has labelled every frame.
        hop, window = self._front_end.hop_samples, self._front_end.window_samples
        frames = self._samples // hop + model.delay
        missing = (frames - 1) * hop + window - self._samples if model.delay else 0
        return self.feed(np.zeros(missing, np.float32))[1]

    def _run(self, features: Tensor, lengths: Tensor | None = None) -> Array:
        output = self.model.network(features, lengths, self._network_state)
        log_probs, *other_heads = (head[0].cpu().numpy() for head in output.heads.values())
        early = max(self.model.delay - self._steps, 0)  # steps that label no sound yet
        self._network_state = output.state
        self._steps += len(log_probs)
        # A network for another language has the head too, but it was not trained.
        if other_heads and self.model.alphabet.language == ENGLISH_PHONEMES.language:
            self.phoneme_log_probs = other_heads[0][early:]
        return log_probs[early:]


class SmootherStream:
    """Gives, chunk by chunk, the labels that `smoother.smooth` gives at once."""

    def __init__(self, smoother: ElmanSmoother) -> None:
        self.smoother = smoother
        self._frames = 0  # fed so far
        self._last: Array = np.zeros((0, 0), np.float32)
        self._state: Any = None

    @torch.inference_mode()
    def feed(self, log_probs: Array) -> NDArray[np.int64]:
        """Return the labels of the frames whose look-ahead these frames complete."""
        if not len(log_probs):
            return np.zeros(0, np.int64)
        posteriors = torch.from_numpy(log_probs).exp()[None]
        logits, self._state = self.smoother.network(posteriors, self._state)
        early = max(self.smoother.look_ahead - self._frames, 0)
        self._frames += len(log_probs)
        self._last = log_probs[-1:]
        return logits[0, early:].argmax(dim=1).numpy()

    def finish(self) -> NDArray[np.int64]:
        """Return the last labels, by repeating the last frame as their look-ahead."""
        return self.feed(self._last.repeat(self.smoother.look_ahead, axis=0))
