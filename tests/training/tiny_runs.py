"""Runs on the example clips that take a fraction of a second."""

import json
from threading import Event

from asrcore.corpora.examples import example_clips

EXAMPLES = example_clips()
TINY = [
    "network.units=16",
    "network.layers=1",
    "task.batch_rows=2",
    "training.epochs=4",
    "training.validations_per_epoch=0.5",
    "training.warm_up_steps=0",
]


class StopAfter(Event):
    """Stops a run after so many steps."""

    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def is_set(self):
        self.steps -= 1
        return self.steps <= 0


def write_manifest(path, rows):
    lines = [json.dumps({"audio_filepath": str(audio), "text": text}) for audio, text in rows]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def example_corpus(folder):
    return write_manifest(folder / "all.jsonl", [(u.audio, u.text) for u in EXAMPLES[:3]])


def arguments(recipe, corpus, out, *settings):
    places = ["--train", corpus, "--valid", corpus, "--out", out, "--device", "cpu"]
    return ["train", *map(str, [recipe, *places]), *(f"--set={s}" for s in [*TINY, *settings])]
