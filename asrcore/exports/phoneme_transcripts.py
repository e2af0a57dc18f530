"""The Delft chain's results as text, JSON, TextGrids and CSV."""

import json
from collections.abc import Callable

from asrcore.exports.transcripts import rounded, textgrid, timed_csv
from asrcore.recognition.results import Phoneme, PhonemeTranscript


def as_text(heard: PhonemeTranscript, audio: str) -> str:
    """One line: the phonemes with a bar where a word starts, a tab, and the words."""
    stream = " ".join("| " * p.starts_word + p.phoneme for p in heard.phonemes)
    return f"{stream.removeprefix('| ')}\t{heard.text}\n"


def as_json(heard: PhonemeTranscript, audio: str) -> str:
    record = {
        "audio_filepath": audio,
        "model": heard.model,
        "smoother": heard.smoother,
        "correct": heard.correction,
        "duration": round(heard.duration, 3),
        "text": heard.text,
        "phonemes": [rounded(phoneme) for phoneme in heard.phonemes],
        "words": [rounded(word) for word in heard.words],
    }
    return json.dumps(record) + "\n"


def as_textgrid(heard: PhonemeTranscript, audio: str) -> str:
    words = [(word.start, word.end, word.word) for word in heard.words]
    phones = [(phoneme.start, phoneme.end, phoneme.phoneme) for phoneme in heard.phonemes]
    return textgrid({"words": words, "phones": phones}, heard.duration)


def as_csv(heard: PhonemeTranscript, audio: str, header: bool = True) -> str:
    return timed_csv(heard.phonemes, Phoneme, audio, heard.model, header)


FORMATS: dict[str, tuple[str, Callable[..., str]]] = {
    "text": ("txt", as_text),
    "json": ("json", as_json),
    "textgrid": ("TextGrid", as_textgrid),
    "csv": ("csv", as_csv),
}
