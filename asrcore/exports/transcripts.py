"""Results as text, JSON, subtitles, TextGrids and CSV. Pages and commands both come here."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from praatio.utilities.textgrid_io import getTextgridAsStr

from asrcore.exports.subtitles import as_srt, as_vtt
from asrcore.language.alphabet import BLANK, SPACE
from asrcore.recognition.results import Emissions, Features, Transcript, Word

if TYPE_CHECKING:
    import pandas as pd

Spans = Iterable[tuple[float, float, str]]  # start and end in seconds, and a label

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def textgrid(tiers: Mapping[str, Spans], duration: float) -> str:
    """Return a Praat TextGrid. Gaps become empty intervals; overlaps go to the earlier span."""
    extent = {"xmin": 0, "xmax": duration}
    listed = [
        {"class": "IntervalTier", "name": name, "entries": list(_intervals(spans, duration))}
        | extent
        for name, spans in tiers.items()
    ]
    return str(getTextgridAsStr({"tiers": listed} | extent, "long_textgrid", True))


def _intervals(spans: Spans, duration: float) -> Iterator[tuple[float, float, str]]:
    reached = 0.0
    for start, end, label in sorted(spans):
        start, end = max(round(float(start), 4), reached), min(round(float(end), 4), duration)
        if start < end:
            yield start, end, label
            reached = end


def csv_text(table: "pd.DataFrame", header: bool = True) -> str:
    """Return CSV in which no text, headings included, becomes a formula in a spreadsheet."""
    safe = table.rename(columns=_defused)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(_defused))
    return str(safe.to_csv(index=False, header=header, lineterminator="\r\n"))


def _defused(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def features_csv(features: Features, offset: float = 0.0) -> str:
    names = [f"feature_{i}" for i in range(features.values.shape[1])]
    return _frames_csv(features.values, names, features.hop, offset)


def posteriors_csv(emissions: Emissions, offset: float = 0.0) -> str:
    import numpy as np

    spelled = {BLANK: "blank", SPACE: "space", "'": "apostrophe"}
    names = [spelled.get(label, label) for label in emissions.labels]
    return _frames_csv(np.exp(emissions.log_probs), names, emissions.hop, offset)


def _frames_csv(values: Any, names: list[str], hop: float, offset: float) -> str:
    import pandas as pd

    table = pd.DataFrame(values, columns=names, dtype=float).round(5)
    table.insert(0, "time", (offset + hop * table.index).round(4))
    return csv_text(table)


def as_text(transcript: Transcript, audio: str) -> str:
    return transcript.text + "\n"


def as_json(transcript: Transcript, audio: str) -> str:
    record = {
        "audio_filepath": audio,
        "model": transcript.model,
        "decoder": transcript.decoder,
        "duration": round(transcript.duration, 3),
        "text": transcript.text,
        "words": [rounded(word) for word in transcript.words],
    }
    if transcript.notices:
        record["notices"] = transcript.notices
    if transcript.alternatives:
        record["alternatives"] = [rounded(reading) for reading in transcript.alternatives]
    return json.dumps(record, ensure_ascii=False) + "\n"


def as_csv(transcript: Transcript, audio: str, header: bool = True) -> str:
    return timed_csv(transcript.words, Word, audio, transcript.model, header)


def timed_csv(items: Iterable[Any], kind: type, audio: str, model: str, header: bool) -> str:
    """Return CSV with a row for each word or phoneme."""
    import pandas as pd

    source = {"audio_filepath": audio, "model": model}
    columns = [*source, *(field.name for field in fields(kind))]
    return csv_text(pd.DataFrame([source | rounded(it) for it in items], columns=columns), header)


def as_textgrid(transcript: Transcript, audio: str) -> str:
    spans = [(word.start, word.end, word.word) for word in transcript.words]
    return textgrid({"words": spans}, transcript.duration)


# Format -> the usual file extension, and a writer that takes a transcript and its audio's name.
FORMATS: dict[str, tuple[str, Callable[[Transcript, str], str]]] = {
    "text": ("txt", as_text),
    "json": ("json", as_json),
    "srt": ("srt", as_srt),
    "vtt": ("vtt", as_vtt),
    "textgrid": ("TextGrid", as_textgrid),
    "csv": ("csv", as_csv),
}


def rounded(item: Any) -> dict[str, Any]:
    """Return a dataclass's fields, with its numbers to three decimals."""
    return {
        name: value if isinstance(value, str | bool) else round(float(value), 3)
        for name, value in asdict(item).items()
    }
