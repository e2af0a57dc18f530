"""Time each command that needs no microphone or network, from its start to its exit."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from asrcore.errors import InputError
from timing import peer
from timing.speech import Speech

ASRCORE = (sys.executable, "-m", "asrcore")
WITHOUT_SPEECH = ("--help", "models")
ONE_EPOCH = "--train CORPUS --valid SMALL --out DIR --set training.epochs=1"
WITH_SPEECH = (
    "transcribe FILE",
    "transcribe FILE --model conv-rnn",
    "transcribe FILE --model bigru",
    "transcribe FILE --model facebook/wav2vec2-base-960h",
    "phonemes FILE",
    "evaluate CORPUS --model conv-rnn",
    "evaluate CORPUS --model conv-rnn --by length",
    "evaluate CORPUS --model conv-rnn --noise none --noise 10 --beam-width 8 --beam-width 64",
    "align CORPUS --out DIR",
    "lm TEXT --out DIR",
    f"train bigru {ONE_EPOCH}",
    f"train adapt --from conv-rnn {ONE_EPOCH} --set training.minutes=60",
    f"train adapt --from whisper-rnn --language nl {ONE_EPOCH} --set training.minutes=60",
)
FIRST_CELL = "asrcore.load('bigru').transcribe(FILE)._repr_html_()"
TURNS, ENOUGH_SECONDS = 3, 8


def time_commands(speeches: Mapping[str, Speech]) -> Iterator[dict[str, Any]]:
    for command in WITHOUT_SPEECH:
        yield {"what": command, "seconds": _quickest([*ASRCORE, *command.split()])}
    smallest = next(iter(speeches.values()))
    for length, speech in speeches.items():
        places = {"FILE": speech.recording, "CORPUS": speech.manifest, "TEXT": speech.text}
        places["SMALL"] = smallest.manifest
        with suppress(InputError, ImportError):  # the recognisers' part says what is missing
            words = [sys.executable, "-P", peer.__file__, peer.convert(), os.cpu_count()]
            seconds = _quickest([*words, speech.recording])
            yield {"what": peer.PEER, "speech": length, "seconds": seconds}
        program = f"import sys, asrcore; FILE = sys.argv[1]; {FIRST_CELL}"
        seconds = _quickest([sys.executable, "-c", program, speech.recording])
        yield {"what": "a notebook's first cell", "speech": length, "seconds": seconds}
        for command in WITH_SPEECH:
            words = [*ASRCORE, *(places.get(word, word) for word in command.split())]
            yield {"what": command, "speech": length, "seconds": _quickest(words)}


def _quickest(words: Sequence[object]) -> float | None:
    """Return the seconds of the quickest of a few runs, or None if the command fails."""
    turns: list[float] = []
    while len(turns) < TURNS and sum(turns) < ENOUGH_SECONDS:
        with TemporaryDirectory() as scratch:
            # A new home each time, or a later turn would find the earlier one's work.
            environment = os.environ | {"ASRCORE_HOME": str(Path(scratch) / "home")}
            began = time.perf_counter()
            done = subprocess.run(
                list(map(str, words)), cwd=scratch, env=environment, capture_output=True, text=True
            )
            turns.append(time.perf_counter() - began)
        if done.returncode:
            print(done.stderr, file=sys.stderr)
            return None
    return round(min(turns), 2)
