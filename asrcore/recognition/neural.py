"""Recognition with one of our networks: the pass that all share, and the decoders of CTC."""

import time
from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import pad

from asrcore.decoding.beam import Floats, Topology
from asrcore.decoding.boundaries import write_spaces
from asrcore.decoding.greedy import best_path, spell
from asrcore.devices import choose_device
from asrcore.errors import InputError
from asrcore.language.alphabet import CTC_PHONEMES, ENGLISH, Alphabet
from asrcore.networks.build import build_front_end, expect, load_network
from asrcore.networks.layers import SpeechNetwork
from asrcore.networks.precision import has_bfloat16, use_bfloat16
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.models import describe_folder
from asrcore.recognition.parallel import in_threads
from asrcore.recognition.results import (
    Emissions,
    EncodedPiece,
    Features,
    Progress,
    Transcript,
    Word,
)
from asrcore.recognition.word_search.search import Decoded, decode_words
from asrcore.registry import network_kind
from asrcore.sound.audio import SAMPLE_RATE, Audio, Samples, as_recording
from asrcore.sound.pauses import cut_at_pauses, fluctuates, has_speech
from asrcore.store import ModelFolder

_OVERLAP = SAMPLE_RATE // 10  # the last step of a piece needs a window that reaches past its end
_EMIT_SHARE = 0.6  # of a progress bar; decoding has the rest

Array = NDArray[np.float32]


class NeuralRecogniser(ABC):
    """A front end and a network. `emit` runs them, and `decode` turns their output into words.

    A subclass implements `_run`, and overrides `_words` if it has decoders besides the beam search.
    """

    decoders: tuple[str, ...]  # the best first
    delay = 0  # output step t labels the sound at step t - delay

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        self.folder, self.name = folder, folder.name
        self.info, self.alphabet = describe_folder(folder), Alphabet.of(folder)
        self.device = choose_device(device)
        self.front_end = build_front_end(folder.recipe["features"]).to(self.device)
        sizes = {"inputs": self.front_end.width, "outputs": len(self.alphabet)}
        self.network = expect(load_network(folder, self.device, **sizes), SpeechNetwork)
        if network_kind(folder.recipe["network"]).bfloat16 and has_bfloat16(self.device):
            use_bfloat16(self.front_end, packed=True)
            use_bfloat16(self.network)
        self.hop: float = self.front_end.hop * self.network.stride
        self.beam = BeamSettings.of(folder)

    @property
    def step_samples(self) -> int:
        """The number of samples from one output step to the next."""
        return round(self.hop * SAMPLE_RATE)

    def emit(self, recording: Audio, progress: Progress | None = None) -> Emissions:
        """Run the network over a recording, and return its posteriors.

        A long recording is cut at pauses, so that only its posteriors grow with its length.
        """
        recording = as_recording(recording)
        began = time.perf_counter()
        samples, step = recording.samples, self.step_samples
        steps = max(self._count_steps(len(samples)), 1)
        cuts = [piece.start // step for piece in cut_at_pauses(samples)[1:]]
        pieces = list(pairwise([0, *cuts, steps]))

        def run_piece(
            piece: tuple[int, int],
        ) -> tuple[Array, list[Array], bool, EncodedPiece | None]:
            first, last = piece
            features, heads = self._run(samples[first * step :], last - first)
            sound = samples[first * step : last * step if last < steps else None]
            if not has_speech(sound):
                return features, heads, False, None
            return features, heads, True, self._encoded(sound, first * self.hop, features, heads[0])

        heads_by_piece, speechless, music, encoded = [], [], [], []
        for (first, last), output in zip(pieces, in_threads(run_piece, pieces), strict=True):
            features, heads, is_speech, for_attention = output
            heads_by_piece.append(heads)
            if for_attention:
                encoded.append(for_attention)
            if not is_speech:
                speechless.append(slice(first, first + len(heads[0])))
                if fluctuates(samples[first * step : last * step]):
                    music.append(slice(first, last))
            if progress:
                progress(last / steps)

        log_probs, *other_heads = map(np.concatenate, zip(*heads_by_piece, strict=True))
        if cuts:
            features = features[:0].copy()
        return Emissions(
            features=Features(features, self.front_end.name, self.front_end.hop),
            log_probs=log_probs,
            alphabet=self.alphabet,
            hop=self.hop,
            duration=recording.duration,
            device=str(self.device),
            seconds=time.perf_counter() - began,
            phoneme_log_probs=other_heads[0] if other_heads else None,
            speechless=tuple(speechless),
            cuts=tuple(cuts),
            encoded=tuple(encoded),
            music=tuple(music),
        )

    def decode(
        self,
        emissions: Emissions,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript:
        """Turn posteriors into words, by default with the model's best decoder and own settings."""
        decoder = decoder or self.decoders[0]
        if decoder not in self.decoders:
            raise InputError(f"{self.name} has no {decoder} decoder")
        beam = beam.completed_by(self.beam) if beam else self.beam
        words, alternatives = self._words(emissions, decoder, beam, progress)
        words = tuple(word.within(emissions.duration) for word in words)
        return Transcript(
            self.name,
            decoder,
            emissions.duration,
            words,
            alternatives,
            emissions.notices,
            language=self.info.language,
        )

    def transcribe(
        self,
        recording: Audio,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript:
        """Run `emit` and then `decode`."""
        report = progress or (lambda done: None)
        emissions = self.emit(recording, lambda done: report(_EMIT_SHARE * done))
        transcript = self.decode(
            emissions, decoder, beam, lambda done: report(_EMIT_SHARE + (1 - _EMIT_SHARE) * done)
        )
        report(1.0)
        return transcript

    def search_inputs(self, emissions: Emissions) -> tuple[Floats, Floats | None, Topology | None]:
        """Return what the word search reads: each head's scores, and a topology if not CTC's."""
        phonemes = emissions.phoneme_log_probs
        if phonemes is not None:
            phonemes = emissions.mask_non_speech(phonemes)
        return emissions.mask_non_speech(emissions.log_probs), phonemes, None

    def _count_steps(self, samples: int) -> int:
        """Return the number of output steps for a recording of this many samples."""
        return samples // self.step_samples

    def _encoded(
        self, samples: Samples, start: float, features: Array, log_probs: Array
    ) -> EncodedPiece | None:
        """Return what an attention decoder needs of a piece, if the model has one."""
        return None

    @abstractmethod
    def _run(self, samples: Samples, steps: int) -> tuple[Array, list[Array]]:
        """Return the features and each head's log posteriors for the first `steps` steps."""

    def _words(
        self, emissions: Emissions, decoder: str, beam: BeamSettings, progress: Progress | None
    ) -> Decoded:
        """Return the words by one of `decoders`, and the n best readings if it has any."""
        scores, phonemes, topology = self.search_inputs(emissions)
        return decode_words(
            scores, self.alphabet, self.hop, beam, phonemes, topology, progress, emissions.wanted
        )


class CtcRecogniser(NeuralRecogniser):
    """A network trained with the CTC loss. It has a letter head, and perhaps English phonemes."""

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        super().__init__(folder, device)
        # The beam search needs a language model, and the shipped one is English.
        is_english = self.alphabet.language == ENGLISH
        can_search = self.alphabet.unit == "letters" and (is_english or self.beam.language_model)
        self.decoders = ("beam", "greedy") if can_search else ("greedy",)
        self._heads = ("letters", "phonemes") if is_english else ("letters",)

    def emit(self, recording: Audio, progress: Progress | None = None) -> Emissions:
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
        wave = torch.from_numpy(samples[: steps * self.step_samples + _OVERLAP])
        # A very short clip is padded, so that there is a step to read.
        missing = max(self.step_samples + _OVERLAP - len(wave), 0)
        waves = pad(wave, (0, missing))[None].to(self.device)
        lengths = torch.tensor([waves.shape[1]])
        features = self.front_end(waves, lengths)
        heads = self.network(features, self.front_end.frames(lengths)).heads
        kept = [heads[name][0, :steps] for name in self._heads if name in heads]
        return features[0].cpu().numpy(), [log_probs.cpu().numpy() for log_probs in kept]

    def _words(
        self, emissions: Emissions, decoder: str, beam: BeamSettings, progress: Progress | None
    ) -> Decoded:
        if decoder != "greedy":
            return super()._words(emissions, decoder, beam, progress)
        path = best_path(emissions.mask_non_speech(emissions.log_probs), emissions.labels)
        return tuple(Word.of(span, emissions.hop) for span in spell(path, emissions.cuts)), ()
