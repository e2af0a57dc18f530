"""Whisper (Radford et al., 2022) with its own decoder, run greedily."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import Any

import torch
import transformers
from transformers.models.whisper.tokenization_whisper import LANGUAGES

from asrcore.devices import choose_device
from asrcore.errors import InputError
from asrcore.recognition.baselines.loading import explaining_failure, load_parts
from asrcore.recognition.baselines.pieces import PieceRecogniser, pieces
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.results import Word
from asrcore.sound.audio import SAMPLE_RATE, Recording, Samples

_PROMPT_TOKENS = 4  # the start, the language, the task, and no timestamps
_MULTILINGUAL_TOKENS = 51_865  # the English-only models have one fewer


class Whisper(PieceRecogniser):
    decoders = ("greedy",)

    def __init__(
        self, info: ModelInfo, folder: Path, device: str | None, language: str | None
    ) -> None:
        """Without a `language`, Whisper detects one in each piece."""
        super().__init__(info)
        self._device = choose_device(device)
        with explaining_failure(self.name, folder):
            self._network, self._extractor, self._tokenizer = load_parts(
                folder, transformers.MODEL_FOR_SPEECH_SEQ_2_SEQ_MAPPING, self._device
            )
            _complete_generation_config(self._network, self._tokenizer)
        self._prompt = self._choose_prompt(language)
        # Half of the positions is Whisper's own limit, but other languages take more tokens.
        positions = self._network.config.max_target_positions
        is_english = language == "en" or not self._prompt
        self._most_tokens = positions // 2 if is_english else positions - _PROMPT_TOKENS
        self._lock = Lock()
        self.batch_size = 16 if self._device.type == "cpu" else 64

    def recognise_piece(self, samples: Samples) -> list[Word]:
        tokenizer = self._tokenizer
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
            hypotheses = self._tokenizer.batch_decode(tokens, skip_special_tokens=True)
            for number, hypothesis in zip(numbers, hypotheses, strict=True):
                words[number] += hypothesis.split()
        return [" ".join(text) for text in words]

    def _choose_prompt(self, language: str | None) -> dict[str, str]:
        """Return the language and the task, which an English-only model must not be told."""
        settings = self._network.generation_config
        known = settings.lang_to_id if settings.is_multilingual else ("<|en|>",)
        if language and f"<|{language}|>" not in known:
            raise InputError(f"{self.name} does not know the language {language}")
        if not settings.is_multilingual:
            return {}
        return {"task": "transcribe"} | ({"language": language} if language else {})

    def _generate(self, batch: Sequence[Samples], **options: bool) -> Any:
        inputs = self._extractor(
            list(batch), sampling_rate=SAMPLE_RATE, return_tensors="pt", return_attention_mask=True
        )
        with self._lock, torch.inference_mode():
            return self._network.generate(
                **inputs.to(self._device),
                **options,
                **self._prompt,
                num_beams=1,
                return_timestamps=False,
                max_new_tokens=self._most_tokens,
                return_dict_in_generate=True,
                force_unique_generate_call=True,
            )


def _complete_generation_config(network: Any, tokenizer: Any) -> None:
    """Fill in the settings that fine-tuned checkpoints often lack, from the model's own tokens."""
    config, settings, ids = network.config, network.generation_config, tokenizer.get_vocab()
    languages = (f"<|{code}|>" for code in LANGUAGES)
    usual = {
        "is_multilingual": config.vocab_size >= _MULTILINGUAL_TOKENS,
        "no_timestamps_token_id": ids.get("<|notimestamps|>"),
    }
    saved = settings.to_dict()
    if saved.get("is_multilingual", usual["is_multilingual"]):
        usual["lang_to_id"] = {token: ids[token] for token in languages if token in ids}
        usual["task_to_id"] = {task: ids[f"<|{task}|>"] for task in ("transcribe", "translate")}
    for name, value in usual.items():
        if saved.get(name) is None:
            setattr(settings, name, value)

    # Word times come from these heads. Without a list, Whisper uses the decoder's upper half.
    layers, heads = config.decoder_layers, range(config.decoder_attention_heads)
    listed = [pair for pair in saved.get("alignment_heads") or () if pair[0] < layers]
    upper_half = [[layer, head] for layer in range(layers // 2, layers) for head in heads]
    settings.alignment_heads = listed or upper_half
    settings._from_model_config = False  # or `generate` would build the settings anew
