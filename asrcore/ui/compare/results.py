"""Run the models of the Compare page."""

from collections.abc import Sequence
from typing import NamedTuple

from asrcore.errors import InputError
from asrcore.recognition.models import model_info
from asrcore.recognition.results import Transcript
from asrcore.sound.audio import Recording
from asrcore.ui.shared import models
from asrcore.ui.shared.fetching import offer_model
from asrcore.ui.shared.text import show_error

EVERY_DECODER = "all"


class Result(NamedTuple):
    """What one model wrote with one of its decoders."""

    name: str
    transcript: Transcript
    seconds: float


def run_systems(names: Sequence[str], decoder: str, sound: Recording) -> list[Result]:
    """Transcribe with each model that is ready. One that lacks the decoder uses its best."""
    results = []
    for name in names:
        if model_info(name).missing():
            offer_model(name)
            continue
        try:
            decoders = models.recogniser(name).decoders
            if decoder != EVERY_DECODER:
                decoders = (decoder,) if decoder in decoders else decoders[:1]
            results += [Result(name, *models.timed_transcript(name, sound, d)) for d in decoders]
        except InputError as error:
            show_error(error)
    return results
