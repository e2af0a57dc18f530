"""Forced alignment with PocketSphinx: when each word and phone of a known text was said."""

from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

from asrcore.corpora.phone_labels import Interval
from asrcore.errors import InputError
from asrcore.language.alphabet import PHONES, SILENCE
from asrcore.language.lexicon import pronunciations
from asrcore.language.normaliser import as_spoken
from asrcore.pretrained import pocketsphinx_missing
from asrcore.recognition.baselines.sphinx import (
    FRAMES_PER_SECOND,
    decode_utterance,
    new_decoder,
    word_of,
)
from asrcore.sound.audio import Recording

if TYPE_CHECKING:
    from pocketsphinx import AlignmentEntry, Decoder

MAX_SECONDS = 120  # the search keeps a table of frames by states, which grows as the square
_MOST_WORDS_PER_SECOND = 10

# A path is dropped when its probability falls under this share of the best one's: within a word,
# and at a word's end. The first pair is PocketSphinx's own, and each failure tries the next.
_BEAMS = ((1e-48, 7e-29), (1e-64, 1e-48), (1e-80, 1e-64))

_one_at_a_time = Lock()  # the visitors of a page share the decoders


@dataclass(frozen=True)
class Alignment:
    words: list[Interval]
    phones: list[Interval]  # with silence, so that they cover the recording
    duration: float


def require_aligner() -> None:
    """Raise an `InputError` that says how to get PocketSphinx, unless it is installed."""
    if how := pocketsphinx_missing():
        raise InputError(f"aligning phones {how}")


def align_phones(recording: Recording, text: str) -> Alignment:
    """Return the times of a text's words and phones, or raise `InputError` if it does not fit."""
    require_aligner()
    words = as_spoken(text).split()
    if recording.duration > MAX_SECONDS:
        raise InputError(f"longer than the {MAX_SECONDS} s that can be aligned in one piece")
    if not words:
        raise InputError("the transcript has no words")
    if len(words) > _MOST_WORDS_PER_SECOND * recording.duration + 1:
        raise InputError("the transcript has more words than can be said in this time")
    with _one_at_a_time:
        for beam, word_beam in _BEAMS:
            if alignment := _align(_decoder(beam, word_beam), recording, words):
                return alignment
    raise InputError("the transcript does not fit the speech")


def _align(decoder: "Decoder", recording: Recording, words: list[str]) -> Alignment | None:
    """Return the alignment, or None if no path through all the words stays within the beam."""
    for word in words:
        _add_word(decoder, word)
    decoder.set_align_text(" ".join(words))  # the first pass picks pronunciations and pauses
    try:
        decode_utterance(decoder, recording.samples)
        decoder.set_alignment()  # the second places the phones
        decode_utterance(decoder, recording.samples)
    except RuntimeError:
        return None

    def interval(entry: "AlignmentEntry", label: str) -> Interval:
        end = (entry.start + entry.duration) / FRAMES_PER_SECOND
        return Interval(entry.start / FRAMES_PER_SECOND, min(end, recording.duration), label)

    found = decoder.get_alignment()
    timed = [interval(entry, label) for entry in found.words() if (label := word_of(entry.name))]
    if [word.label for word in timed] != words:
        return None
    phones = [interval(entry, entry.name) for entry in found.phones() if entry.name in PHONES]
    return Alignment(timed, _with_silence(phones, recording.duration), recording.duration)


@cache
def _decoder(beam: float, word_beam: float) -> "Decoder":
    return new_decoder(
        lm=None,
        dict=None,
        bestpath=False,
        ds=2,  # finding the nearest Gaussians on every other frame nearly doubles the speed
        beam=beam,
        pbeam=beam,
        wbeam=word_beam,
        # At the default price of a pause, short ones are swallowed by the phones around them.
        silprob=0.5,
        wip=1.0,
        fillprob=1e-30,
    )


def _add_word(decoder: "Decoder", word: str) -> None:
    """Give the decoder's dictionary our pronunciations of a word, unless it has them."""
    if decoder.lookup_word(word) is None:
        for number, phones in enumerate(pronunciations(word), 1):
            if not phones:
                raise InputError(f"cannot pronounce {word!r}")
            entry = word if number == 1 else f"{word}({number})"
            decoder.add_word(entry, " ".join(phones), update=False)


def _with_silence(phones: list[Interval], duration: float) -> list[Interval]:
    """Return the phones, with a silence in every gap between them and at each end."""
    gap_starts = [0.0, *(phone.end for phone in phones)]
    gap_ends = [*(phone.start for phone in phones), duration]
    gaps = zip(gap_starts, gap_ends, strict=True)
    return sorted(phones + [Interval(start, end, SILENCE) for start, end in gaps if start < end])
