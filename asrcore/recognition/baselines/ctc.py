"""Any CTC model of transformers, such as wav2vec 2.0 (Baevski, Zhou, Mohamed and Auli, 2020).

It ends in a CTC layer as our networks do, so our greedy decoder and forced alignment read it.
"""

import time
from dataclasses import replace
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from asrcore.decoding.boundaries import write_spaces
from asrcore.devices import choose_device
from asrcore.errors import InputError
from asrcore.language.alphabet import SPACE
from asrcore.networks.precision import has_bfloat16
from asrcore.recognition.alignment.reference import words_on_path
from asrcore.recognition.baselines.loading import explaining_failure, load_parts
from asrcore.recognition.baselines.pieces import LONGEST_PIECE, PieceRecogniser
from asrcore.recognition.baselines.tokens import read_alphabet
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.results import Emissions, Features, Progress, Transcript, Word
from asrcore.sound.audio import SAMPLE_RATE, Audio, Recording, Samples, as_recording
from asrcore.sound.pauses import cut_at_pauses, has_speech

_SHORTEST = SAMPLE_RATE // 10  # a shorter clip is padded, since convolutions need some width
_PROBE = 96 * SAMPLE_RATE // 100  # a whole number of steps at any usual rate
_LEAST_PROBABILITY = 1e-30
_MOST_BYTES = 1e9  # of a recording's posteriors

Array = NDArray[np.float32]


class HubCtc(PieceRecogniser):
    """`transcribe` keeps only one piece's posteriors at a time, and `emit` keeps them all."""

    decoders = ("greedy",)
    beam = BeamSettings()

    def __init__(
        self, info: ModelInfo, folder: Path, device: str | None, language: str | None
    ) -> None:
        super().__init__(info)
        self._device = choose_device(device)
        self._bfloat16 = has_bfloat16(self._device)
        with explaining_failure(self.name, folder):
            self._network, self._extractor, tokenizer = load_parts(
                folder, transformers.MODEL_FOR_CTC_MAPPING, self._device, self._bfloat16
            )
            # Each architecture states its stride in its own way, so it is measured.
            shorter, longer = (
                self._run(np.zeros(length, np.float32))[1]
                for length in (_SHORTEST, _SHORTEST + _PROBE)
            )
            self._step = round(_PROBE / (len(longer) - len(shorter)))
            blank = self._network.config.pad_token_id
            self.alphabet, labels = read_alphabet(tokenizer, longer.shape[1], blank, language)
        self._label_of_output = torch.tensor(labels)
        self.hop = self._step / SAMPLE_RATE

    def recognise_piece(self, samples: Samples) -> list[Word]:
        return list(self.decode(self.emit(Recording(samples))).words)

    def emit(self, recording: Audio, progress: Progress | None = None) -> Emissions:
        """Run the network over a recording, which is cut at pauses if it is long."""
        recording = as_recording(recording)
        began = time.perf_counter()
        samples, step = recording.samples, self._step
        steps = max(ceil(len(samples) / step), 1)
        self._refuse_too_many(steps)
        cuts = [piece.start // step for piece in cut_at_pauses(samples, LONGEST_PIECE)[1:]]

        # A step that the network leaves out at the end of a piece is a blank.
        log_probs = np.full((steps, len(self.alphabet)), np.log(_LEAST_PROBABILITY), np.float32)
        log_probs[:, 0] = 0
        speechless = []
        for first, last in pairwise([0, *cuts, steps]):
            sound = samples[first * step : last * step]
            features, logits = self._run(sound)
            piece = self._log_probs(logits[: last - first])
            log_probs[first : first + len(piece)] = piece
            if not has_speech(sound):
                speechless.append(slice(first, last))
            if progress:
                progress(last / steps)

        emissions = Emissions(
            features=replace(features, values=features.values[:0].copy()) if cuts else features,
            log_probs=log_probs,
            alphabet=self.alphabet,
            hop=self.hop,
            duration=recording.duration,
            device=str(self._device),
            seconds=time.perf_counter() - began,
            speechless=tuple(speechless),
            cuts=tuple(cuts),
        )
        if self.alphabet.unit == "letters":  # subwords carry their own spaces
            write_spaces(log_probs, _best_path(emissions), self.alphabet.labels, cuts)
            _drop_final_space(emissions)
        return emissions

    def decode(
        self,
        emissions: Emissions,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript:
        self.require_own_decoder(decoder)
        words = words_on_path(_best_path(emissions), emissions, emissions.cuts)
        return Transcript(
            self.name, self.decoders[0], emissions.duration, words, language=self.info.language
        )

    @torch.inference_mode()
    def _run(self, samples: Samples) -> tuple[Features, torch.Tensor]:
        """Return what the network reads, and its logits of shape (steps, outputs)."""
        samples = np.pad(samples, (0, max(_SHORTEST - len(samples), 0)))
        inputs = self._extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        values = inputs[self._network.main_input_name][0].float().numpy()
        if values.ndim == 1:
            features = Features(values[:, None], "the waveform", 1 / SAMPLE_RATE)
        else:
            hop = round(len(samples) / len(values) / SAMPLE_RATE, 2)
            features = Features(values, "log-mel bands", hop)
        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16):
            logits = self._network(**inputs.to(self._device)).logits
        return features, logits[0].float().cpu()

    def _log_probs(self, logits: torch.Tensor) -> Array:
        """Return the log posteriors of our labels. Outputs that write the same text add up."""
        posteriors = torch.zeros(len(logits), len(self.alphabet))
        posteriors.index_add_(1, self._label_of_output, logits.softmax(1))
        return posteriors.clamp(_LEAST_PROBABILITY, 1).log().numpy()

    def _refuse_too_many(self, steps: int) -> None:
        most_steps = _MOST_BYTES / (4 * len(self.alphabet))
        if steps > most_steps:
            raise InputError(
                f"{self.name} has {len(self.alphabet):,} symbols, so its posteriors fit in memory "
                f"for {most_steps * self.hop / 60:.0f} minutes; use asrcore transcribe"
            )


def _best_path(emissions: Emissions) -> NDArray[np.intp]:
    return emissions.mask_non_speech(emissions.log_probs).argmax(axis=1)


def _drop_final_space(emissions: Emissions) -> None:
    """Count a space after the last word as a blank.

    Models from fairseq end every text with one. No reference does, which would inflate the loss.
    """
    if SPACE not in emissions.labels:
        return
    space, log_probs = emissions.labels.index(SPACE), emissions.log_probs
    path = _best_path(emissions)
    last_letter = np.flatnonzero((path != 0) & (path != space)).max(initial=-1)
    steps = np.flatnonzero(log_probs.argmax(axis=1) == space)
    steps = steps[steps > last_letter]
    log_probs[steps, 0] = np.logaddexp(log_probs[steps, 0], log_probs[steps, space])
    log_probs[steps, space] = np.log(_LEAST_PROBABILITY)
