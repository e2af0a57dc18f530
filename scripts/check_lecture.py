"""Join a corpus's sentences into one lecture, and compare it with the sentences taken one by one.

python scripts/check_lecture.py LibriSpeech/dev-clean --model conv-rnn --minutes 60
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from asrcore.corpora.layouts import read_corpus
from asrcore.language.error_rates import count_errors
from asrcore.language.normaliser import normalise
from asrcore.sound.audio import SAMPLE_RATE, wav_bytes


def transcribe(files: list[Path], model: str) -> list[str]:
    command = [sys.executable, "-m", "asrcore", "transcribe", "--model", model, "--format", "json"]
    lines = subprocess.check_output([*command, *files]).splitlines()
    return [word for line in lines for word in json.loads(line)["text"].split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--model", default="conv-rnn")
    parser.add_argument("--minutes", type=float, default=60)
    args = parser.parse_args()

    said, clips = [], []
    for utterance in read_corpus(args.corpus).utterances:
        said += normalise(utterance.text).split()
        clips.append(utterance.read().samples)
        if sum(map(len, clips)) >= args.minutes * 60 * SAMPLE_RATE:
            break
    with tempfile.TemporaryDirectory() as folder:
        lecture, *sentences = (Path(folder, f"{i}.wav") for i in range(len(clips) + 1))
        for file, samples in zip(
            [lecture, *sentences], [np.concatenate(clips), *clips], strict=True
        ):
            file.write_bytes(wav_bytes(samples))
        whole = count_errors(said, transcribe([lecture], args.model))
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        apart = count_errors(said, transcribe(sentences, args.model))
    peak = used.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"as a lecture: WER {whole.rate:.1%}, {peak:.2f} GB at most, {used.ru_utime:.0f} CPU s")
    print(f"sentence by sentence: WER {apart.rate:.1%}")


if __name__ == "__main__":
    main()
