"""Join a corpus's sentences into one lecture, and compare it with the sentences taken one by one.

python scripts/check_lecture.py LibriSpeech/dev-clean --model conv-rnn --minutes 60
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from asrcore.corpora.layouts import read_corpus
from asrcore.language.error_rates import compare_texts
from asrcore.sound.audio import SAMPLE_RATE, wav_bytes


def transcribe(files: list[Path], model: str) -> str:
    command = [sys.executable, "-m", "asrcore", "transcribe", "--model", model, "--format", "json"]
    lines = subprocess.check_output([*command, *files]).splitlines()
    return " ".join(json.loads(line)["text"] for line in lines)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--model", default="conv-rnn")
    parser.add_argument("--minutes", type=float, default=60)
    args = parser.parse_args(arguments)

    reference, clips = "", []
    for utterance in read_corpus(args.corpus).utterances:
        reference += f" {utterance.text}"
        clips.append(utterance.read().samples)
        if sum(map(len, clips)) >= args.minutes * 60 * SAMPLE_RATE:
            break
    with tempfile.TemporaryDirectory() as folder:
        lecture = Path(folder, "lecture.wav")
        lecture.write_bytes(wav_bytes(np.concatenate(clips)))
        sentences = [Path(folder, f"{number}.wav") for number in range(len(clips))]
        for file, samples in zip(sentences, clips, strict=True):
            file.write_bytes(wav_bytes(samples))
        whole = compare_texts(reference, transcribe([lecture], args.model)).words
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        apart = compare_texts(reference, transcribe(sentences, args.model)).words
    peak = used.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"as a lecture: WER {whole.rate:.1%}, {peak:.2f} GB at most, {used.ru_utime:.0f} CPU s")
    print(f"sentence by sentence: WER {apart.rate:.1%}")


if __name__ == "__main__":
    main()
