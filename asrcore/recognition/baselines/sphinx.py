"""PocketSphinx with its own US English acoustic model, dictionary and trigram."""

from threading import Lock

from pocketsphinx import Decoder

from asrcore.recognition.baselines.pieces import PieceRecogniser
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.results import Word
from asrcore.sound.audio import SAMPLE_RATE, Samples, to_pcm

_HOP = 0.01


def listen(decoder: Decoder, samples: Samples) -> None:
    """Run a decoder over one whole utterance."""
    decoder.reinit_feat()  # or its noise estimate would carry over from the last one
    decoder.start_utt()
    decoder.process_raw(to_pcm(samples).tobytes(), full_utt=True)
    decoder.end_utt()


class PocketSphinx(PieceRecogniser):
    decoders = ("beam",)

    def __init__(self, info: ModelInfo) -> None:
        super().__init__(info)
        self._decoder = Decoder(samprate=SAMPLE_RATE, loglevel="FATAL")
        self._lock = Lock()

    def hear(self, samples: Samples) -> list[Word]:
        with self._lock:
            listen(self._decoder, samples)
            return [
                Word(
                    segment.word.partition("(")[0],  # "the(2)" is the second way to say "the"
                    segment.start_frame * _HOP,
                    (segment.end_frame + 1) * _HOP,
                    min(segment.prob, 1.0),
                )
                for segment in self._decoder.seg() or ()
                if segment.word[0] not in "<[("  # silences and noises
            ]
