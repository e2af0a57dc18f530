"""Set lesson 8's small probe beside a larger one, and print the tables of docs/network.md.

    python scripts/measure_probe.py LibriSpeech/dev-clean

The larger probe is fitted on half of the corpus's speakers. Both are tested on the other half.
"""

import argparse
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np

from asrcore.corpora.corpus import spread
from asrcore.corpora.examples import example_clips
from asrcore.corpora.layouts import read_corpus
from asrcore.lessons.network.layers import find_layers
from asrcore.lessons.network.subjects import Subject
from asrcore.lessons.probe import (
    MFCCS,
    Probed,
    Probes,
    is_clearly_better,
    label_frames,
    probe_layers,
    read_frames,
)
from asrcore.recognition.delft.recnet import load_recnet
from asrcore.recognition.models import load_recogniser, require
from asrcore.recognition.neural import NeuralRecogniser
from asrcore.sound.pauses import LONGEST_PIECE

LARGE_SHRINKAGE = 0.1  # more speech needs less


def pooled(clips: list[Probed]) -> float:
    return float(np.concatenate([clip.right for clip in clips]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--clips", type=int, default=80)
    parser.add_argument("--models", nargs="+", default=["gru", "bigru", "conv-rnn", "whisper-rnn"])
    arguments = parser.parse_args()

    recnet, examples = load_recnet(), example_clips()
    real = spread(read_corpus(arguments.corpus).utterances, arguments.clips)
    sounds = {it.id: it.read() for it in [*examples, *real]}
    real = [it for it in real if sounds[it.id].duration <= LONGEST_PIECE]
    labels = {it.id: label_frames(recnet, sounds[it.id], it.text) for it in [*examples, *real]}
    held_out = sorted({it.speaker for it in real})[::2]
    test = [it for it in real if it.speaker in held_out]
    train = [it for it in real if it.speaker not in held_out]

    small: dict[tuple[str, str], list[Probed]] = {}  # by model and layer, then by test clip
    large: dict[tuple[str, str], float] = {}
    for name in arguments.models:
        subject = Subject(require(load_recogniser(name), NeuralRecogniser, "be looked into"))
        blueprint = find_layers(subject)
        frames = {id: read_frames(subject, blueprint, sounds[id], labels[id]) for id in labels}
        lessons = Probes.fit([frames[it.id] for it in examples])
        larger = Probes.fit([frames[it.id] for it in train], LARGE_SHRINKAGE)
        by_clip = [probe_layers(lessons, frames[it.id]) for it in test]
        for layer, (title, probe) in enumerate(larger.of.items()):
            key = ("", title) if title == MFCCS else (name, title)
            small[key] = [clip[layer] for clip in by_clip]
            right = [
                probe.guess(frames[it.id].layers[title]) == labels[it.id].phonemes for it in test
            ]
            large[key] = float(np.concatenate(right).mean())

    truth = np.concatenate([labels[it.id].phonemes for it in test])
    print(f"frames: {lessons.frames} and {larger.frames} to fit, {len(truth)} in {len(test)} clips")
    print(f"baseline: {(truth == larger.commonest).mean():.0%}")
    for (name, title), clips in small.items():
        print(f"| {name} | {title} | {pooled(clips):.0%} | {large[name, title]:.0%} |")
    both = [pooled(clips) for clips in small.values()], list(large.values())
    print(f"correlation over the layers: {np.corrcoef(*both)[0, 1]:.2f}")

    agrees = Counter[bool]()
    for pair in combinations(small, 2):
        for one, other in (pair, pair[::-1]):
            for it, ahead, behind in zip(test, small[one], small[other], strict=True):
                if is_clearly_better(ahead, behind, labels[it.id]):
                    agrees[large[one] > large[other]] += 1
    print(f"the larger probe agrees with {agrees[True]} of {agrees.total()} clear leads")


if __name__ == "__main__":
    main()
