"""The whole of Whisper, decoder included, run greedily as an English transcriber."""

from collections.abc import Sequence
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

    def hear(self, samples: Samples) -> list[Word]:
        tokenizer = self._processor.tokenizer
        made = self._generate([samples], return_token_timestamps=True, output_scores=True)
        chances = torch.cat(made["scores"]).softmax(-1).max(-1).values.tolist()
        tokens = made["sequences"][0, -len(chances) :].tolist()
        ends = made["token_timestamps"][0, -len(chances) - 1 :].tolist()
        if len(ends) > 2:
            ends[1] = ends[2] / 2  # the alignment pins the first token to time 0
        # A word is a token that begins with a space, and the tokens up to the next such.
        spoken = [i for i, token in enumerate(tokens) if token < tokenizer.eos_token_id]
        starts = [i for i in spoken if i == spoken[0] or tokenizer.decode(tokens[i])[:1] == " "]
        return [
            Word(text, ends[first], ends[after], min(chances[first:after]))
            for first, after in zip(
                starts, [*starts[1:], *(i + 1 for i in spoken[-1:])], strict=True
            )
            if (text := tokenizer.decode(tokens[first:after]).strip())
        ]

    def texts(self, recordings: Sequence[Recording]) -> list[str]:
        """The words without their times, which is quicker and takes many clips at once."""
        cut = [(i, samples) for i, whole in enumerate(recordings) for _, samples in pieces(whole)]
        texts = [""] * len(recordings)
        for first in range(0, len(cut), self.batch_size):
            owners, batch = zip(*cut[first : first + self.batch_size], strict=True)
            tokens = self._generate(batch)["sequences"]
            heard = self._processor.batch_decode(tokens, skip_special_tokens=True)
            for owner, text in zip(owners, heard, strict=True):
                texts[owner] += " " + text
        return [" ".join(text.split()) for text in texts]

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
