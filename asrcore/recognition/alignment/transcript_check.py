"""Refuse a transcript that is not of its recording. A forced aligner places any text."""

from functools import cache

from asrcore.errors import InputError
from asrcore.language.error_rates import count_errors
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.interfaces import Recogniser
from asrcore.recognition.models import load_recogniser
from asrcore.sound.audio import Recording

CHECKER = "conv-rnn"  # it needs no download, so every machine gives the same verdicts
WORST_CER = 0.65  # of its greedy text; an unrelated sentence shares about a quarter of the letters
FEWEST_LETTERS = 20  # in a shorter text, a few misheard letters would decide


def check_transcript(recording: Recording, text: str) -> None:
    reference = as_spoken(text)
    hypothesis = _checker().transcribe(recording, "greedy").text
    if not hypothesis or max(len(reference), len(hypothesis)) < FEWEST_LETTERS:
        return
    if count_errors(reference, hypothesis).rate > WORST_CER:
        raise InputError(f"the transcript is not of this speech, which sounds like {hypothesis!r}")


@cache
def _checker() -> Recogniser:
    return load_recogniser(CHECKER, "cpu")
