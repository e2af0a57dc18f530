"""PocketSphinx with its own US English acoustic model, dictionary and trigram."""

from threading import Lock

from pocketsphinx import Decoder

from asrcore.recognition.outside.pieces import PieceRecogniser
from asrcore.recognition.results import Word
from asrcore.sound.audio import SAMPLE_RATE, Samples, to_pcm

_HOP = 0.01


class PocketSphinx(PieceRecogniser):
    name = "pocketsphinx"
    decoders = ("beam",)

    def __init__(self) -> None:
        self._decoder = Decoder(samprate=SAMPLE_RATE, loglevel="FATAL")
        self._lock = Lock()

    def hear(self, samples: Samples) -> list[Word]:
        with self._lock:
            self._decoder.reinit_feat()  # or its noise estimate would carry over from the last clip
            self._decoder.start_utt()
            self._decoder.process_raw(to_pcm(samples).tobytes(), full_utt=True)
            self._decoder.end_utt()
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
