"""Time every recogniser on one core, on the same speech, and write trained/speed.json.

    pip install ".[benchmark]"
    python scripts/benchmark.py LibriSpeech/test-clean

The clock runs from samples in memory to words, one clip at a time, with the model loaded and warm.
"""

import os

# Read once, when the libraries below are imported.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import json
import platform
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from asrcore.corpora.layouts import read_corpus
from asrcore.errors import InputError
from asrcore.language.edits import count_errors
from asrcore.language.normaliser import normalise
from asrcore.recognition.baselines import BASELINES
from asrcore.recognition.models import load_recogniser, recogniser_names
from asrcore.sound.audio import SAMPLE_RATE, Recording
from asrcore.store import SHIPPED, home

Hear = Callable[[Recording], str]
PEER = "faster-whisper-tiny"
TURNS = 3


def choose_clips(path: str, seconds: float) -> list[tuple[Recording, str]]:
    """Clips spread over the whole corpus, and so over its speakers, by the golden ratio."""
    utterances, clips = read_corpus(path).utterances, []
    for i in sorted(range(len(utterances)), key=lambda i: i * 0.6180339887 % 1):
        clips.append((utterances[i].read(), utterances[i].text))
        if sum(recording.duration for recording, _ in clips) >= seconds:
            break
    return clips


def systems(name: str) -> Iterator[tuple[str, Hear]]:
    """Each decoder of a model."""
    if name == PEER:
        yield "greedy", faster_whisper()
        return
    recogniser = load_recogniser(name, "cpu")
    if hasattr(recogniser, "texts"):  # Whisper, spared the cost of word times as its twin is
        yield recogniser.decoders[0], lambda clip: recogniser.texts([clip])[0]
        return
    for decoder in recogniser.decoders:
        yield decoder, partial(lambda way, clip: recogniser.transcribe(clip, way).text, decoder)


def faster_whisper() -> Hear:
    """At its quickest: int8, greedy, no retries, no times, and told the language."""
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import WhisperModel

    folder = home() / PEER
    if not (folder / "model.bin").exists():
        source = str(BASELINES["whisper-tiny"].download())
        converter = TransformersConverter(source, copy_files=["tokenizer.json"])
        converter.convert(str(folder), quantization="int8", force=True)
    model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=1)
    options = {"language": "en", "beam_size": 1, "temperature": 0, "without_timestamps": True}
    return lambda clip: " ".join(s.text for s in model.transcribe(clip.samples, **options)[0])


def measure(hear: Hear, clips: list[tuple[Recording, str]]) -> dict[str, float]:
    hear(Recording(clips[0][0].samples[: 2 * SAMPLE_RATE]))
    turns: list[float] = []
    while len(turns) < TURNS and sum(turns) < 2:  # a short timing is repeated, against chance
        began = time.perf_counter()
        heard = [hear(recording) for recording, _ in clips]
        turns.append(time.perf_counter() - began)
    counts = [
        count_errors(normalise(said).split(), normalise(text).split())
        for (_, said), text in zip(clips, heard, strict=True)
    ]
    return {
        "times_real_time": round(sum(recording.duration for recording, _ in clips) / min(turns), 1),
        "wer": round(sum(counts[1:], counts[0]).rate, 3),  # only to show that it did the work
    }


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    return found[1] if found else platform.processor()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--seconds", type=float, default=120, help="of speech (default 120)")
    parser.add_argument("--model", action="append", help="default: all, with the peers")
    parser.add_argument("--out", type=Path, default=SHIPPED / "speed.json")
    args = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    clips, results = choose_clips(args.corpus, args.seconds), []
    for name in args.model or [*recogniser_names(), PEER, *BASELINES]:
        try:
            for decoder, hear in systems(name):
                results.append({"model": name, "decoder": decoder, **measure(hear, clips)})
                print(*results[-1].values(), sep="\t", flush=True)
        except (InputError, ImportError) as error:
            print(f"{name} is left out: {error}", file=sys.stderr)
    corpus = "/".join(Path(args.corpus).parts[-2:])
    report = {
        "machine": f"{processor()}, one core",
        "speech_seconds": round(sum(recording.duration for recording, _ in clips), 1),
        "command": f"python scripts/benchmark.py {corpus}",
        "results": results,
    }
    args.out.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
