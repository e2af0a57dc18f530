"""A CTC network that also has a transducer head, and so a decoder that needs no language model."""

from dataclasses import replace

import numpy as np
import torch

from asrcore.decoding.greedy import Span, spell
from asrcore.decoding.lattice import TimedWord
from asrcore.decoding.transducer import transducer_search
from asrcore.networks.stream_rnn import UPSAMPLE, StreamRnn
from asrcore.recognition.beam_settings import BeamSettings
from asrcore.recognition.neural import Array, CtcRecogniser
from asrcore.recognition.parallel import in_threads
from asrcore.recognition.results import Emissions, EncodedPiece, Progress, Transcript, Word
from asrcore.recognition.word_search.search import Decoded, times_in_piece
from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.sound.features import FrontEnd
from asrcore.store import ModelFolder

NO_OWN_WORDS = "the transducer decoder does not use your own words; the beam search does"


class TransducerRecogniser(CtcRecogniser):
    network: StreamRnn
    front_end: FrontEnd

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        super().__init__(folder, device)
        *searches, greedy = self.decoders
        self.decoders = (*searches, "transducer", greedy)

    def decode(
        self,
        emissions: Emissions,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript:
        transcript = super().decode(emissions, decoder, beam, progress)
        if transcript.decoder == "transducer" and beam and beam.own_words:
            return replace(transcript, notices=(*transcript.notices, NO_OWN_WORDS))
        return transcript

    @torch.inference_mode()
    def encode(self, piece: EncodedPiece) -> torch.Tensor:
        """Return what the transducer reads of one piece, as (steps of the layers, width)."""
        features = torch.from_numpy(piece.states).float()[None].to(self.device)
        encoded: torch.Tensor = self.network(
            features, torch.tensor([len(piece.states)])
        ).state.encoded
        return encoded[0]

    def _encoded(
        self, samples: Samples, start: float, features: Array, log_probs: Array
    ) -> EncodedPiece:
        # The piece keeps the network's input, and `encode` runs the layers again. That costs far
        # less than the search, and only when this decoder is asked for.
        frames = max(len(samples) // self.front_end.hop_samples, 1)
        end = start + len(samples) / SAMPLE_RATE
        return EncodedPiece(start, end, 0.0, features[:frames].astype(np.float16), log_probs)

    def _words(
        self, emissions: Emissions, decoder: str, beam: BeamSettings, progress: Progress | None
    ) -> Decoded:
        if decoder != "transducer":
            return super()._words(emissions, decoder, beam, progress)
        pieces = emissions.wanted_pieces
        words: list[Word] = []
        for piece, found in zip(pieces, in_threads(self._read_piece, pieces), strict=True):
            words += found
            if progress:
                progress(piece.end / emissions.duration)
        return tuple(words), ()

    def _read_piece(self, piece: EncodedPiece) -> list[Word]:
        letters = []
        for emission in transducer_search(self.network.transducer, self.encode(piece)).emissions:
            start = UPSAMPLE * emission.step - self.network.delay  # in output steps
            label = self.alphabet.labels[emission.label]
            letters.append(Span(label, start, start + UPSAMPLE, emission.confidence))
        spans = spell(letters)
        steps = [TimedWord(span.label, span.start, span.end) for span in spans]
        times = times_in_piece(piece, steps, self.hop, self.beam)
        return [
            Word(span.label, start, end, span.confidence)
            for span, (start, end) in zip(spans, times, strict=True)
        ]
