"""What a transcript cost each model: its errors, its time and its size."""

from collections.abc import Hashable
from functools import lru_cache

from asrcore.evaluation.scores import System
from asrcore.evaluation.systems import describe
from asrcore.language.error_rates import compare_texts
from asrcore.recognition.results import Transcript


def cost_row(
    name: str, version: Hashable, transcript: Transcript, seconds: float, reference: str
) -> dict[str, object]:
    """Return a row of Compare's table. It has error rates only if there is a reference."""
    row: dict[str, object] = {"model": name, "decoder": transcript.decoder}
    if reference.strip():
        errors = compare_texts(reference, transcript.text, transcript.language)
        row |= {"wer": errors.words.rate, "cer": errors.characters.rate}
    system = _describe(name, transcript.decoder, version)
    return row | {
        "seconds": seconds,
        "times_real_time": transcript.duration / seconds,
        "million_parameters": (system.parameters or 0) / 1e6,
        "megabytes": system.megabytes or 0,
        "text": transcript.text,
    }


@lru_cache(maxsize=64)
def _describe(name: str, decoder: str, version: Hashable) -> System:
    """Return the model's record as on the leaderboard. `version` only keys the cache."""
    return describe(name, decoder)
