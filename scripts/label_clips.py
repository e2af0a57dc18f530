"""Transcribe unlabelled clips with a large CTC model, so that they can be trained on.

    python scripts/label_clips.py CORPUS/unlabelled.txt labels/model-labelled.jsonl

The clips are a folder, or a list with one path per line, relative to its own folder. Doubtful
transcripts go to a second file beside the manifest. The same command resumes. Needs the
`baselines` extra.
"""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm
from transformers import AutoModelForCTC, AutoProcessor

from asrcore.devices import choose_device
from asrcore.networks.precision import has_bfloat16
from asrcore.pretrained import REVISIONS
from asrcore.sound.audio import SAMPLE_RATE, Samples, read_audio

TEACHER = "nvidia/parakeet-ctc-0.6b"
TEACHER_REVISION = REVISIONS[TEACHER]
BATCH = 12


@torch.inference_mode()
def label(model: Any, processor: Any, clips: list[Samples]) -> Iterator[tuple[str, float]]:
    """Yield each clip's greedy transcript, and the geometric mean of its tokens' probabilities."""
    inputs = processor(clips, sampling_rate=SAMPLE_RATE, return_tensors="pt")
    output = model.generate(**inputs.to(model.device, model.dtype), return_dict_in_generate=True)
    best = output.logits.float().log_softmax(dim=-1).amax(dim=-1)  # (batch, steps)
    is_token = output.sequences != model.config.pad_token_id  # the blank also pads
    confidences = ((best * is_token).sum(dim=1) / is_token.sum(dim=1)).exp().nan_to_num(0)
    return zip(processor.batch_decode(output.sequences), confidences.tolist(), strict=True)


def list_clips(source: Path) -> list[Path]:
    """Return the clips by size, so that a batch needs little padding."""
    if source.is_dir():
        clips = sorted(source.iterdir())
    else:
        clips = [source.parent / line for line in source.read_text(encoding="utf-8").splitlines()]
    return sorted(clips, key=lambda clip: clip.stat().st_size)


def labelled_ids(manifest: Path) -> set[str]:
    lines = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
    return {json.loads(line)["id"] for line in lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--least-confidence", type=float, default=0.8)
    args = parser.parse_args()

    doubtful = args.manifest.with_suffix(".doubtful.jsonl")
    done = labelled_ids(args.manifest) | labelled_ids(doubtful)
    paths = [path for path in list_clips(args.clips) if path.stem not in done]

    device = choose_device()
    dtype = torch.bfloat16 if device.type == "cuda" or has_bfloat16(device) else torch.float32
    model: Any = AutoModelForCTC.from_pretrained(TEACHER, revision=TEACHER_REVISION, dtype=dtype)
    model, processor = (
        model.to(device),
        AutoProcessor.from_pretrained(TEACHER, revision=TEACHER_REVISION),
    )
    for start in tqdm(range(0, len(paths), BATCH)):
        batch = paths[start : start + BATCH]
        clips = [read_audio(path).samples for path in batch]
        for path, (text, confidence) in zip(batch, label(model, processor, clips), strict=True):
            row = {
                "audio_filepath": os.path.relpath(path, args.manifest.parent),
                "id": path.stem,
                "text": text.strip(),
                "confidence": round(confidence, 4),
            }
            target = args.manifest if confidence >= args.least_confidence else doubtful
            with open(target, "a", encoding="utf-8") as file:
                print(json.dumps(row), file=file)


if __name__ == "__main__":
    main()
