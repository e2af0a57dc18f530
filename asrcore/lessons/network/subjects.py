"""Run each kind of model for a tracer."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from asrcore.decoding.phoneme_runs import phoneme_runs
from asrcore.decoding.pprnn.indications import START
from asrcore.decoding.transducer import transducer_search
from asrcore.language.alphabet import CTC_PHONEMES, FRAME_PHONES, FRAME_UNITS
from asrcore.lessons.network.tracer import Tracer
from asrcore.networks.layers import Output
from asrcore.networks.stream_rnn import StreamRnn
from asrcore.networks.transducer import Transducer
from asrcore.recognition.delft.predictor import Predictor
from asrcore.recognition.delft.recnet import FrameRecogniser
from asrcore.recognition.delft.smoother import ElmanSmoother
from asrcore.recognition.models import require
from asrcore.recognition.neural import NeuralRecogniser
from asrcore.recognition.results import Emissions
from asrcore.sound.audio import Recording

FRONT_END = "features"
SOUND, POSTERIORS, PHONEMES, LETTERS = "sound", "posteriors", "phonemes so far", "letters so far"


@dataclass(frozen=True)
class Subject:
    """What is looked into: a recogniser, or else the Elman network that reads its output."""

    model: NeuralRecogniser
    reader: ElmanSmoother | Predictor | None = None

    @property
    def delay(self) -> float:
        """The seconds by which the network answers late."""
        if self.reader:
            steps = self.reader.look_ahead if isinstance(self.reader, ElmanSmoother) else 0
        else:
            network = self.model.network
            steps = network.delay if isinstance(network, StreamRnn) else self.model.delay
        return steps * self.model.hop

    @torch.inference_mode()
    def run(self, tracer: Tracer, recording: Recording) -> Emissions:
        """Run over a recording that is short enough to be one piece, and return its emissions."""
        if self.reader is None:
            emissions = _recognise(tracer, self.model, recording)
        else:
            emissions = self.model.emit(recording)
            with tracer:
                if isinstance(self.reader, ElmanSmoother):
                    _smooth(tracer, self.reader, emissions)
                else:
                    recnet = require(self.model, FrameRecogniser, "label frames with phones")
                    _predict(tracer, self.reader, recnet, emissions)
        no_features = replace(emissions.features, values=emissions.features.values[:0].copy())
        return replace(emissions, features=no_features, encoded=())  # they are large


def _recognise(tracer: Tracer, model: NeuralRecogniser, recording: Recording) -> Emissions:
    """Run the recogniser's own `emit`, with watched copies of its front end and its network."""

    def finish(network: nn.Module, _: object, output: Output) -> None:
        if not tracer.active:
            return
        for head, log_probs in output.heads.items():
            labels = CTC_PHONEMES if head == "phonemes" else model.alphabet.labels
            tracer.name_units(log_probs, labels, model.delay)
        if isinstance(network, StreamRnn) and "transducer" in model.decoders:
            _transduce(tracer, network.transducer, output.state.encoded, model.alphabet.labels)
        tracer.active = False  # the attention decoder runs a short clip a second time

    twin = copy(model)
    twin.front_end = tracer.watch(model.front_end, FRONT_END)
    twin.network = tracer.watch(model.network)
    tracer.name_input(twin.front_end, SOUND)
    twin.network.register_forward_hook(finish)
    with tracer:
        return twin.emit(recording)


def _transduce(
    tracer: Tracer, transducer: Transducer, encoded: Tensor, labels: tuple[str, ...]
) -> None:
    """Run the transducer along its greedy path, as it stands at the start of each step."""
    with tracer.paused():
        best = transducer_search(transducer, encoded[0], width=1)
    steps = [emission.step for emission in best.emissions]
    written = torch.from_numpy(np.searchsorted(steps, range(encoded.shape[1]))).to(encoded.device)

    tracer.name_input(transducer.predictor, LETTERS, labels)
    tracer.enter("transducer", True, transducer, encoded)  # it has no `forward` to hook
    projected = transducer.project(encoded)
    with tracer.by_symbol(written):
        predicted = transducer.predict(written.new_tensor([best.labels]))
    log_probs = transducer.join(projected, predicted[:, written])
    tracer.leave(transducer, (), log_probs.exp())
    tracer.name_units(log_probs, labels)
    tracer.calls["transducer"].labels = labels


def _smooth(tracer: Tracer, smoother: ElmanSmoother, emissions: Emissions) -> None:
    network = tracer.watch(smoother.network)
    tracer.name_input(network, POSTERIORS, FRAME_PHONES)
    logits, _ = network(
        torch.from_numpy(emissions.mask_non_speech(emissions.log_probs)).exp()[None]
    )
    tracer.name_units(logits.softmax(dim=-1), FRAME_PHONES, smoother.look_ahead)


def _predict(
    tracer: Tracer, predictor: Predictor, recnet: FrameRecogniser, emissions: Emissions
) -> None:
    """Run a PPRNN over the phonemes on the HMM's path, reading each one as it ends."""
    runs = phoneme_runs(recnet.smooth(emissions))
    read = np.searchsorted([run.end for run in runs], range(len(emissions.log_probs)), "right")
    network = tracer.watch(predictor.network)
    tracer.name_input(network, PHONEMES, FRAME_PHONES)
    with tracer.by_symbol(torch.from_numpy(read)):
        logits, _ = network(torch.tensor([[START, *(run.label for run in runs)]]))
        tracer.name_units(logits[..., :FRAME_UNITS].softmax(dim=-1), FRAME_PHONES)
