"""Forced alignment with pocketsphinx: where each word and phone of a known text was said."""

from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any

from pocketsphinx import Decoder

from asrcore.corpora.phone_labels import Interval
from asrcore.errors import InputError
from asrcore.language.alphabet import PHONES, SILENCE
from asrcore.language.lexicon import pronunciations
from asrcore.language.normaliser import as_spoken
from asrcore.recognition.baselines.sphinx import listen
from asrcore.sound.audio import Recording, Samples

MAX_SECONDS = 120  # the search keeps a table of frames by states, which grows as the square
_FRAMES_PER_SECOND = 100
_one_at_a_time = Lock()  # the visitors of a page share one decoder


@dataclass(frozen=True)
class Alignment:
    words: list[Interval]
    phones: list[Interval]  # with silence, so that they cover the recording
    duration: float


def align_phones(recording: Recording, text: str) -> Alignment:
    """Raises `InputError` when the text does not fit the speech."""
    words, duration = as_spoken(text).split(), recording.duration
    if duration > MAX_SECONDS:
        raise InputError(f"longer than the {MAX_SECONDS} s that can be aligned in one piece")
    if not words:
        raise InputError("the transcript has no words")
    if len(words) > 10 * duration + 1:
        raise InputError("the transcript has more words than can be said in this time")
    with _one_at_a_time:
        return _align(_decoder(), recording.samples, words, duration)


def _align(decoder: Decoder, sound: Samples, words: list[str], duration: float) -> Alignment:
    for word in words:
        _teach(decoder, word)

    decoder.set_align_text(" ".join(words))  # the first pass picks pronunciations and pauses
    try:
        listen(decoder, sound)
        decoder.set_alignment()  # the second places the phones
        listen(decoder, sound)
    except RuntimeError as error:
        raise InputError("the transcript does not fit the speech") from error

    def timed(entry: Any, label: str) -> Interval:
        end = (entry.start + entry.duration) / _FRAMES_PER_SECOND
        return Interval(entry.start / _FRAMES_PER_SECOND, min(end, duration), label)

    found = decoder.get_alignment()
    said = [timed(w, w.name.split("(")[0]) for w in found.words() if w.name[0] not in "<["]
    if [word.label for word in said] != words:
        raise InputError("the transcript does not fit the speech")
    phones = [timed(p, p.name) for p in found.phones() if p.name in PHONES]
    return Alignment(said, _with_silence(phones, duration), duration)


@cache
def _decoder() -> Decoder:
    # ds=2 looks for the nearest Gaussians on every other frame, which nearly doubles the speed.
    # At the default price of a pause, short ones are swallowed by the phones around them.
    pauses = {"silprob": 0.5, "wip": 1.0, "fillprob": 1e-30}
    return Decoder(lm=None, dict=None, bestpath=False, ds=2, loglevel="FATAL", **pauses)


def _teach(decoder: Decoder, word: str) -> None:
    if decoder.lookup_word(word) is None:
        for i, phones in enumerate(pronunciations(word)):
            if not phones:
                raise InputError(f"cannot pronounce {word!r}")
            decoder.add_word(f"{word}({i + 1})" if i else word, " ".join(phones), update=False)


def _with_silence(phones: list[Interval], duration: float) -> list[Interval]:
    ends = [0.0, *(phone.end for phone in phones)]
    starts = [*(phone.start for phone in phones), duration]
    pauses = [Interval(a, b, SILENCE) for a, b in zip(ends, starts, strict=True) if a < b]
    return sorted(phones + pauses)
