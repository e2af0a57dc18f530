"""The parts of the Compare page."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from asrcore.evaluation.systems import describe
from asrcore.figures.style import model_colour
from asrcore.language.columns import Column, word_columns
from asrcore.language.error_rates import compare_texts
from asrcore.language.normaliser import normalise
from asrcore.recognition.results import Transcript
from asrcore.sound.audio import Recording
from asrcore.sound.augment import degrade
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.models import version
from asrcore.ui.shared.output import table
from asrcore.ui.shared.recording import reference_input
from asrcore.ui.shared.text import CER_HELP, WER_HELP

_LINE_LETTERS = 105
_MOST_LETTERS = 2000  # the page draws at most 20 s


def spoil(clip: Recording) -> Recording:
    """The clip under the noise, room and telephone that the sliders ask for."""
    noise, room, line = st.columns([2, 2, 1], gap="medium", vertical_alignment="center")
    snr = noise.select_slider(
        "Noise",
        ["none", 30, 25, 20, 15, 10, 5, 0, -5],
        format_func=lambda level: "none" if level == "none" else f"{level} dB SNR",
        key="noise",
        help="Pink noise, by signal-to-noise ratio: at 0 dB it is as loud as the speech.",
    )
    seconds = room.slider(
        "Reverberation",
        max_value=1.0,
        step=0.1,
        format="%.1f s",
        key="reverberation",
        help="How long the room takes to fade by 60 dB: 0.3 s in a living room, 1 s in a hall.",
    )
    telephone = line.toggle("Telephone", key="telephone", help="Keep only 300 to 3,400 Hz.")
    settings = (snr if isinstance(snr, int) else None, seconds, telephone)
    if settings == (None, 0, False):
        return clip
    return remember(
        clip, ("spoiled", settings), lambda: Recording(degrade(clip.samples, *settings), clip.name)
    )


def short_reference() -> str:
    """What was said, unless it is far too long to be the words of this clip."""
    reference = reference_input()
    if len(reference) <= _MOST_LETTERS:
        return reference
    st.warning(f"Type only what this clip says: at most {_MOST_LETTERS:,} characters.")
    return ""


def show_columns(transcripts: Mapping[str, Transcript], reference: str) -> None:
    """Word under word. What differs from the reference, or from the majority, is marked."""
    said = normalise(reference)
    columns = word_columns([normalise(t.text) for t in transcripts.values()], said)
    if not any(transcript.words for transcript in transcripts.values()):
        st.info("No speech was heard.", icon=":material/voice_over_off:")
        return
    tables = "".join(_table(list(transcripts), line, bool(said)) for line in _lines(columns))
    st.html(f'<div class="asr-columns">{tables}</div>')
    st.caption(f"Marked words differ from {'what was said' if said else 'the commonest reading'}.")


def _lines(columns: Sequence[Column]) -> Iterator[list[Column]]:
    line: list[Column] = []
    used = 0
    for column in columns:
        width = 2 + max(map(len, (*column.cells, column.expected or "")))
        if line and used + width > _LINE_LETTERS:
            yield line
            line, used = [], 0
        line.append(column)
        used += width
    yield line


def _table(names: Sequence[str], line: Sequence[Column], with_reference: bool) -> str:
    rows = []
    if with_reference:
        cells = "".join(f"<td>{escape(column.expected or '')}</td>" for column in line)
        rows.append(f'<tr class="asr-said"><th>said</th>{cells}</tr>')
    for row, name in enumerate(names):
        dot = f'<span style="color:{model_colour(name)}">●</span>'
        cells = "".join(_cell(column.cells[row], column.expected) for column in line)
        rows.append(f"<tr><th>{dot} {escape(name)}</th>{cells}</tr>")
    return f"<table>{''.join(rows)}</table>"


def _cell(heard: str, expected: str | None) -> str:
    if heard == expected:
        return f"<td>{escape(heard)}</td>"
    kind = "substitution" if heard else "deletion"
    return f'<td><span class="asr-{kind}">{escape(heard) or "·"}</span></td>'


def show_costs(results: Mapping[str, tuple[Transcript, float]], reference: str) -> None:
    """Each model's errors, time and size."""
    number = st.column_config.NumberColumn
    columns = {
        "model": "Model",
        "decoder": "Decoder",
        "wer": number("WER", help=WER_HELP, format="percent", step=0.001),
        "cer": number("CER", help=CER_HELP, format="percent", step=0.001),
        "seconds": number("Time", help="Features, network and decoder.", format="%.3f s"),
        "times_real_time": number("Speed", help="Seconds of speech in one.", format="%.0f×"),
        "million_parameters": number("Parameters", format="%.2f M"),
        "megabytes": number(
            "Size", help="The weights, with any borrowed encoder.", format="%.1f MB"
        ),
        "text": "Transcript",
    }
    rows = [_costs(name, *result, reference.strip()) for name, result in results.items()]
    table(pd.DataFrame(rows), "comparison", column_config=columns, row_height=30)


def _costs(name: str, transcript: Transcript, seconds: float, said: str) -> dict[str, Any]:
    row: dict[str, Any] = {"model": name, "decoder": transcript.decoder}
    if said:
        errors = compare_texts(said, transcript.text)
        row |= {"wer": errors.words.rate, "cer": errors.characters.rate}
    parameters, megabytes = _size(*version(name))
    row |= {"seconds": seconds, "times_real_time": transcript.duration / seconds}
    return row | {"million_parameters": parameters, "megabytes": megabytes, "text": transcript.text}


@lru_cache(maxsize=64)
def _size(name: str, version: object) -> tuple[float, float]:
    """Millions of parameters and megabytes, counted as on the leaderboard."""
    system = describe(name, "greedy")
    return (system.parameters or 0) / 1e6, system.megabytes or 0
