"""Make a corpus of clips that hold one to three words and no silence.

    python scripts/cut_short_clips.py CORPUS... --words SINGLE-WORDS --out labels/short-clips

A network that has heard only sentences expects silence before the first word, and writes nothing
for a word that fills its clip. This finds words by forced alignment, and lists them as parts of
their recordings: in train.jsonl, or in dev.jsonl for a fifth of the speakers of `--words`.
"""

import argparse
import json
import os
import random
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from asrcore.corpora.corpus import Utterance, spread
from asrcore.corpora.layouts import read_corpus
from asrcore.corpora.phone_labels import Interval
from asrcore.errors import InputError
from asrcore.recognition.alignment.phone_aligner import align_phones

SHORTEST_SECONDS = 0.3  # shorter words cannot be made out without their neighbours
MARGIN_SECONDS = 0.02
CLIPS_PER_SENTENCE = 3


def aligned(utterances: list[Utterance]) -> Iterator[tuple[Utterance, list[Interval]]]:
    """Yield each utterance with its timed words, if its text fits its sound."""
    for utterance in tqdm(utterances, disable=None):
        try:
            yield utterance, align_phones(utterance.read(), utterance.text).words
        except InputError:
            continue


def short_phrases(words: list[Interval], chance: random.Random) -> list[list[Interval]]:
    """Return a few runs of one to three words that do not overlap."""
    phrases, first = [], 0
    while first < len(words):
        count = chance.choice((1, 1, 1, 2, 3))
        phrases.append(words[first : first + count])
        first += count
    phrases = [p for p in phrases if p[-1].end - p[0].start >= SHORTEST_SECONDS]
    return chance.sample(phrases, min(CLIPS_PER_SENTENCE, len(phrases)))


def manifest_line(utterance: Utterance, words: Sequence[Interval], folder: Path) -> str:
    start = max(words[0].start - MARGIN_SECONDS, 0)
    row = {
        "audio_filepath": os.path.relpath(utterance.audio, folder),
        "offset": round(start, 2),
        "duration": round(words[-1].end + MARGIN_SECONDS - start, 2),
        "text": " ".join(word.label for word in words),
        "speaker": utterance.speaker,
    }
    return json.dumps(row) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help="sentences to cut words from")
    parser.add_argument("--words", required=True, help="a corpus of words said on their own")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--limit", type=int, default=500, help="utterances of each corpus")
    args = parser.parse_args()

    chance = random.Random(0)
    lines: dict[str, list[str]] = {"train": [], "dev": []}
    for corpus in map(read_corpus, args.corpora):
        for utterance, words in aligned(spread(corpus.utterances, args.limit)):
            for phrase in short_phrases(words, chance):
                lines["train"].append(manifest_line(utterance, phrase, args.out))
    for utterance, words in aligned(spread(read_corpus(args.words).utterances, 2 * args.limit)):
        split = "dev" if zlib.crc32(utterance.speaker.encode()) % 5 == 0 else "train"
        lines[split].append(manifest_line(utterance, words, args.out))

    args.out.mkdir(parents=True, exist_ok=True)
    for split, rows in lines.items():
        (args.out / f"{split}.jsonl").write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
