"""wav2vec 2.0 (Baevski, Zhou, Mohamed and Auli, 2020), as an outside baseline.

It ends in a CTC layer over letters, as our networks do, so our greedy decoder reads it.
"""

from pathlib import Path
from typing import Any

import torch
import transformers

from asrcore.decoding.greedy import best_path, spell
from asrcore.devices import choose_device
from asrcore.language.alphabet import BLANK, ENGLISH_LETTERS, SPACE
from asrcore.networks.precision import has_bfloat16
from asrcore.recognition.baselines.pieces import PieceRecogniser
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.results import Word
from asrcore.sound.audio import SAMPLE_RATE, Samples

_HOP = 0.02  # seconds
_SPECIAL_TOKENS = {BLANK: "<pad>", SPACE: "|"}


class Wav2Vec2(PieceRecogniser):
    decoders = ("greedy",)

    def __init__(self, info: ModelInfo, folder: Path, device: str | None) -> None:
        super().__init__(info)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._device = choose_device(device)
        self._processor: Any = transformers.Wav2Vec2Processor.from_pretrained(folder)
        self._model: Any = transformers.Wav2Vec2ForCTC.from_pretrained(folder)
        self._model.to(self._device)
        unit_of = self._processor.tokenizer.get_vocab()
        tokens = [_SPECIAL_TOKENS.get(label, label.upper()) for label in ENGLISH_LETTERS.labels]
        self._units = [unit_of[token] for token in tokens]  # its outputs, in our alphabet's order

    @torch.inference_mode()
    def recognise_piece(self, samples: Samples) -> list[Word]:
        inputs = self._processor(audio=samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16(self._device)):
            logits = self._model(inputs.input_values.to(self._device)).logits[0, :, self._units]
        log_probs = logits.float().log_softmax(1).cpu().numpy()
        spans = spell(best_path(log_probs, ENGLISH_LETTERS.labels))
        return [Word.of(span, _HOP) for span in spans]
