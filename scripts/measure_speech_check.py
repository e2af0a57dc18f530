"""Measure how often `has_speech` rejects speech, and how often it rejects music.

python scripts/measure_speech_check.py --speech LibriSpeech/dev-clean --music DIR...
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from asrcore.corpora.corpus import spread
from asrcore.corpora.layouts import read_corpus
from asrcore.sound.audio import SAMPLE_RATE, Samples, read_audio
from asrcore.sound.pauses import cut_at_pauses, has_speech

rng = np.random.default_rng(0)


def pieces(samples: Samples) -> list[Samples]:
    return [samples[piece] for piece in cut_at_pauses(samples)]


def loudest(speech: Samples, seconds: float) -> Samples:
    """Return the stretch of this length around the largest sample."""
    length = round(seconds * SAMPLE_RATE)
    start = max(min(int(np.abs(speech).argmax()) - length // 2, len(speech) - length), 0)
    return speech[start : start + length]


def faint_telephone(speech: Samples) -> Samples:
    """Return the speech without what lies above 4 kHz, in 16 bits, with its peak at -50 dB."""
    narrow = np.fft.irfft(np.fft.rfft(speech)[: len(speech) // 4], len(speech))
    return (np.rint(100 * narrow / np.abs(narrow).max()) / 32768).astype(np.float32)


def mixed(speech: Samples, backgrounds: list[Samples], snr: float, seconds: int = 0) -> Samples:
    """Return the speech in the middle of a random background that lasts at least `seconds`."""
    length = max(len(speech), seconds * SAMPLE_RATE)
    mixture = np.resize(backgrounds[rng.integers(len(backgrounds))], length)
    mixture *= speech.std() / mixture.std() * 10 ** (-snr / 20)
    start = (length - len(speech)) // 2
    mixture[start : start + len(speech)] += speech
    return mixture


def report(name: str, sounds: list[Samples]) -> None:
    rejected = sum(not has_speech(sound) for sound in sounds)
    print(f"| {name} | {rejected} of {len(sounds)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", nargs="+", required=True, help="corpora")
    parser.add_argument("--music", nargs="+", type=Path, required=True, help="folders")
    parser.add_argument("--limit", type=int, default=150, help="utterances from each corpus")
    args = parser.parse_args()

    print("| sound | rejected |\n| --- | --- |")
    music: list[Samples] = []
    for folder in args.music:
        found = [p for file in sorted(folder.iterdir()) for p in pieces(read_audio(file).samples)]
        report(folder.name, found)
        music += [piece for piece in found if piece.any()]

    corpora = [spread(read_corpus(path, "dev").utterances, args.limit) for path in args.speech]
    speech = [pieces(utterance.read().samples)[0] for corpus in corpora for utterance in corpus]
    hiss = [rng.standard_normal(20 * SAMPLE_RATE, np.float32)]
    changes: dict[str, Callable[[Samples], Samples]] = {
        "speech": lambda sound: sound,
        "its loudest 0.2 s": partial(loudest, seconds=0.2),
        "below 4 kHz, peak at -50 dB": faint_telephone,
        "in white noise, SNR -5 dB": partial(mixed, backgrounds=hiss, snr=-5),
        **{
            f"over music, SNR {snr} dB": partial(mixed, backgrounds=music, snr=snr)
            for snr in (10, 0, -5, -10)
        },
        "1 s of it in 20 s of music, SNR 0 dB": lambda x: mixed(loudest(x, 1), music, 0, 20),
    }
    for name, change in changes.items():
        report(name, [change(sound) for sound in speech])


if __name__ == "__main__":
    main()
