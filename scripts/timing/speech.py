"""Speech to time with: clips from all over a corpus, and recordings of a set length."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from asrcore.corpora.corpus import Utterance
from asrcore.corpora.layouts import read_corpus
from asrcore.sound.audio import SAMPLE_RATE, Recording, wav_bytes

LENGTHS = {"2 s": 2, "10 s": 10, "2 min": 120, "1 h": 3600}


@dataclass(frozen=True)
class Speech:
    """The same speech in the three forms that commands take."""

    seconds: float
    recording: Path
    manifest: Path  # of whole clips, so it runs a little longer
    text: Path


def shuffled(corpus: str) -> Iterator[Utterance]:
    """Cycle through the corpus in steps of the golden ratio, which mixes its speakers."""
    utterances = read_corpus(corpus).utterances
    order = sorted(range(len(utterances)), key=lambda i: i * 0.6180339887 % 1)
    return cycle(utterances[i] for i in order)


def take(utterances: Iterator[Utterance], seconds: float) -> list[tuple[Recording, str]]:
    clips = []
    while seconds > 0:
        utterance = next(utterances)
        clips.append((utterance.read(), utterance.text))
        seconds -= clips[-1][0].duration
    return clips


def write_speech(utterances: Iterator[Utterance], seconds: float, folder: Path) -> Speech:
    folder.mkdir()
    clips = take(utterances, seconds)
    speech = Speech(
        seconds, folder / "speech.wav", folder / "clips.jsonl", folder / "transcripts.txt"
    )
    joined = np.concatenate([recording.samples for recording, _ in clips])
    speech.recording.write_bytes(wav_bytes(joined[: round(seconds * SAMPLE_RATE)]))
    speech.text.write_text("\n".join(text for _, text in clips), encoding="utf-8")
    with speech.manifest.open("w", encoding="utf-8") as manifest:
        for number, (recording, text) in enumerate(clips):
            (folder / f"{number}.wav").write_bytes(wav_bytes(recording.samples))
            print(json.dumps({"audio_filepath": f"{number}.wav", "text": text}), file=manifest)
    return speech
