"""The parts of the Compare page."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

import pandas as pd
import streamlit as st

from asrcore.figures.style import model_colour
from asrcore.language.columns import Column, word_columns
from asrcore.language.normaliser import normalise
from asrcore.recognition.results import Transcript
from asrcore.server.costs import cost_row
from asrcore.sound.audio import Recording
from asrcore.sound.augment import degrade
from asrcore.ui.shared.memory import remember
from asrcore.ui.shared.models import version
from asrcore.ui.shared.output import table
from asrcore.ui.shared.recording import reference_input
from asrcore.ui.shared.text import CER_HELP, WER_HELP

_LINE_LETTERS = 105
_MOST_LETTERS = 2000  # the page draws at most 20 s


def degrade_controls(clip: Recording) -> Recording:
    """Draw the controls for noise, room and telephone, and return the clip as they degrade it."""
    noise, room, phone = st.columns([2, 2, 1], gap="medium", vertical_alignment="center")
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
    telephone = phone.toggle("Telephone", key="telephone", help="Keep only 300 to 3,400 Hz.")
    settings = (snr if isinstance(snr, int) else None, seconds, telephone)
    if settings == (None, 0, False):
        return clip
    return remember(
        clip, ("degraded", settings), lambda: Recording(degrade(clip.samples, *settings), clip.name)
    )


def short_reference() -> str:
    """Ask for the reference, and return it unless it is far too long for this clip."""
    reference = reference_input()
    if len(reference) <= _MOST_LETTERS:
        return reference
    st.warning(f"Type only what this clip says: at most {_MOST_LETTERS:,} characters.")
    return ""


def show_columns(transcripts: Mapping[str, Transcript], reference: str) -> None:
    """Show the transcripts word under word, and mark what differs from the expected word."""
    if not any(transcript.words for transcript in transcripts.values()):
        st.info("No speech was heard.", icon=":material/voice_over_off:")
        return
    reference = normalise(reference)
    hypotheses = [normalise(transcript.text) for transcript in transcripts.values()]
    lines = _lines(word_columns(hypotheses, reference))
    tables = "".join(_table(list(transcripts), line, bool(reference)) for line in lines)
    st.html(f'<div class="asr-columns">{tables}</div>')
    expected = "what was said" if reference else "the commonest reading"
    st.caption(f"Marked words differ from {expected}.")


def _lines(columns: Sequence[Column]) -> Iterator[list[Column]]:
    """Yield the columns in lines that fit the page."""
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
        rows.append(f'<tr class="asr-reference"><th>said</th>{cells}</tr>')
    for row, name in enumerate(names):
        dot = f'<span style="color:{model_colour(name)}">●</span>'
        cells = "".join(_cell(column.cells[row], column.expected) for column in line)
        rows.append(f"<tr><th>{dot} {escape(name)}</th>{cells}</tr>")
    return f"<table>{''.join(rows)}</table>"


def _cell(hypothesis: str, expected: str | None) -> str:
    if hypothesis == expected:
        return f"<td>{escape(hypothesis)}</td>"
    kind = "substitution" if hypothesis else "deletion"
    return f'<td><span class="asr-{kind}">{escape(hypothesis) or "·"}</span></td>'


def show_costs(results: Mapping[str, tuple[Transcript, float]], reference: str) -> None:
    """Show each model's errors, time and size."""
    number = st.column_config.NumberColumn
    columns = {
        "model": "Model",
        "decoder": "Decoder",
        "wer": number("WER", help=WER_HELP, format="percent", step=0.001),
        "cer": number("CER", help=CER_HELP, format="percent", step=0.001),
        "seconds": number("Time", help="Features, network and decoder.", format="%.3f s"),
        "times_real_time": number(
            "Speed", help="Seconds of speech recognised in one second.", format="%.0f×"
        ),
        "million_parameters": number("Parameters", format="%.2f M"),
        "megabytes": number(
            "Size", help="The weights, with any borrowed encoder.", format="%.1f MB"
        ),
        "text": "Transcript",
    }
    rows = [
        cost_row(*version(name), transcript, seconds, reference)
        for name, (transcript, seconds) in results.items()
    ]
    table(pd.DataFrame(rows), "comparison", column_config=columns, row_height=30)
