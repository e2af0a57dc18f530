"""Measure how far greedy CER moves when a recording is changed but its words are not.

python scripts/measure_robustness.py LibriSpeech/dev-clean
"""

import argparse
import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.layouts import read_corpus
from asrcore.language.error_rates import ErrorCounts, compare_texts
from asrcore.recognition.interfaces import Recogniser
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import SAMPLE_RATE, Samples, read_audio, wav_bytes
from saving import ROBUSTNESS, save_json

MODELS = ("lstm", "bigru", "conv-rnn", "whisper-rnn")


def with_click(samples: Samples) -> Samples:
    """Add a millisecond at full scale, early, where it has most effect on the running mean."""
    clicked = samples.copy()
    clicked[1600:1616] = 1
    return clicked


def with_silence(samples: Samples, hiss: float) -> Samples:
    rng = np.random.default_rng(0)
    before, after = rng.normal(0, hiss * samples.std(), size=(2, 2 * SAMPLE_RATE))
    return np.concatenate([before, samples, after], dtype=np.float32)


def coded(samples: Samples, container: str, codec: str, rate: int, bits: int = 0) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", container) as file:
        stream: Any = file.add_stream(codec, rate=rate, layout="mono", bit_rate=bits)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    return buffer.getvalue()


# Each gives a file, so that 16-bit rounding and our reader are part of what is measured.
CHANGES: dict[str, Callable[[Samples], bytes]] = {
    "none": wav_bytes,
    "30 dB quieter": lambda x: wav_bytes(x * 0.0316),
    "DC offset": lambda x: wav_bytes(x * 0.5 + 0.3),
    "a click": lambda x: wav_bytes(with_click(x)),
    "2 s of digital silence at each end": lambda x: wav_bytes(with_silence(x, 0)),
    "2 s of faint hiss at each end": lambda x: wav_bytes(with_silence(x, 0.01)),
    "MP3, 64 kbit/s": partial(coded, container="mp3", codec="mp3", rate=44_100, bits=64_000),
    "Opus, 32 kbit/s": partial(coded, container="ogg", codec="libopus", rate=48_000, bits=32_000),
    "8-bit WAV": partial(coded, container="wav", codec="pcm_u8", rate=SAMPLE_RATE),
    "8 kHz µ-law": partial(coded, container="wav", codec="pcm_mulaw", rate=8000),
    "clipped at an eighth of the peak": lambda x: wav_bytes(x * 8 / np.abs(x).max()),
}


def error_rates(
    models: list[Recogniser], utterances: list[Utterance], change: str
) -> dict[str, float]:
    counts = {model.name: ErrorCounts() for model in models}
    for utterance in utterances:
        recording = read_audio(CHANGES[change](utterance.read().samples))
        for model in models:
            hypothesis = model.transcribe(recording, "greedy").text
            counts[model.name] += compare_texts(utterance.text, hypothesis).characters
    return {name: errors.rate for name, errors in counts.items()}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--limit", type=int, default=60, help="utterances, evenly spread")
    parser.add_argument("--out", type=Path, default=ROBUSTNESS)
    args = parser.parse_args(arguments)

    utterances = spread(read_corpus(args.corpus, "dev").utterances, args.limit)
    models = list(map(load_recogniser, args.models))
    rates = {change: error_rates(models, utterances, change) for change in CHANGES}
    save_json(args.out, {"corpus": args.corpus.name, "utterances": len(utterances), "cer": rates})


if __name__ == "__main__":
    main()
