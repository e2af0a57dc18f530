"""The Delft chain's results as text, JSON, TextGrids and CSV."""

import json
from collections.abc import Callable

from asrcore.exports.transcripts import rounded, textgrid, timed_csv
from asrcore.recognition.results import Phoneme, PhonemeTranscript


def as_text(transcript: PhonemeTranscript, audio: str) -> str:
    """Return one line: the phonemes with a bar where a word starts, a tab, and the words."""
    stream = " ".join(f"| {p.phoneme}" if p.starts_word else p.phoneme for p in transcript.phonemes)
    return f"{stream.removeprefix('| ')}\t{transcript.text}\n"


def as_json(transcript: PhonemeTranscript, audio: str) -> str:
    record = {
        "audio_filepath": audio,
        "model": transcript.model,
        "smoother": transcript.smoother,
        "correct": transcript.correction,
        "duration": round(transcript.duration, 3),
        "text": transcript.text,
        "phonemes": [rounded(phoneme) for phoneme in transcript.phonemes],
        "words": [rounded(word) for word in transcript.words],
    }
    return json.dumps(record, ensure_ascii=False) + "\n"


def as_textgrid(transcript: PhonemeTranscript, audio: str) -> str:
    words = [(word.start, word.end, word.word) for word in transcript.words]
    phones = [(phoneme.start, phoneme.end, phoneme.phoneme) for phoneme in transcript.phonemes]
    return textgrid({"words": words, "phones": phones}, transcript.duration)


def as_csv(transcript: PhonemeTranscript, audio: str, header: bool = True) -> str:
    return timed_csv(transcript.phonemes, Phoneme, audio, transcript.model, header)


FORMATS: dict[str, tuple[str, Callable[..., str]]] = {
    "text": ("txt", as_text),
    "json": ("json", as_json),
    "textgrid": ("TextGrid", as_textgrid),
    "csv": ("csv", as_csv),
}
