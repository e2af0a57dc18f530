"""PocketSphinx (Huggins-Daines et al., 2006) with its own US English model and trigram.

Some installations lack PocketSphinx, so it is imported only when a decoder is made.
"""

from threading import Lock
from typing import TYPE_CHECKING

from asrcore.recognition.baselines.pieces import PieceRecogniser
from asrcore.recognition.model_info import ModelInfo
from asrcore.recognition.results import Word
from asrcore.sound.audio import SAMPLE_RATE, Samples, to_pcm

if TYPE_CHECKING:
    from pocketsphinx import Decoder

FRAMES_PER_SECOND = 100


def new_decoder(**options: object) -> "Decoder":
    from pocketsphinx import Decoder

    return Decoder(samprate=SAMPLE_RATE, loglevel="FATAL", **options)


def decode_utterance(decoder: "Decoder", samples: Samples) -> None:
    """Run a decoder over one whole utterance. The decoder keeps the result."""
    decoder.reinit_feat()  # or its noise estimate would carry over from the last one
    decoder.start_utt()
    decoder.process_raw(to_pcm(samples).tobytes(), full_utt=True)
    decoder.end_utt()


def word_of(entry: str) -> str | None:
    """Return the word of a dictionary entry, such as "the" for "the(2)", or None for a noise."""
    return None if entry.startswith(("<", "[", "(")) else entry.partition("(")[0]


class PocketSphinx(PieceRecogniser):
    decoders: tuple[str, ...] = ("beam",)

    def __init__(self, info: ModelInfo) -> None:
        super().__init__(info)
        self._decoder = new_decoder()
        self._lock = Lock()

    def recognise_piece(self, samples: Samples) -> list[Word]:
        words = []
        with self._lock:
            decode_utterance(self._decoder, samples)
            for segment in self._decoder.seg() or ():
                if word := word_of(segment.word):
                    start = segment.start_frame / FRAMES_PER_SECOND
                    end = (segment.end_frame + 1) / FRAMES_PER_SECOND
                    words.append(Word(word, start, end, min(segment.prob, 1.0)))
        return words
