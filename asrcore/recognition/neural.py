"""Recognition with one of our CTC networks."""

import time

import torch
from torch.nn.functional import pad

from asrcore.decoding.greedy import best_path, spell
from asrcore.devices import choose_device
from asrcore.errors import InputError
from asrcore.language.alphabets import CTC_LETTERS
from asrcore.networks.build import build_front_end, load_network
from asrcore.recognition.results import Emissions, Features, Transcript, Word
from asrcore.sound.audio import SAMPLE_RATE, Recording
from asrcore.store import ModelFolder

SHORTEST_SAMPLES = SAMPLE_RATE // 4  # shorter clips are padded, so that there is a step to read


class CtcRecogniser:
    decoders: tuple[str, ...] = ("greedy",)  # the best first

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        self.folder, self.name = folder, folder.name
        self.device = choose_device(device)
        self.front_end = build_front_end(folder.recipe["features"]).to(self.device)
        self.network = load_network(folder, self.device, inputs=self.front_end.width)

    @torch.inference_mode()
    def emit(self, recording: Recording) -> Emissions:
        began = time.perf_counter()
        wave = torch.from_numpy(recording.samples)[None].to(self.device)
        wave = pad(wave, (0, max(SHORTEST_SAMPLES - wave.shape[1], 0)))
        length = torch.tensor([wave.shape[1]])
        features = self.front_end(wave, length)
        output = self.network(features, self.front_end.frames(length))
        heads = {name: log_probs[0].cpu().numpy() for name, log_probs in output.heads.items()}
        return Emissions(
            Features(features[0].cpu().numpy(), self.front_end.name, self.front_end.hop),
            heads["letters"],
            CTC_LETTERS,
            self.front_end.hop * self.network.stride,
            recording.duration,
            str(self.device),
            time.perf_counter() - began,
            heads.get("phonemes"),
        )

    def decode(self, emissions: Emissions, decoder: str | None = None) -> Transcript:
        decoder = decoder or self.decoders[0]
        if decoder not in self.decoders:
            raise InputError(f"{self.name} has no {decoder} decoder")
        hop, duration = emissions.hop, emissions.duration
        words = tuple(
            Word(s.label, min(s.start * hop, duration), min(s.end * hop, duration), s.confidence)
            for s in spell(best_path(emissions.log_probs, emissions.labels))
        )
        return Transcript(self.name, decoder, duration, words)

    def transcribe(self, recording: Recording, decoder: str | None = None) -> Transcript:
        return self.decode(self.emit(recording), decoder)
