"""Recognition with one of our networks: the pass that all share, and CTC's way to words."""

import time
from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import pad

from asrcore.decoding.boundaries import write_spaces
from asrcore.decoding.greedy import best_path, spell
from asrcore.devices import choose_device
from asrcore.errors import InputError
from asrcore.language.alphabet import CTC_PHONEMES, ENGLISH_LETTERS, Alphabet
from asrcore.networks.build import build_front_end, load_network
from asrcore.networks.precision import has_bfloat16, use_bfloat16
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.models import describe_folder
from asrcore.recognition.parallel import in_threads
from asrcore.recognition.results import Emissions, Features, Progress, Transcript, Word
from asrcore.recognition.word_search.search import Decoded, decode_words
from asrcore.registry import network_kind
from asrcore.sound.audio import SAMPLE_RATE, Recording, Samples
from asrcore.sound.pauses import cut_at_pauses, has_speech
from asrcore.store import ModelFolder

_OVERLAP = SAMPLE_RATE // 10  # the last step of a piece needs a window that reaches past its end

Array = NDArray[np.float32]


class NeuralRecogniser(ABC):
    decoders: tuple[str, ...]  # the best first
    delay = 0  # output step t speaks of the sound at step t - delay

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        self.folder, self.name = folder, folder.name
        self.info, self.alphabet = describe_folder(folder), Alphabet.of(folder)
        self.device = choose_device(device)
        self.front_end = build_front_end(folder.recipe["features"]).to(self.device)
        sizes = {"inputs": self.front_end.width, "outputs": len(self.alphabet)}
        self.network = load_network(folder, self.device, **sizes)
        if network_kind(folder.recipe["network"]).bfloat16 and has_bfloat16(self.device):
            use_bfloat16(self.front_end)
            use_bfloat16(self.network)
        self.hop: float = self.front_end.hop * self.network.stride
        self.beam = BeamSettings.of(folder)

    def emit(self, recording: Recording, progress: Progress | None = None) -> Emissions:
        """A long recording is cut at pauses, so that only its posteriors grow with its length."""
        began = time.perf_counter()
        samples, step = recording.samples, round(self.hop * SAMPLE_RATE)
        steps = max(self._count_steps(len(samples)), 1)
        cuts = [piece.start // step for piece in cut_at_pauses(samples)]
        parts: list[list[Array]] = []
        speechless = []

        def hear(piece: tuple[int, int]) -> tuple[Array, list[Array], bool]:
            first, last = piece
            features, heads = self._run(samples[first * step :], last - first)
            end = last * step if last < steps else len(samples)
            return features, heads, has_speech(samples[first * step : end])

        pieces = list(pairwise([*cuts, steps]))
        for (first, last), heard in zip(pieces, in_threads(hear, pieces), strict=True):
            features, heads, spoken = heard
            parts.append(heads)
            if not spoken:
                speechless.append(slice(first, first + len(heads[0])))
            if progress:
                progress(last / steps)

        log_probs, *second_head = map(np.concatenate, zip(*parts, strict=True))
        features = features if len(parts) == 1 else features[:0].copy()
        return Emissions(
            Features(features, self.front_end.name, self.front_end.hop),
            log_probs,
            self.alphabet,
            self.hop,
            recording.duration,
            str(self.device),
            time.perf_counter() - began,
            second_head[0] if second_head else None,
            tuple(speechless),
            tuple(cuts[1:]),
        )

    def decode(
        self,
        emissions: Emissions,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript:
        decoder = decoder or self.decoders[0]
        if decoder not in self.decoders:
            raise InputError(f"{self.name} has no {decoder} decoder")
        words, alternatives = self._words(emissions, decoder, beam or self.beam, progress)
        words = tuple(word.within(emissions.duration) for word in words)
        return Transcript(self.name, decoder, emissions.duration, words, alternatives)

    def transcribe(
        self,
        recording: Recording,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript:
        report = progress or (lambda done: None)
        emissions = self.emit(recording, lambda done: report(0.6 * done))
        transcript = self.decode(emissions, decoder, beam, lambda done: report(0.6 + 0.4 * done))
        report(1.0)
        return transcript

    def _count_steps(self, samples: int) -> int:
        """Return the number of output steps for a recording of this many samples."""
        return samples // round(self.hop * SAMPLE_RATE)

    @abstractmethod
    def _run(self, samples: Samples, steps: int) -> tuple[Array, list[Array]]:
        """The features of the first `steps` steps of `samples`, and each head's log posteriors."""

    @abstractmethod
    def _words(
        self, emissions: Emissions, decoder: str, beam: BeamSettings, progress: Progress | None
    ) -> Decoded:
        """The words by one of `decoders`, and their runners-up."""


class CtcRecogniser(NeuralRecogniser):
    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        super().__init__(folder, device)
        # The beam search needs a language model whose words these labels can spell.
        self.decoders = ("beam", "greedy") if self.alphabet == ENGLISH_LETTERS else ("greedy",)

    def emit(self, recording: Recording, progress: Progress | None = None) -> Emissions:
        """Run the network, and part the words on either side of each cut with a space."""
        emissions = super().emit(recording, progress)
        heads = {emissions.labels: emissions.log_probs, CTC_PHONEMES: emissions.phoneme_log_probs}
        for labels, log_probs in heads.items():
            if log_probs is not None and emissions.cuts:
                path = emissions.mask_non_speech(log_probs).argmax(axis=1)
                write_spaces(log_probs, path, labels, emissions.cuts)
        return emissions

    def _count_steps(self, samples: int) -> int:
        # Training counts them in this way too. The last step often holds the last letter.
        return int(self.front_end.frames(torch.tensor(samples))) // self.network.stride

    @torch.inference_mode()
    def _run(self, samples: Samples, steps: int) -> tuple[Array, list[Array]]:
        step = round(self.hop * SAMPLE_RATE)
        wanted = steps * step + _OVERLAP
        wave = torch.from_numpy(samples[:wanted])[None].to(self.device)
        wave = pad(wave, (0, max(step + _OVERLAP - wave.shape[1], 0)))
        length = torch.tensor([wave.shape[1]])
        features = self.front_end(wave, length)
        heads = self.network(features, self.front_end.frames(length)).heads
        kept = (heads[name][0, :steps] for name in ("letters", "phonemes") if name in heads)
        return features[0].cpu().numpy(), [log_probs.cpu().numpy() for log_probs in kept]

    def _words(
        self, emissions: Emissions, decoder: str, beam: BeamSettings, progress: Progress | None
    ) -> Decoded:
        letters, labels, hop = (
            emissions.mask_non_speech(emissions.log_probs),
            emissions.labels,
            emissions.hop,
        )
        if decoder == "greedy":
            spans = spell(best_path(letters, labels), emissions.cuts)
            return tuple(Word.of(span, hop) for span in spans), ()
        phonemes = emissions.phoneme_log_probs
        phonemes = None if phonemes is None else emissions.mask_non_speech(phonemes)
        return decode_words(
            letters, self.alphabet, hop, beam, phonemes, None, progress, emissions.wanted
        )
