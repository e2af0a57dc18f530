"""Time every recogniser by CPU time on one core, from samples to words, loaded and warm.

The same speech is timed as utterances, and joined into one long file.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any
from unittest.mock import patch

import numpy as np

from asrcore.errors import InputError
from asrcore.language.error_rates import ErrorCounts, compare_texts
from asrcore.recognition.baselines.catalogue import BASELINES
from asrcore.recognition.interfaces import BatchRecogniser
from asrcore.recognition.models import load_recogniser, recogniser_names
from asrcore.sound.audio import SAMPLE_RATE, Recording
from timing import peer

Clips = list[tuple[Recording, str]]
Transcribe = Callable[[Recording], str]
TURNS = 3
_CLOCK_TICK = 1e-3  # Windows counts CPU time coarsely, and may count none


def time_recognisers(clips: Clips, names: Sequence[str] | None) -> list[dict[str, Any]]:
    # Libraries read these when they are imported, so the timing needs a process of its own.
    one = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with patch.dict(os.environ, one), ProcessPoolExecutor(1, get_context("spawn")) as process:
        ready = [name for name, baseline in BASELINES.items() if not baseline.missing()]
        names = names or [*recogniser_names(), *peer.BASELINE_OF, *ready]
        return process.submit(_on_one_core, clips, names).result()


def _on_one_core(clips: Clips, names: Sequence[str]) -> list[dict[str, Any]]:
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    results = []
    for name in names:
        try:
            for decoder, transcribe in _decoders(name):
                results.append({"model": name, "decoder": decoder, **_measure(transcribe, clips)})
                print(*results[-1].values(), sep="\t", flush=True)
        except (InputError, ImportError) as error:
            print(f"{name} is left out: {error}", file=sys.stderr)
    return results


def _decoders(name: str) -> Iterator[tuple[str, Transcribe]]:
    if name in peer.BASELINE_OF:
        transcribe = peer.load(peer.convert(name), threads=1)
        yield "greedy", lambda clip: transcribe(clip.samples)
        return
    recogniser = load_recogniser(name, "cpu")
    if isinstance(recogniser, BatchRecogniser):  # like the peer, it is spared the word times
        yield recogniser.decoders[0], lambda clip: recogniser.texts([clip])[0]
        return
    for decoder in recogniser.decoders:
        yield decoder, partial(lambda way, clip: recogniser.transcribe(clip, way).text, decoder)


def _measure(transcribe: Transcribe, clips: Clips) -> dict[str, float]:
    """Return the speeds, with error rates that only show that the work was done."""
    transcribe(Recording(clips[0][0].samples[: 2 * SAMPLE_RATE]))
    recordings, references = zip(*clips, strict=True)
    joined = Recording(np.concatenate([recording.samples for recording in recordings]))
    speed, wer = _time(transcribe, clips)
    long_speed, long_wer = _time(transcribe, [(joined, " ".join(references))])
    return {
        "times_real_time": speed,
        "wer": wer,
        "long_times_real_time": long_speed,
        "long_wer": long_wer,
    }


def _time(transcribe: Transcribe, clips: Clips) -> tuple[float, float]:
    """Return the seconds of speech done in a second of CPU time, and the word error rate."""
    turns: list[float] = []
    while len(turns) < TURNS and sum(turns) < 2:  # a short timing is repeated, against chance
        began = time.process_time()
        hypotheses = [transcribe(recording) for recording, _ in clips]
        turns.append(max(time.process_time() - began, _CLOCK_TICK))
    errors = ErrorCounts()
    for (_, reference), hypothesis in zip(clips, hypotheses, strict=True):
        errors += compare_texts(reference, hypothesis).words
    seconds = sum(recording.duration for recording, _ in clips)
    return round(seconds / min(turns), 1), round(errors.rate, 3)
