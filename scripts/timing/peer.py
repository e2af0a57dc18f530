"""The peer: Whisper base, or tiny, under faster-whisper. Run as a script, it transcribes a file."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

PEER = "faster-whisper-base"
BASELINE_OF = {PEER: "whisper-base", "faster-whisper-tiny": "whisper-tiny"}


def convert(name: str = PEER) -> Path:
    """Convert the weights of the peer's baseline to int8, once, and return their folder."""
    from ctranslate2.converters import TransformersConverter
    from huggingface_hub import cached_assets_path

    from asrcore.recognition.baselines.catalogue import BASELINES

    folder = cached_assets_path("asrcore", name)
    if not (folder / "tokenizer.json").exists():  # the converter writes it last
        source = str(BASELINES[BASELINE_OF[name]].fetch())
        converter = TransformersConverter(source, copy_files=["tokenizer.json"])
        converter.convert(str(folder), quantization="int8", force=True)
    return folder


def load(folder: Path, threads: int) -> Callable[[Any], str]:
    """Load the peer at its quickest: int8, greedy, no retries, no times, a set language."""
    from faster_whisper import WhisperModel

    model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)
    options = {"language": "en", "beam_size": 1, "temperature": 0, "without_timestamps": True}
    return lambda audio: " ".join(piece.text for piece in model.transcribe(audio, **options)[0])


if __name__ == "__main__":
    # Its converter would import torch and transformers, which a user of the peer need not have.
    sys.modules.update(torch=None, transformers=None)  # type: ignore[call-overload]
    print(load(Path(sys.argv[1]), int(sys.argv[2]))(sys.argv[3]))
