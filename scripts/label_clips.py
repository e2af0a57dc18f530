"""Transcribe unlabelled clips with Whisper, so that they can be trained on.

    python scripts/label_clips.py CORPUS/unlabelled.txt CORPUS/model-labelled.jsonl

The list has one path per line, relative to its own folder. Needs the `baselines` extra.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from asrcore.devices import choose_device
from asrcore.sound.audio import SAMPLE_RATE, Samples, read_audio

PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
MOST_TOKENS = 48  # enough for a sentence; a clip that needs more is stuck in a loop
BATCH = 128


@torch.inference_mode()
def label(model: Any, processor: Any, clips: list[Samples]) -> Iterator[tuple[str, float]]:
    """Each clip's greedy transcript, and the geometric mean of its tokens' probabilities."""
    features = processor.feature_extractor(
        clips, sampling_rate=SAMPLE_RATE, return_tensors="pt", device=str(model.device)
    ).input_features
    heard = model.get_encoder()(features.to(model.device, model.dtype))
    prompt = processor.tokenizer.convert_tokens_to_ids(PROMPT)
    token, cache = torch.tensor([prompt] * len(clips), device=model.device), None
    end = processor.tokenizer.eos_token_id
    done = torch.zeros(len(clips), 1, dtype=torch.bool, device=model.device)
    tokens: list[torch.Tensor] = []
    total, count = torch.zeros_like(done).float(), torch.zeros_like(done).float()
    while len(tokens) < MOST_TOKENS and not done.all():
        output = model(encoder_outputs=heard, decoder_input_ids=token, past_key_values=cache)
        best, token = output.logits[:, -1:, : end + 1].float().log_softmax(-1).max(-1)
        tokens.append(token.masked_fill(done, end))
        total, count = total + best * ~done, count + ~done
        done, cache = done | (token == end), output.past_key_values
    texts = processor.batch_decode(torch.cat(tokens, dim=1), skip_special_tokens=True)
    return zip(texts, ((total / count).exp() * done)[:, 0].tolist(), strict=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="openai/whisper-small")
    parser.add_argument("--least-confidence", type=float, default=0.7)
    args = parser.parse_args()

    device = choose_device()
    dtype = torch.float16 if device.type == "cuda" else torch.float32
    model: Any = WhisperForConditionalGeneration.from_pretrained(args.model, dtype=dtype)
    model, processor = model.to(device), WhisperProcessor.from_pretrained(args.model)
    paths = args.clips.read_text(encoding="utf-8").splitlines()
    with open(args.manifest, "w", encoding="utf-8") as manifest:
        for start in tqdm(range(0, len(paths), BATCH)):
            batch = paths[start : start + BATCH]
            clips = [read_audio(args.clips.parent / path).samples for path in batch]
            for path, (text, sure) in zip(batch, label(model, processor, clips), strict=True):
                if sure >= args.least_confidence:
                    row = {"audio_filepath": path, "id": Path(path).stem, "text": text.strip()}
                    print(json.dumps(row | {"confidence": sure}), file=manifest, flush=True)


if __name__ == "__main__":
    main()
