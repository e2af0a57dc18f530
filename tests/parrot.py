"""A model that needs no network, for the tests of what goes on around one."""

import gzip
import json

import numpy as np
from safetensors.numpy import save_file

from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.models import model_info
from asrcore.recognition.results import Emissions, Transcript, Word


def emissions_of(probabilities):
    return Emissions(None, np.log(probabilities, dtype="f4"), ENGLISH_LETTERS, 0.03, 1, "cpu", 0)


class Parrot:
    """Writes the name of its decoder, and counts the recordings of over 2 s that it is given."""

    decoders, passes = ("beam", "greedy"), 0
    beam = BeamSettings()
    transcribe = alphabet = hop = ...

    def __init__(self, folder):
        self.info = model_info(str(folder))
        self.name = self.info.name

    def emit(self, recording, progress):
        self.passes += recording.duration > 2  # the warm-up is shorter
        return emissions_of(np.full((20, 29), 1 / 29))

    def decode(self, emissions, decoder, beam, progress):
        return Transcript(self.name, decoder, 1, (Word(decoder, 0, 1, 1),))


def parrot_folder(folder, trained_on=(), corpora=()):
    folder.mkdir(parents=True)
    recipe = {"task": {"kind": "ctc"}, "features": {}, "network": {"kind": "rnn"}}
    run = {"parameters": 1, "corpora": dict.fromkeys(corpora, 1)}
    config = {"format_version": 1, "recipe": recipe, "run": run}
    (folder / "config.json").write_text(json.dumps(config))
    save_file({"bias": np.zeros(1)}, folder / "weights.safetensors")
    (folder / "trained-on.txt.gz").write_bytes(gzip.compress("\n".join(trained_on).encode()))
    return folder
