"""A CTC network on Whisper's encoder, which can also let Whisper's own decoder write the text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from asrcore.decoding.attention.ctc_prefix import PrefixScorer
from asrcore.decoding.attention.search import joint_search
from asrcore.decoding.beam import Floats
from asrcore.decoding.greedy import best_path, spell
from asrcore.decoding.lattice import TimedWord
from asrcore.language.alphabet import ENGLISH_LETTERS
from asrcore.networks.whisper_decoder import MOST_POSITIONS
from asrcore.pretrained import WHISPER, WhisperWeights
from asrcore.recognition.attention import checks
from asrcore.recognition.attention.own_words import OwnWords
from asrcore.recognition.attention.predictor import EnglishDecoder, WhisperPredictor
from asrcore.recognition.attention.words import (
    CONFIDENCE_FEATURES,
    PlacedWord,
    confidence_features,
    join_tokens,
    place_words,
)
from asrcore.recognition.beam_settings import ATTENTION_FILE, BeamSettings
from asrcore.recognition.neural import Array, CtcRecogniser
from asrcore.recognition.parallel import in_threads
from asrcore.recognition.results import Emissions, EncodedPiece, Progress, Transcript, Word
from asrcore.recognition.word_search.confidence import confidences
from asrcore.recognition.word_search.search import times_in_piece
from asrcore.sound.audio import SAMPLE_RATE, Samples
from asrcore.store import ModelFolder

USUAL_CALIBRATION = (1.0, 0.6, 0.1, -0.4, 1.0, 0.0, 0.3)

# Whisper learnt from 30 s windows, and writes nothing for a word that fills its whole clip.
_SHORT_SECONDS, _LEAD_SECONDS, _TAIL_SECONDS = 2.5, 0.16, 1.2
_MOST_TOKENS_A_SECOND = 10


@dataclass(frozen=True, eq=False)
class PieceText:
    """What the attention decoder made of one piece."""

    words: list[PlacedWord]
    features: Floats  # for their confidences
    language: str  # if not English, there are no words
    tokens: tuple[int, ...]  # as the search found them, before own words are put in


class WhisperRecogniser(CtcRecogniser):
    detects_language = True

    def __init__(self, folder: ModelFolder, device: str | None = None) -> None:
        super().__init__(folder, device)
        self._weights = WhisperWeights(folder.recipe["features"].get("encoder", WHISPER))
        calibration = folder.read_json(ATTENTION_FILE, _parse_calibration)
        self.calibration = calibration or USUAL_CALIBRATION
        if self.alphabet == ENGLISH_LETTERS and self._weights.vocabulary():
            own = self.decoders
            self.decoders = ("attention", *own) if calibration else (*own, "attention")

    @cached_property
    def attention_decoder(self) -> EnglishDecoder:
        return EnglishDecoder(self._weights, self.device)

    def decode(
        self,
        emissions: Emissions,
        decoder: str | None = None,
        beam: BeamSettings | None = None,
        progress: Progress | None = None,
    ) -> Transcript:
        """Turn the pass into words. Settings that only the beam search has select that search."""
        beam = beam or self.beam
        if not decoder and replace(beam, own_words=()) != self.beam:
            decoder = "beam"
        if (decoder or self.decoders[0]) != "attention" or "attention" not in self.decoders:
            return super().decode(emissions, decoder, beam, progress)

        pieces = emissions.wanted_pieces
        own_words = OwnWords(beam.own_words) if beam.own_words else None
        _ = self.attention_decoder  # loaded before the threads start, and so only once
        words, languages = [], []
        for piece, text in zip(
            pieces, in_threads(lambda piece: self.read_piece(piece, own_words), pieces), strict=True
        ):
            words += self._timed(piece, text, beam)
            languages.append((piece.start, piece.end, text.language))
            if progress:
                progress(piece.end / emissions.duration)
        notices = emissions.notices + checks.language_notices(languages)
        return Transcript(self.name, "attention", emissions.duration, tuple(words), notices=notices)

    @torch.inference_mode()
    def read_piece(self, piece: EncodedPiece, own_words: OwnWords | None = None) -> PieceText:
        """Run the joint search on one piece, and check that the piece holds English speech."""
        greedy = spell(best_path(piece.log_probs, self.alphabet.labels))
        scorer = PrefixScorer(piece.log_probs, self.alphabet)
        predictor = WhisperPredictor(self.attention_decoder, torch.from_numpy(piece.states), greedy)
        seconds = len(piece.log_probs) * self.hop
        best = joint_search(
            predictor, scorer, min(int(_MOST_TOKENS_A_SECOND * seconds), MOST_POSITIONS // 2)
        )
        written = join_tokens([predictor.pieces.texts[t] for t in best.tokens], best.log_probs)
        evidence = checks.Evidence.of(best, greedy, predictor, piece.end - piece.start)
        language = evidence.language() if self.detects_language else checks.ENGLISH_NAME
        if language != checks.ENGLISH_NAME or not evidence.is_speech():
            written = []
        elif own_words:
            written = own_words.insert(written, scorer)
        words = place_words(written, scorer)
        tokens = best.tokens if written else ()
        return PieceText(words, confidence_features(words, greedy), language, tokens)

    def last_layer(self, features: Array) -> NDArray[np.float16]:
        """Return the part of the network's features that Whisper's decoder reads."""
        return features[:, -features.shape[1] // self.front_end.layers :].astype(np.float16)

    def _encoded(
        self, samples: Samples, start: float, features: Array, log_probs: Array
    ) -> EncodedPiece | None:
        if "attention" not in self.decoders:
            return None
        seconds, lead = len(samples) / SAMPLE_RATE, 0.0
        if seconds < _SHORT_SECONDS:
            lead = _LEAD_SECONDS
            padded = np.pad(samples, (int(lead * SAMPLE_RATE), int(_TAIL_SECONDS * SAMPLE_RATE)))
            features, (log_probs, *_) = self._run(padded, self._count_steps(len(padded)))
        return EncodedPiece(start, start + seconds, lead, self.last_layer(features), log_probs)

    def _timed(self, piece: EncodedPiece, text: PieceText, beam: BeamSettings) -> list[Word]:
        steps = [TimedWord(word.word, word.start, word.end) for word in text.words]
        times = times_in_piece(piece, steps, self.hop, beam)
        chances = confidences(text.features, self.calibration).tolist()
        return [
            Word(word.word, start, end, chance)
            for word, (start, end), chance in zip(text.words, times, chances, strict=True)
        ]


def _parse_calibration(saved: dict[str, Any]) -> Sequence[float]:
    calibration = np.array(saved["calibration"], float).reshape(len(CONFIDENCE_FEATURES))
    return tuple(np.asarray_chkfinite(calibration).tolist())
