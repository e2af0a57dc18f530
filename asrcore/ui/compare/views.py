"""The tables of the Compare page."""

from collections.abc import Iterator, Sequence
from html import escape
from statistics import mode

import pandas as pd
import streamlit as st

from asrcore.figures.style import model_colour
from asrcore.language.error_rates import compare_texts
from asrcore.language.normaliser import normalise
from asrcore.language.word_columns import Column, word_columns
from asrcore.recognition.models import model_info
from asrcore.server.costs import cost_row
from asrcore.ui.compare.results import Result
from asrcore.ui.shared.models import version
from asrcore.ui.shared.output import table
from asrcore.ui.shared.reference import Reference
from asrcore.ui.shared.text import CER_HELP, WER_HELP

_LINE_LETTERS = {"long": 84, "medium": 54, "short": 30}  # style.css shows those that fit
_ASIDE = "<small>{}</small>"


def show_columns(results: Sequence[Result], reference: Reference) -> None:
    """Show the transcripts word under word, and mark what differs from the expected word."""
    if not any(result.transcript.words for result in results):
        st.info("No speech was heard.", icon=":material/voice_over_off:")
        return
    # Each text is shown as it is scored, so "25" lines up under "twenty five" and is not marked.
    language = mode(result.transcript.language for result in results)
    scored = [compare_texts(reference.text, result.transcript.text, language) for result in results]
    words = normalise(reference.text, language)
    columns = word_columns([errors.hypothesis for errors in scored], words)
    whose = (
        f"reference {_ASIDE.format(escape(f'by {reference.model}'))}" if reference.model else "said"
    )
    headings = _row_headings(results)
    layouts = ""
    for length, letters in _LINE_LETTERS.items():
        tables = [
            _table(headings, line, whose if words else "") for line in _lines(columns, letters)
        ]
        layouts += f'<div class="asr-{length}-lines">{"".join(tables)}</div>'
    st.html(f'<div class="asr-columns">{layouts}</div>')
    if not words:
        st.caption("Marked words differ from the commonest reading.")
    else:
        st.caption(f"Marked words differ from {reference.source}")


def _row_headings(results: Sequence[Result]) -> list[str]:
    """Return each row's name as HTML. A model's first row describes it."""
    names = [result.name for result in results]
    headings = []
    for row, (name, transcript, _) in enumerate(results):
        decoder = f", {transcript.decoder}" if names.count(name) > 1 else ""
        summary = model_info(name).summary
        aside = _ASIDE.format(escape(summary)) if names.index(name) == row else ""
        dot = f'<span style="color:{model_colour(name)}">●</span>'
        headings.append(f"{dot}&nbsp;{escape(name + decoder)} {aside}")
    return headings


def _lines(columns: Sequence[Column], letters: int) -> Iterator[list[Column]]:
    """Yield the columns in lines of at most so many letters."""
    line: list[Column] = []
    used = 0
    for column in columns:
        width = 2 + max(map(len, (*column.cells, column.expected or "")))
        if line and used + width > letters:
            yield line
            line, used = [], 0
        line.append(column)
        used += width
    yield line


def _table(headings: Sequence[str], line: Sequence[Column], reference_heading: str) -> str:
    rows = []
    if reference_heading:
        cells = "".join(f"<td>{escape(column.expected or '')}</td>" for column in line)
        rows.append(f'<tr class="asr-reference"><th>{reference_heading}</th>{cells}</tr>')
    for row, heading in enumerate(headings):
        cells = "".join(_cell(column.cells[row], column.expected) for column in line)
        rows.append(f"<tr><th>{heading}</th>{cells}</tr>")
    return f"<table>{''.join(rows)}</table>"


def _cell(hypothesis: str, expected: str | None) -> str:
    if hypothesis == expected:
        return f"<td>{escape(hypothesis)}</td>"
    kind = "substitution" if hypothesis else "deletion"
    return f'<td><span class="asr-{kind}">{escape(hypothesis) or "·"}</span></td>'


def show_costs(results: Sequence[Result], reference: Reference, recording: str) -> None:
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
        cost_row(*version(name), transcript, seconds, reference.to_score(transcript))
        for name, transcript, seconds in results
    ]
    if reference.model:
        st.caption(reference.note)
    about = {"recording": recording}
    table(
        pd.DataFrame(rows),
        "models-compared",
        about,
        column_config=columns,
        row_height=30,
        placeholder="",
    )
