"""Time the recognisers, the commands, the pages and a class, and write trained/speed.json.

    pip install -e ".[dev,benchmark]"
    python scripts/benchmark.py LibriSpeech/test-clean

Run it on an idle machine. With an hour of speech it takes about twenty-five minutes.
"""

import argparse
import json
import os
import platform
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from asrcore.sound.audio import Recording
from asrcore.store import SHIPPED
from timing.classroom import CLIP_SECONDS, VISITORS, time_class
from timing.commands import time_commands
from timing.pages import time_pages
from timing.recognisers import time_recognisers
from timing.speech import LENGTHS, shuffled, take, write_speech

PARTS = ("recognisers", "commands", "pages", "class")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--only", nargs="+", choices=PARTS, help="keep the others' results")
    parser.add_argument("--lengths", nargs="+", choices=LENGTHS, default=LENGTHS)
    parser.add_argument("--seconds", type=float, default=120, help="for the recognisers (120)")
    parser.add_argument("--model", action="append", help="time only these recognisers")
    parser.add_argument("--out", type=Path, default=SHIPPED / "speed.json")
    args = parser.parse_args(arguments)
    parts = args.only or (["recognisers"] if args.model else PARTS)

    report = json.loads(args.out.read_text()) if args.out.exists() else {}
    report["command"] = f"python scripts/benchmark.py {'/'.join(Path(args.corpus).parts[-2:])}"
    report |= {"machine": f"{processor()}, one core", "cores": os.cpu_count()}
    utterances = shuffled(args.corpus)
    clips = take(utterances, args.seconds)
    if "recognisers" in parts:
        report["speech_seconds"] = round(sum(recording.duration for recording, _ in clips), 1)
        report["results"] = time_recognisers(clips, args.model)
    with TemporaryDirectory() as scratch:
        speeches = {
            length: write_speech(utterances, LENGTHS[length], Path(scratch) / length)
            for length in (args.lengths if {"commands", "pages"} & set(parts) else ())
        }
        if "commands" in parts:
            report["commands"] = shown(time_commands(speeches))
        if "pages" in parts:
            report["pages"] = shown(time_pages(speeches))
    if "class" in parts:
        recordings: Iterable[Recording] = (utterance.read() for utterance in utterances)
        long_enough = (r for r in recordings if r.duration >= CLIP_SECONDS)
        report["class"] = shown(time_class(list(islice(long_enough, VISITORS))))
    args.out.write_text(json.dumps(report, indent=1) + "\n")


def shown(rows: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Print each row as it is measured, and return them all."""
    kept = []
    for row in rows:
        kept.append(row)
        print(*row.values(), sep="\t", flush=True)
    return kept


def processor() -> str:
    info = Path("/proc/cpuinfo")
    found = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    return found[1] if found else platform.processor()


if __name__ == "__main__":
    main()
