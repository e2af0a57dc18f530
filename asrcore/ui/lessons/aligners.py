"""Run the transducer and the attention decoder for their lessons, once for each sound."""

from asrcore.lessons.attention import Attended, with_guard, without_guard
from asrcore.lessons.transducer import Heard
from asrcore.recognition.attention.recogniser import WhisperRecogniser
from asrcore.recognition.models import require
from asrcore.recognition.transducer import TransducerRecogniser
from asrcore.sound.audio import Recording
from asrcore.ui.shared import models
from asrcore.ui.shared.memory import remember


def transducer_network(name: str) -> TransducerRecogniser:
    return require(models.recogniser(name), TransducerRecogniser, "be decoded as a transducer")


def hear(name: str, sound: Recording) -> Heard:
    model, emissions = transducer_network(name), models.emissions(name, sound)
    return remember(sound, (models.version(name), "heard"), lambda: Heard.of(model, emissions))


def attend(name: str, sound: Recording, guarded: bool = True) -> Attended | None:
    model = require(models.recogniser(name), WhisperRecogniser, "be decoded by attention")
    emissions, decode = models.emissions(name, sound), with_guard if guarded else without_guard
    key = (models.version(name), "attended", guarded)
    return remember(sound, key, lambda: decode(model, emissions))
