"""Decide whether a piece holds English speech at all.

Whisper writes fluent English for anything: it translates other languages, and invents thanks for
a creaking door. Our letters do neither, so each check asks both of them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import mode

from asrcore.decoding.attention.search import Hypothesis
from asrcore.decoding.greedy import Span
from asrcore.recognition.attention.predictor import WhisperPredictor
from asrcore.sound.samples import clock

ENGLISH_NAME = "English"
# Chosen on Dutch speech and on learners of English, half of them children.
_SHORTEST_SECONDS, _FEWEST_LETTERS, _FOREIGN_NATS = 1.3, 15, 5.0
_EXACT_FIT = 0.05  # nats a letter; no Dutch sentence came this close to an English text


@dataclass(frozen=True)
class Evidence:
    seconds: float
    letters: int  # in CTC's greedy text
    mismatch: float  # nats for each letter by which CTC disagrees with the text
    log_prob: float  # the mean of the text's tokens, by the attention decoder
    languages: dict[str, float]  # the probability of each, by Whisper

    @classmethod
    def of(
        cls, text: Hypothesis, greedy: Sequence[Span], predictor: WhisperPredictor, seconds: float
    ) -> "Evidence":
        letters = sum(len(word.label) + 1 for word in greedy)
        written = sum(len(predictor.pieces.texts[token]) for token in text.tokens)
        return cls(
            seconds,
            letters,
            -text.ctc.whole / max(letters, written, 1),
            sum(text.log_probs) / max(len(text.log_probs), 1),
            predictor.languages(),
        )

    def is_speech(self) -> bool:
        """Return False if CTC saw next to no letters, and the decoder doubts its own text."""
        return self.letters >= 4 or self.mismatch < 1.5 or self.log_prob > -0.8

    def language(self) -> str:
        """Return the language that is spoken.

        Whisper often takes a strong accent for the speaker's own language, and cannot tell the
        language of a word or two. So the English text must also fit badly.
        """
        if self.seconds < _SHORTEST_SECONDS or self.letters < _FEWEST_LETTERS:
            return ENGLISH_NAME
        if self.mismatch < _EXACT_FIT:  # a row of digits can seem Japanese to Whisper
            return ENGLISH_NAME
        surprise = -math.log(max(self.languages[ENGLISH_NAME], 1e-9))
        against_english = surprise + min(self.mismatch, 1.5) + min(-self.log_prob, 1.3)
        if against_english < _FOREIGN_NATS:
            return ENGLISH_NAME
        return max(self.languages, key=self.languages.__getitem__)


def language_notices(pieces: Sequence[tuple[float, float, str]]) -> tuple[str, ...]:
    """Return a line for each stretch that is not English, given each piece's times and language."""
    notices = []
    for is_english, group in groupby(pieces, lambda piece: piece[2] == ENGLISH_NAME):
        starts, ends, languages = zip(*group, strict=True)
        if not is_english:
            whole = len(languages) == len(pieces) and starts[0] == 0
            where = "this" if whole else f"{clock(starts[0])} to {clock(ends[-1])}"
            notices.append(
                f"{where} sounds like {mode(languages)}, and the model writes only English, so it "
                "is left out; the beam decoder, or --language en, writes it anyway"
            )
    return tuple(notices)
