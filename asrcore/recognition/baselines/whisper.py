"""Whisper (Radford et al., 2022) with its own decoder, run greedily as an English baseline."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import Any

import torch
import transformers

from asrcore.devices import choose_device
from asrcore.recognition.baselines.pieces import PieceRecogniser, pieces
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.results import Word
from asrcore.sound.audio import SAMPLE_RATE, Recording, Samples

_MAX_TOKENS = 224  # Whisper's own limit for 30 s


class Whisper(PieceRecogniser):
    decoders = ("greedy",)

    def __init__(self, info: ModelInfo, folder: Path, device: str | None) -> None:
        super().__init__(info)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._device = choose_device(device)
        self._processor = transformers.WhisperProcessor.from_pretrained(folder)
        self._model: Any = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
        self._model.to(self._device)
        self._lock = Lock()
        self.batch_size = 16 if self._device.type == "cpu" else 64

    def recognise_piece(self, samples: Samples) -> list[Word]:
        tokenizer = self._processor.tokenizer
        output = self._generate([samples], return_token_timestamps=True, output_scores=True)
        probabilities = torch.cat(output["scores"]).softmax(-1).max(-1).values.tolist()
        count = len(probabilities)  # the tokens before these are the prompt
        tokens = output["sequences"][0, -count:].tolist()
        times = output["token_timestamps"][0, -count - 1 :].tolist()  # token i starts at times[i]
        if len(times) > 2:
            times[1] = times[2] / 2  # the alignment pins the first token to time 0

        text_tokens = [i for i, token in enumerate(tokens) if token < tokenizer.eos_token_id]
        if not text_tokens:
            return []
        # A word runs from a token that begins with a space to the next such token.
        starts = [i for i in text_tokens[1:] if tokenizer.decode(tokens[i]).startswith(" ")]
        words = []
        for start, end in pairwise([text_tokens[0], *starts, text_tokens[-1] + 1]):
            if text := tokenizer.decode(tokens[start:end]).strip():
                words.append(Word(text, times[start], times[end], min(probabilities[start:end])))
        return words

    def texts(self, recordings: Sequence[Recording]) -> list[str]:
        """Return each recording's text. Without word times, many pieces can go in one batch."""
        all_pieces = [
            (number, samples)
            for number, recording in enumerate(recordings)
            for _, samples in pieces(recording)
        ]
        words: list[list[str]] = [[] for _ in recordings]
        for first in range(0, len(all_pieces), self.batch_size):
            numbers, batch = zip(*all_pieces[first : first + self.batch_size], strict=True)
            tokens = self._generate(batch)["sequences"]
            hypotheses = self._processor.batch_decode(tokens, skip_special_tokens=True)
            for number, hypothesis in zip(numbers, hypotheses, strict=True):
                words[number] += hypothesis.split()
        return [" ".join(text) for text in words]

    def _generate(self, batch: Sequence[Samples], **options: bool) -> Any:
        inputs = self._processor.feature_extractor(
            list(batch), sampling_rate=SAMPLE_RATE, return_tensors="pt", return_attention_mask=True
        )
        with self._lock, torch.inference_mode():
            return self._model.generate(
                **inputs.to(self._device),
                **options,
                language="en",
                task="transcribe",
                max_new_tokens=_MAX_TOKENS,
                return_dict_in_generate=True,
                force_unique_generate_call=True,
            )
