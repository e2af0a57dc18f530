"""Subtitles: cues of up to two lines, broken at pauses and between clauses."""

import html
from collections.abc import Iterator, Sequence

from asrcore.recognition.results import Transcript, Word

LINE_LETTERS = 42
CUE_SECONDS = 6.0
PAUSE_SECONDS = 0.7  # a cue never spans a longer one

_TITLES = {"Mr.", "Mrs.", "Ms.", "Dr.", "St.", "Prof."}  # their full stops end no sentence
_CLAUSE_OPENERS = {
    *("and", "but", "or", "so", "because", "although", "if", "unless", "when", "while"),
    *("where", "which", "who", "that", "until"),
}
_LEANING_FORWARD = {"a", "an", "the", "of", "to", "in", "my", "your", "his", "our", "their"}


def as_srt(transcript: Transcript, audio: str) -> str:
    cues = enumerate(_cue_texts(transcript, ","), 1)
    return "".join(f"{number}\n{cue}\n\n" for number, cue in cues)


def as_vtt(transcript: Transcript, audio: str) -> str:
    return "WEBVTT\n\n" + "".join(f"{cue}\n\n" for cue in _cue_texts(transcript, "."))


def _cue_texts(transcript: Transcript, decimal_mark: str) -> Iterator[str]:
    phrases: list[list[Word]] = []
    for word in transcript.words:
        if phrases and word.start - phrases[-1][-1].end < PAUSE_SECONDS:
            phrases[-1].append(word)
        else:
            phrases.append([word])
    for lines in (cue for phrase in phrases for cue in _cues(phrase)):
        times = f"{_clock(lines[0][0].start)} --> {_clock(lines[-1][-1].end)}"
        texts = (html.escape(_text(line), quote=False) for line in lines)
        yield "\n".join([times.replace(".", decimal_mark), *texts])


def _cues(words: list[Word]) -> list[list[list[Word]]]:
    """Return the cues of a phrase, each as its one or two lines."""
    if len(words) == 1:
        return [[words]]
    if words[-1].end - words[0].start <= CUE_SECONDS:
        if _fits(words):
            return [[words]]
        if places := [i for i in range(1, len(words)) if _fits(words[:i]) and _fits(words[i:])]:
            cut = _best_break(words, places)
            return [[words[:cut], words[cut:]]]
    # A long phrase is cut near its middle, which also keeps the recursion shallow.
    margin = max(len(words) // 8, 1)
    cut = _best_break(words, range(margin, len(words) - margin + 1))
    return _cues(words[:cut]) + _cues(words[cut:])


def _best_break(words: Sequence[Word], places: Sequence[int]) -> int:
    """Prefer the end of a sentence, then of a clause, then a pause, then equal halves."""

    def merit(place: int) -> float:
        before, after = words[place - 1], words[place]
        if before.word in _TITLES or before.word.lower() in _LEANING_FORWARD:
            grammar = -1.0
        elif before.word.endswith((".", "?", "!")):
            grammar = 4.0
        elif before.word.endswith((",", ";", ":")):
            grammar = 2.0
        else:
            grammar = 0.6 * (after.word in _CLAUSE_OPENERS)
        imbalance = abs(2 * place - len(words)) / len(words)
        return grammar + 3 * (after.start - before.end) - 2 * imbalance

    return max(places, key=merit)


def _fits(words: Sequence[Word]) -> bool:
    return len(_text(words)) <= LINE_LETTERS


def _text(words: Sequence[Word]) -> str:
    return " ".join(" ".join(word.word for word in words).split())


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
